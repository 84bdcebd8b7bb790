/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/survey.h"

#include "util/evidence/thresholds.h"

struct thread_count {
	u64 nr_samples, nr_unseen;
	u64 last_time;
};

struct tick_survey tick_survey_start(const struct timer_samples *samples, u64 period)
{
	return (struct tick_survey){ .samples = samples,
				     .period = period,
				     .threads =
					     g_new0(struct thread_count, samples->threads.count) };
}

/*
 * A timer that leaves out the kernel keeps its beat there, but stops while its thread sleeps. So
 * gaps of whole periods, beyond those that sleeps give by chance, are ticks in the kernel.
 */
static double ticks_missed_in(u64 gap, u64 period)
{
	double periods = (double)gap / (double)period, whole = round(periods);

	if (whole < 2 || whole > MAX_MISSED_TICKS)
		return 0;
	return (whole - 1) * (fabs(periods - whole) <= TICK_JITTER
				      ? 1
				      : -2 * TICK_JITTER / (1 - 2 * TICK_JITTER));
}

void tick_survey_add(struct tick_survey *survey, const struct ticks *ticks, size_t first,
		     size_t end)
{
	struct tick_survey sums = *survey; /* in registers */

	for (const struct timer_sample *sample = ticks->all + first; sample < ticks->all + end;
	     sample++) {
		struct thread_count *thread = &sums.threads[sample->thread];
		const struct sample_site *site = timer_sample_site(sums.samples, sample);
		bool is_undecoded = !site;
		u64 gap = sample->time - thread->last_time;

		sums.nr_alone += sample->is_alone;
		sums.nr_addressed += !!sample->nr_accesses;
		sums.nr_undecoded += is_undecoded;
		sums.nr_lacking += sample->lacks_address;
		if (site && site->fills_memory && sample->parallel && sample->nr_accesses)
			sums.nr_filling += !timer_access_at(ticks, sample, 0)->is_shared;
		if (thread->nr_samples++ && gap > sums.period * 3 / 2)
			sums.missed_ticks += ticks_missed_in(gap, sums.period);
		thread->nr_unseen += is_undecoded | sample->lacks_address;
		thread->last_time = sample->time;
	}
	*survey = sums;
}

void tick_survey_finish(struct tick_survey *survey)
{
	g_autofree struct thread_count *threads = g_steal_pointer(&survey->threads);
	double busy = MAX(BUSY_THREAD_SHARE * (double)survey->samples->count, BUSY_THREAD_SAMPLES);

	for (u32 i = 0; i < survey->samples->threads.count; i++) {
		survey->nr_threads += !!threads[i].nr_samples;
		if ((double)threads[i].nr_samples >= busy)
			survey->worst_thread =
				MAX(survey->worst_thread,
				    (double)threads[i].nr_unseen / (double)threads[i].nr_samples);
	}
}
