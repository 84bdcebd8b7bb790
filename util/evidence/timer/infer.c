/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of the inference: find the shared lines, see when threads ran together, mark conflicts
 * by coincidences and then by traps, and leave each sample one conflict at most.
 */
#include "util/evidence/timer/run.h"

#include <stdatomic.h>

/*
 * A sample is one stretch of time, so it counts once: for the line that it waited for. Where it is
 * blamed on none of its contended lines, one of them is drawn.
 */
static void keep_one_conflict(const struct ticks *ticks, size_t index)
{
	const struct timer_sample *sample = &ticks->all[index];
	struct timer_access *conflicts[UINT8_MAX];
	unsigned int count = 0;

	if (sample->nr_accesses < 2)
		return;
	for (unsigned int i = 0; i < sample->nr_accesses; i++) {
		struct timer_access *access = timer_access_at(ticks, sample, i);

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
	conflicts[hash_bits(ticks->first_sample + index, 16) % count]->conflict = true;
}

/* A thread that spins for a lock meets no other there, as the holder is at work elsewhere. */
static void mark_spinning(const struct timer_samples *samples, const struct ticks *ticks,
			  const struct timer_sample *sample)
{
	struct timer_access *access = timer_access_at(ticks, sample, 0);

	if (sample->nr_accesses && timer_sample_site(samples, sample)->waits_for_lock)
		access->conflict |= access->is_shared & sample->parallel;
}

static void settle(void *context, struct ticks *ticks)
{
	const struct timer_samples *samples = context;

	for (size_t i = 0; i < ticks->count; i++) {
		mark_spinning(samples, ticks, &ticks->all[i]);
		keep_one_conflict(ticks, i);
	}
	for (size_t i = 0; i < ticks->nr_accesses; i++) {
		const struct timer_access *access = &ticks->accesses[i];
		struct sampled_line *line = timer_line(samples, access->line);

		if (access->conflict >
		    atomic_load_explicit(&line->is_contended, memory_order_relaxed))
			atomic_store_explicit(&line->is_contended, true, memory_order_relaxed);
	}
}

static void mark_and_settle(void *samples, struct ticks *ticks)
{
	timer_mark_coinciding(samples, ticks);
	settle(samples, ticks);
}

void timer_infer_conflicts(struct timer_run *timer)
{
	struct timer_samples *samples = timer->samples;

	timer_samples_find_lines(samples, timer->session);
	timer_find_conflicts(timer);
	if (!samples->traps->len) {
		timer_samples_visit(samples, mark_and_settle, samples);
		return;
	}
	timer_samples_visit(samples, timer_mark_coinciding, samples);
	timer->nr_unsettled = watched_lines_judge(samples, timer->nr_parallel);
	timer_samples_visit(samples, settle, samples);
}
