/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the samples that others took at about the same time, as a window slides over them. */
#pragma once

#include "util/base/memory.h"
#include "util/evidence/timer/samples.h"

/* Of some samples: how many there are, and how many write; then the same of the steady ones. */
typedef s32 tally __attribute__((vector_size(16)));

/* One sample on one shared line. Both are indexes in some ticks. */
struct line_use {
	u32 sample;
	u32 access : 31; /* the sample's first on the line */
	bool writes : 1; /* any of them does */
};

/* So many may be open on one crowd. */
#define NR_WINDOWS 2

/* Samples in time order, and the counters that windows over them need. For one thread at a time. */
struct crowd {
	struct ticks ticks;
	u64 period;		    /* nanoseconds */
	tally *tallies[NR_WINDOWS]; /* zeros while no window is open */

	/*
	 * By sample: of the others' samples around it, the share at the same time. That is 1 /
	 * AROUND if they are spread evenly, and more if the threads run together only briefly.
	 */
	struct pile shares_now; /* float */
};

/* It has no ticks yet. */
struct crowd crowd_of(const struct timer_samples *samples, u64 period);
void crowd_clear(struct crowd *crowd);

/* Which samples a window passes over. They are in time order. */
enum track {
	TRACK_USES,
	TRACK_SAMPLES, /* all, as if they wrote */
};

/* Its functions are all inlined, so that it stays in registers and `track` is a constant. */
struct window {
	enum track track;
	const struct timer_sample *samples;
	const struct line_use *uses;
	size_t count; /* of the track's items */
	u64 reach;

	size_t first, end; /* the items in it */
	tally total;
	tally *tallies; /* see cpu_tally() and thread_tally() */
};

#define WINDOW_PREFETCH 24

/* The tallies are those of samples without a CPU, then of each CPU, then of each thread. */
static ALWAYS_INLINE tally *cpu_tally(const struct window *window,
				      const struct timer_sample *sample)
{
	return &window->tallies[(u16)(sample->cpu - ACCESS_NO_CPU)];
}

static ALWAYS_INLINE tally *thread_tally(const struct window *window,
					 const struct timer_sample *sample)
{
	return &window->tallies[1 + MAX_CPUS + (size_t)sample->thread];
}

static ALWAYS_INLINE const struct timer_sample *window_sample(const struct window *window,
							      size_t item)
{
	return &window->samples[window->track == TRACK_USES ? window->uses[item].sample : item];
}

static ALWAYS_INLINE bool window_writes(const struct window *window, size_t item)
{
	return window->track != TRACK_USES || window->uses[item].writes;
}

static ALWAYS_INLINE void window_change(struct window *window, size_t item, bool enters)
{
	static const tally weights[2][2] = { { { 1, 0, 0, 0 }, { 1, 1, 0, 0 } },
					     { { 1, 0, 1, 0 }, { 1, 1, 1, 1 } } };
	const struct timer_sample *sample = window_sample(window, item);
	tally weight = weights[sample->steady][window_writes(window, item)];
	tally *of_thread = thread_tally(window, sample), *of_cpu = cpu_tally(window, sample);

	/* The samples on a line may lie far apart. */
	if (enters && window->track == TRACK_USES && item + WINDOW_PREFETCH < window->count) {
		prefetch(window_sample(window, item + WINDOW_PREFETCH));
		prefetch(&window_sample(window, item + WINDOW_PREFETCH)->nr_accesses);
	}
	weight = enters ? weight : -weight;
	*of_thread += weight;
	*of_cpu += weight;
	window->total += weight;
}

/*
 * Over the @count @uses of a line, or else over all samples. Close it before its @number is used
 * again.
 */
static ALWAYS_INLINE struct window window_open(const struct crowd *crowd, unsigned int number,
					       enum track track, const struct line_use *uses,
					       size_t count, u64 reach)
{
	return (struct window){ track, crowd->ticks.all,
				uses,  count,
				reach, .tallies = crowd->tallies[number] };
}

/* Lets a @window that was just opened begin at @item. */
static ALWAYS_INLINE void window_skip_to(struct window *window, size_t item)
{
	window->first = window->end = item;
	while (window->first &&
	       window_sample(window, item)->time - window_sample(window, window->first - 1)->time <=
		       window->reach)
		window_change(window, --window->first, true);
}

static ALWAYS_INLINE void window_close(struct window *window)
{
	while (window->first < window->end)
		window_change(window, window->first++, false);
}

struct neighbours {
	u32 all, steady;
};

/*
 * Slides @window to @item, which is the next. Counts the others in reach that are of another thread
 * and another CPU, with a write on at least one side.
 */
static ALWAYS_INLINE struct neighbours window_count(struct window *window, size_t item)
{
	const struct timer_sample *sample = window_sample(window, item);
	u64 time = sample->time;
	tally thread, cpu, others;

	while (window->end < window->count &&
	       window_sample(window, window->end)->time - time <= window->reach)
		window_change(window, window->end++, true);
	while (time - window_sample(window, window->first)->time > window->reach)
		window_change(window, window->first++, false);

	/*
	 * Takes off the samples of its thread or of its CPU, whichever are more. That is exact
	 * unless, within the window, the thread both moved and shared its CPU.
	 */
	thread = *thread_tally(window, sample);
	cpu = sample->cpu == ACCESS_NO_CPU ? thread : *cpu_tally(window, sample);
	others = window->total - (cpu ^ ((cpu ^ thread) & (thread > cpu)));
	if (window_writes(window, item))
		return (struct neighbours){ others[0], others[2] };
	return (struct neighbours){ others[1], others[3] };
}
