/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sums up what `record --cost` stored. It lets one thread at a time run alone, so that no
 * line has to move, and notes how much faster each thread gets on.
 */
#include "util/evidence/timer/run.h"

#include "util/evidence/thresholds.h"

struct sums {
	double all, measured, spinning;
	double alone, least_alone, most_alone; /* what the measured time would take alone */

	/* Of the single trials, for the spread of their times alone. */
	double nr_trials, squared_weights, squares;
};

/* Each of @stored is a struct attached_progress. */
static struct sums add_up(const GArray *stored)
{
	struct sums sums = { 0 };

	for (guint i = 0; i < stored->len; i++) {
		struct cursor data = g_array_index(stored, struct attachment, i).data;
		double time = (double)cursor_u64(&data), speedup = (double)cursor_u64(&data);
		double low = (double)cursor_u64(&data), high = (double)cursor_u64(&data);

		sums.all += time;
		sums.spinning += cursor_u64(&data) ? time : 0;
		if (!(low > 0 && low <= speedup && speedup <= high))
			continue;
		sums.measured += time;
		sums.alone += time * SPEEDUP_UNIT / speedup;
		sums.least_alone += time * SPEEDUP_UNIT / high;
		sums.most_alone += time * SPEEDUP_UNIT / low;
		sums.nr_trials += !!cursor_u64(&data);
		sums.squared_weights += time * time;
		sums.squares += time * pow(SPEEDUP_UNIT / speedup, 2);
	}
	return sums;
}

/* Two standard errors of the trials' mean time alone, as a factor on it. */
static double chance_error(const struct sums *sums)
{
	double mean = sums->alone / sums->measured;
	double variance = MAX(sums->squares / sums->measured - mean * mean, 0);

	return sums->nr_trials ? 1 + 2 * sqrt(variance * sums->squared_weights) / sums->alone : 1;
}

/* Whether a full store buffer would make the thread wait here. */
static bool is_at_store(const struct sample_site *site)
{
	for (u8 i = 0; site && site->above && i < site->nr_accesses; i++) {
		const struct instruction *instruction = site->accesses[i].instruction;

		if (site->accesses[i].memory->writes &&
		    (site->accesses[i].blamed || instruction == site->above ||
		     instruction == site->here))
			return true;
	}
	return false;
}

struct stall_counts {
	const struct timer_samples *samples;
	u64 nr_storing; /* samples that are not alone, at a store */
	u64 nr_pausing; /* samples alone, in a spin loop */
};

static void count_stalls(void *context, struct ticks *ticks)
{
	struct stall_counts *counts = context;

	for (size_t i = 0; i < ticks->count; i++) {
		const struct sample_site *site = timer_sample_site(counts->samples, &ticks->all[i]);

		if (ticks->all[i].is_alone)
			counts->nr_pausing +=
				site && site->above && site->above->operation == OP_PAUSE;
		else
			counts->nr_storing += is_at_store(site);
	}
}

/*
 * While recording holds one of two threads up, the other runs as fast as alone, which makes
 * contention look cheaper. Among more threads the loss of one matters less. A trial is too
 * short for bursts and drains to fall into it.
 */
static double undisturbed(const struct timer_run *run, const struct sums *sums, double speedup)
{
	double share = RECORDING_SHARE / MAX(run->others_running * run->others_running, 1);

	if (sums->nr_trials)
		return speedup;
	return (1 - share) / MAX(1 / speedup - share, 0.5 / speedup);
}

static bool has_measure(const struct timer_run *run, const struct sums *sums,
			const struct coverage *coverage)
{
	if (!(sums->measured > 0 && sums->measured >= MIN_MEASURED_SHARE * sums->all))
		return false;
	if (sums->nr_trials)
		return sums->nr_trials >= MIN_TRIALS;
	/* Windows on one CPU also saved the waking of another, which spoils their measure. */
	return run->event->attr.flags & ATTR_EXCLUDE_KERNEL ||
	       !(coverage->unseen.kernel > MAX_KERNEL_ON_ONE_CPU);
}

void timer_assess_experiment(const struct timer_run *run, struct coverage *coverage)
{
	const struct machine *machine = run->session->machine;
	const GArray *progress = machine_attachments(machine, ATTACHMENT_PROGRESS);
	guint nr_windows = machine_attachments(machine, ATTACHMENT_ALONE)->len;
	struct experiment *experiment = &coverage->experiment;
	struct sums sums = add_up(progress);
	struct stall_counts stalls = { .samples = run->samples };
	double in_user, nr_together = (double)(coverage->nr_samples - coverage->nr_alone);

	*experiment = (struct experiment){
		.was_run = nr_windows || progress->len,
		.speedup = NAN,
		.counts_kernel = sums.nr_trials,
	};
	if (!experiment->was_run)
		return;
	in_user = sums.all / (double)run->period * nr_together /
		  MAX(nr_together + (double)run->samples->nr_in_kernel, 1);
	experiment->nr_together = (u64)MIN(MAX(in_user, (double)run->nr_parallel), nr_together);
	timer_samples_visit_in_order(run->samples, count_stalls, &stalls);
	experiment->nr_storing = stalls.nr_storing;
	if (has_measure(run, &sums, coverage)) {
		experiment->speedup = undisturbed(run, &sums, sums.measured / sums.alone);
		experiment->low = undisturbed(
			run, &sums, sums.measured / sums.most_alone / chance_error(&sums));
		experiment->high = undisturbed(
			run, &sums, sums.measured / sums.least_alone * chance_error(&sums));
	}
	if (sums.spinning > MAX_SPINNING_SHARE * sums.all || experiment->speedup < LEAST_SPEEDUP ||
	    (double)stalls.nr_pausing > MAX_PAUSING_SHARE * (double)coverage->nr_alone)
		experiment->failure =
			"the threads wait for each other, so running one alone says nothing of their speed; " HOW_TO_TIME_A_FIX;
	else if (!experiment->nr_together ||
		 (sums.nr_trials < MIN_TRIALS && coverage->nr_alone < MIN_ALONE_SAMPLES))
		experiment->failure =
			"too few trials could be made: they take half a second of threads that run side by side, and live for 20 ms; " HOW_TO_TIME_A_FIX;
}
