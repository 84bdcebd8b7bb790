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

static struct concurrency find_steady(const struct crowd *crowd, size_t from, size_t to)
{
	struct timer_sample *all = crowd->ticks.all;
	size_t count = crowd->ticks.count;
	u64 reach = STEADY_PERIODS * crowd->period;
	struct window now =
		window_open(crowd, 0, TRACK_SAMPLES, NULL, count, same_time_reach(crowd->period));
	size_t first = 0, end = 0; /* of the samples in a row that are of one thread */
	struct concurrency sums = { 0 };

	for (size_t i = 0; i < count; i++) {
		u32 others = window_count(&now, i).all;

		if (i == end)
			first = i;
		while (end < count && all[end].thread == all[i].thread)
			end++;
		all[i].parallel = others;
		all[i].steady = others && first && all[i].time - all[first - 1].time <= reach &&
				end < count && all[end].time - all[i].time <= reach;
		if (i >= from && i < to) {
			sums.nr_parallel += !!others;
			sums.nr_others += others;
		}
	}
	window_close(&now);
	return sums;
}

static void find_shares_now(struct crowd *crowd, size_t from, size_t to)
{
	size_t count = crowd->ticks.count;
	float *shares = pile_reserve(&crowd->shares_now, count, float);
	u64 reach = same_time_reach(crowd->period);
	struct window now = window_open(crowd, 0, TRACK_STEADY_SAMPLES, NULL, count, reach);
	struct window around =
		window_open(crowd, 1, TRACK_STEADY_SAMPLES, NULL, count, reach * AROUND);

	window_skip_to(&now, from);
	window_skip_to(&around, from);
	for (size_t i = from; i < to; i++) {
		u32 nr_now = window_count(&now, i).steady;
		u32 nr_around = window_count(&around, i).steady;
		float share =
			now.samples[i].steady && nr_around ? (float)nr_now / (float)nr_around : 0;

		shares[i] = MAX(1.0F / AROUND, share);
	}
	window_close(&now);
	window_close(&around);
}

struct concurrency concurrency_find(struct crowd *crowd, size_t first, size_t end)
{
	struct concurrency sums = find_steady(crowd, first, end);

	find_shares_now(crowd, first, end);
	return sums;
}
