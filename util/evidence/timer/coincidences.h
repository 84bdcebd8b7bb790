/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two samples coincide if they are on one line at the same time, and one of them writes. Threads
 * that use a line side by side coincide as often as their samples in the time around predict.
 * Threads that take turns do so only as the turn passes, far less often. Each coincidence is
 * counted for both of its samples.
 */
#pragma once

#include <math.h>

#include "util/evidence/timer/concurrency.h"

struct coincidences {
	u64 now, around;  /* other threads' uses at the same time, and in the time around */
	double predicted; /* what `now` would be for threads side by side */
};

/*
 * A busy machine makes threads take turns that would not. So the steady samples, taken while
 * another thread ran just before and after, are also counted alone.
 */
struct meetings {
	struct coincidences all, steady;
};

/* Uses in time order: those of one line, or of one region. */
struct group {
	struct line_use *uses;
	size_t count;
};

/* The uses of the shared lines among some ticks. */
struct use_list {
	struct pile groups; /* struct group */
	struct pile lines;  /* u32, by groups: an index in the samples' lines */

	/* Private. */
	u32 *numbers; /* by line: the index of its group plus 1, or 0 */
	struct pile found, uses;
};

struct use_list use_list_of(const struct timer_samples *samples);

/* Lists the accesses of @ticks that are marked as shared, and marks those that are uses. */
void use_list_fill(struct use_list *list, const struct ticks *ticks);
void use_list_clear(struct use_list *list);

static inline u32 use_list_line(const struct use_list *list, size_t index)
{
	return ((const u32 *)list->lines.items)[index];
}

static inline struct group use_list_group(const struct use_list *list, size_t index)
{
	return ((const struct group *)list->groups.items)[index];
}

/* Two windows in time that slide over a group: what is at the same time, and what is around it. */
struct sweep {
	struct window now, around;
};

static inline void add_coincidences(struct coincidences *sum, struct coincidences more)
{
	sum->now += more.now;
	sum->around += more.around;
	sum->predicted += more.predicted;
}

static inline void add_meetings(struct meetings *sum, const struct meetings *more)
{
	add_coincidences(&sum->all, more->all);
	add_coincidences(&sum->steady, more->steady);
}

static ALWAYS_INLINE struct window window_over(const struct crowd *crowd, unsigned int number,
					       struct group group, u64 reach)
{
	return window_open(crowd, number, TRACK_USES, group.uses, group.count, reach);
}

/* It begins at the use @first of @group. */
static ALWAYS_INLINE struct sweep sweep_open(const struct crowd *crowd, struct group group,
					     size_t first)
{
	u64 reach = same_time_reach(crowd->period);
	struct sweep sweep = { window_over(crowd, 0, group, reach),
			       window_over(crowd, 1, group, reach * AROUND) };

	window_skip_to(&sweep.now, first);
	window_skip_to(&sweep.around, first);
	return sweep;
}

static ALWAYS_INLINE void sweep_close(struct sweep *sweep)
{
	window_close(&sweep->now);
	window_close(&sweep->around);
}

/* Call it for each use of the group in turn. */
static ALWAYS_INLINE struct meetings meetings_of(const struct crowd *crowd, struct sweep *sweep,
						 size_t index)
{
	u32 sample = sweep->now.uses[index].sample;
	struct neighbours around = window_count(&sweep->around, index);
	struct neighbours now = window_count(&sweep->now, index);
	double share = ((const float *)crowd->shares_now.items)[sample];
	struct meetings meetings = { .all = { now.all, around.all, around.all * share } };

	if (sweep->now.samples[sample].steady)
		meetings.steady =
			(struct coincidences){ now.steady, around.steady, around.steady * share };
	return meetings;
}

/* The standard deviation of the count. Meetings come at random, and each adds 2 to it. */
static inline double noise(struct coincidences counts)
{
	return sqrt(2 * (double)MAX(counts.now, 2));
}

/* Whether the threads run side by side beyond what chance could feign. Below, the reverse. */
static inline bool proves(struct coincidences counts, u64 at_least)
{
	return counts.now >= at_least &&
	       (double)counts.now - noise(counts) >= MIN_COINCIDENCE_RATIO * counts.predicted;
}

static inline bool disproves(struct coincidences counts)
{
	return (double)counts.now + noise(counts) < MIN_COINCIDENCE_RATIO * counts.predicted;
}

static inline bool side_by_side(const struct meetings *meetings, u64 at_least)
{
	return proves(meetings->all, at_least) || proves(meetings->steady, at_least);
}

/*
 * Judges in pools the uses among the crowd's ticks, which are all those of the sparse lines, and
 * marks more of them as conflicts.
 */
void pools_judge(const struct timer_samples *samples, const struct crowd *crowd, u64 nr_parallel);
