/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells for each timer sample whether another thread was running on another CPU, and how the
 * samples of other threads bunch around it. That is what coincidences on any one line are compared
 * with.
 */
#include "util/evidence/timer/concurrency.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"

/* The samples are split into parts for the workers. Fewer than this are not worth a thread. */
#define SAMPLES_A_PART 32768
#define PARTS_A_WORKER 2

struct job {
	const struct crowd *crowd;
	size_t nr_parts;
	float *shares_now;
	_Atomic u64 nr_parallel, nr_others;
};

struct crowd *crowd_new(const struct timer_samples *samples, u64 period, unsigned int nr_workers)
{
	struct crowd *crowd = g_new(struct crowd, 1);

	*crowd = (struct crowd){ samples, period, nr_workers,
				 g_new0(tally *, (size_t)nr_workers * NR_WINDOWS) };
	return crowd;
}

void crowd_free(struct crowd *crowd)
{
	for (unsigned int i = 0; i < crowd->nr_workers * NR_WINDOWS; i++)
		free(crowd->tallies[i]);
	g_free(crowd->tallies);
	g_free(crowd);
}

tally *crowd_tallies(const struct crowd *crowd, unsigned int worker, unsigned int number)
{
	tally **tallies = &crowd->tallies[worker * NR_WINDOWS + number];

	if (!*tallies)
		*tallies = workers_new(tally, 1 + MAX_CPUS + (size_t)crowd->samples->threads.count);
	return *tallies;
}

static size_t part_start(const struct job *job, size_t part)
{
	return job->crowd->samples->count * part / job->nr_parts;
}

static void find_steady(void *context, unsigned int worker, size_t part)
{
	struct job *job = context;
	struct timer_sample *all = job->crowd->samples->all;
	size_t count = job->crowd->samples->count, from = part_start(job, part),
	       to = part_start(job, part + 1);
	u64 reach = STEADY_PERIODS * job->crowd->period, nr_parallel = 0, nr_others = 0;
	struct window now =
		window_open(job->crowd, crowd_tallies(job->crowd, worker, 0), TRACK_SAMPLES, NULL,
			    count, same_time_reach(job->crowd->period));
	size_t first = from, end = from; /* of the samples in a row that are of one thread */

	window_skip_to(&now, from);
	while (first && all[first - 1].thread == all[from].thread)
		first--;
	for (size_t i = from; i < to; i++) {
		u32 others = window_count(&now, i).all;

		prefetch(&all[now.end + 128]);
		if (i == end && i > from)
			first = i;
		while (end < count && all[end].thread == all[i].thread)
			end++;
		all[i].parallel = others;
		all[i].steady = others && first && all[i].time - all[first - 1].time <= reach &&
				end < count && all[end].time - all[i].time <= reach;
		nr_parallel += !!others;
		nr_others += others;
	}
	window_close(&now);
	job->nr_parallel += nr_parallel;
	job->nr_others += nr_others;
}

static void find_shares_now(void *context, unsigned int worker, size_t part)
{
	const struct job *job = context;
	const struct crowd *crowd = job->crowd;
	size_t count = crowd->samples->count, from = part_start(job, part),
	       to = part_start(job, part + 1);
	u64 reach = same_time_reach(crowd->period);
	struct window now = window_open(crowd, crowd_tallies(crowd, worker, 0),
					TRACK_STEADY_SAMPLES, NULL, count, reach);
	struct window around = window_open(crowd, crowd_tallies(crowd, worker, 1),
					   TRACK_STEADY_SAMPLES, NULL, count, reach * AROUND);

	window_skip_to(&now, from);
	window_skip_to(&around, from);
	for (size_t i = from; i < to; i++) {
		u32 nr_now = window_count(&now, i).steady;
		u32 nr_around = window_count(&around, i).steady;
		float share = crowd->samples->all[i].steady && nr_around
				      ? (float)nr_now / (float)nr_around
				      : 0;

		prefetch(&crowd->samples->all[around.end + 128]);
		job->shares_now[i] = MAX(1.0F / AROUND, share);
	}
	window_close(&now);
	window_close(&around);
}

struct concurrency concurrency_find(const struct crowd *crowd)
{
	size_t count = crowd->samples->count;
	struct job job = {
		crowd, CLAMP(count / SAMPLES_A_PART, 1, (size_t)crowd->nr_workers * PARTS_A_WORKER),
		.shares_now = allocate_large(count, sizeof(float))
	};

	parallel_for(crowd->nr_workers, job.nr_parts, find_steady, &job);
	parallel_for(crowd->nr_workers, job.nr_parts, find_shares_now, &job);
	return (struct concurrency){ job.shares_now, job.nr_parallel, job.nr_others };
}
