/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells for each timer sample whether another thread was running on another CPU, and how the
 * samples of other threads bunch around it. That is what coincidences on any one line are compared
 * with.
 */
#include "util/evidence/timer/concurrency.h"

#include "util/base/parallel.h"

struct crowd crowd_of(const struct timer_samples *samples, u64 period)
{
	struct crowd crowd = { .period = period };

	for (unsigned int i = 0; i < NR_WINDOWS; i++)
		crowd.tallies[i] =
			workers_new(tally, 1 + MAX_CPUS + (size_t)samples->threads.count);
	return crowd;
}

void crowd_clear(struct crowd *crowd)
{
	ticks_clear(&crowd->ticks);
	for (unsigned int i = 0; i < NR_WINDOWS; i++)
		free(crowd->tallies[i]);
	g_free(crowd->shares_now.items);
}

/* The samples from `first` up to `end` come in a row, and are of one thread or else of one CPU. */
struct streak {
	size_t first, end;
};

static ALWAYS_INLINE u32 owner_of(const struct timer_sample *sample, bool is_cpu)
{
	return is_cpu ? sample->cpu : sample->thread;
}

/*
 * Moves @streak on to @index, the next sample. Sets @gaps to the times from there to the nearest
 * samples of others, the shorter first. Where there is none, that is UINT64_MAX.
 */
static ALWAYS_INLINE void find_gaps(const struct ticks *ticks, struct streak *streak, size_t index,
				    bool is_cpu, u64 *gaps)
{
	const struct timer_sample *all = ticks->all;
	u64 before, after;

	if (index == streak->end) {
		streak->first = streak->end++;
		while (streak->end < ticks->count &&
		       owner_of(&all[streak->end], is_cpu) == owner_of(&all[index], is_cpu))
			streak->end++;
	}
	before = streak->first ? all[index].time - all[streak->first - 1].time : UINT64_MAX;
	after = streak->end < ticks->count ? all[streak->end].time - all[index].time : UINT64_MAX;
	gaps[0] = MIN(before, after);
	gaps[1] = MAX(before, after);
}

/* As a window would count, a sample has company unless all in reach share its thread or its CPU. */
static void find_steady(const struct ticks ticks, u64 period)
{
	struct streak of_thread = { 0 }, of_cpu = { 0 };
	u64 reach = same_time_reach(period);

	for (size_t i = 0; i < ticks.count; i++) {
		struct timer_sample *sample = &ticks.all[i];
		u64 to_threads[2], to_cpus[2];
		bool parallel;

		find_gaps(&ticks, &of_thread, i, false, to_threads);
		find_gaps(&ticks, &of_cpu, i, true, to_cpus);
		parallel = to_threads[0] <= reach &&
			   (to_cpus[0] <= reach || sample->cpu == ACCESS_NO_CPU);
		sample->parallel = parallel;
		sample->steady = parallel & (to_threads[1] <= STEADY_PERIODS * period);
	}
}

struct concurrency concurrency_find(struct crowd *crowd, size_t first, size_t end)
{
	size_t count = crowd->ticks.count;
	float *shares = pile_reserve(&crowd->shares_now, count, float);
	u64 reach = same_time_reach(crowd->period);
	struct window now = window_open(crowd, 0, TRACK_SAMPLES, NULL, count, reach);
	struct window around = window_open(crowd, 1, TRACK_SAMPLES, NULL, count, reach * AROUND);
	struct concurrency sums = { 0 };

	find_steady(crowd->ticks, crowd->period);
	window_skip_to(&now, first);
	window_skip_to(&around, first);
	for (size_t i = first; i < end; i++) {
		struct neighbours others = window_count(&now, i);
		u32 nr_around = window_count(&around, i).steady;
		float share = now.samples[i].steady && nr_around
				      ? (float)others.steady / (float)nr_around
				      : 0;

		shares[i] = MAX(1.0F / AROUND, share);
		sums.nr_parallel += !!others.all;
		sums.nr_others += others.all;
	}
	window_close(&now);
	window_close(&around);
	return sums;
}
