/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of the inference: find the shared lines, see when threads ran together, mark conflicts
 * by coincidences and then by traps, and leave each sample one conflict at most.
 */
#include "util/evidence/timer/run.h"

#include <stdatomic.h>

#include "util/base/parallel.h"
#include "util/evidence/timer/concurrency.h"

/*
 * A sample is one stretch of time, so it counts once: for the line that it waited for. Where it is
 * blamed on none of its contended lines, one of them is drawn.
 */
static void keep_one_conflict(const struct timer_samples *samples, size_t index)
{
	const struct timer_sample *sample = &samples->all[index];
	struct timer_access *conflicts[UINT8_MAX];
	unsigned int count = 0;

	if (sample->nr_accesses < 2)
		return;
	for (unsigned int i = 0; i < sample->nr_accesses; i++) {
		struct timer_access *access = timer_access_at(samples, sample, i);

		if (access->conflict)
			conflicts[count++] = access;
		access->conflict = false;
	}
	if (!count)
		return;
	for (unsigned int i = 0; i < count; i++) {
		if (conflicts[i]->blamed) {
			conflicts[i]->conflict = true;
			return;
		}
	}
	conflicts[hash_bits(index, 16) % count]->conflict = true;
}

static void settle_run(void *context, unsigned int worker G_GNUC_UNUSED, size_t run)
{
	const struct timer_samples *samples = context;
	size_t end = timer_run_start(samples, run + 1);

	for (size_t i = timer_run_start(samples, run); i < end; i++) {
		const struct timer_sample *sample = &samples->all[i];

		timer_prefetch(samples, sample);
		keep_one_conflict(samples, i);
		for (unsigned int number = 0; number < sample->nr_accesses; number++) {
			const struct timer_access *access =
				timer_access_at(samples, sample, number);
			struct sampled_line *line = timer_line(samples, access->line);

			if (access->conflict >
			    atomic_load_explicit(&line->is_contended, memory_order_relaxed))
				atomic_store_explicit(&line->is_contended, true,
						      memory_order_relaxed);
		}
	}
}

void timer_infer_conflicts(struct timer_run *timer)
{
	struct timer_samples *samples = timer->samples;
	unsigned int nr_workers = timer->session->nr_workers;
	AUTO(crowd_free) struct crowd *crowd = crowd_new(samples, timer->period, nr_workers);
	struct concurrency concurrency;

	timer_samples_find_lines(samples, timer->session);
	concurrency = concurrency_find(crowd);
	timer->nr_parallel = concurrency.nr_parallel;
	timer->others_running =
		MIN((double)concurrency.nr_others / (double)MAX(timer->nr_parallel, 1),
		    samples->threads.count - 1.0);
	conflicts_find(crowd, &concurrency);
	free(concurrency.shares_now);
	watched_lines_judge(samples, timer->nr_parallel);
	parallel_for(nr_workers, timer_nr_runs(samples), settle_run, samples);
}
