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
};

/*
 * Each of @stored has, for one thread: its CPU time, its speed-up alone with the bounds of
 * that, and whether it spins.
 */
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
	}
	return sums;
}

/* The samples alone that are in a spin loop. */
static u64 count_pausing(const struct timer_samples *samples)
{
	u64 count = 0;

	for (size_t i = 0; i < samples->count; i++) {
		const struct sample_site *site = timer_sample_site(samples, &samples->all[i]);

		count += samples->all[i].is_alone && site && site->above &&
			 site->above->operation == OP_PAUSE;
	}
	return count;
}

/*
 * While recording holds one of two threads up, the other runs as fast as alone, which makes
 * contention look cheaper. Among more threads the loss of one matters less.
 */
static double undisturbed(const struct timer_run *run, double speedup)
{
	double share = RECORDING_SHARE / MAX(run->others_running * run->others_running, 1);

	return (1 - share) / MAX(1 / speedup - share, 0.5 / speedup);
}

void timer_assess_experiment(const struct timer_run *run, struct coverage *coverage)
{
	const struct machine *machine = run->session->machine;
	const GArray *progress = machine_attachments(machine, ATTACHMENT_PROGRESS);
	guint nr_windows = machine_attachments(machine, ATTACHMENT_ALONE)->len;
	struct experiment *experiment = &coverage->experiment;
	struct sums sums = add_up(progress);
	double in_user, nr_together = (double)(coverage->nr_samples - coverage->nr_alone);

	*experiment = (struct experiment){
		.was_run = nr_windows || progress->len,
		.speedup = NAN,
		.counts_kernel = !(run->event->attr.flags & ATTR_EXCLUDE_KERNEL),
	};
	if (!experiment->was_run)
		return;
	in_user = sums.all / (double)run->period * nr_together /
		  MAX(nr_together + (double)run->samples->nr_in_kernel, 1);
	experiment->nr_together = (u64)MIN(MAX(in_user, (double)run->nr_parallel), nr_together);
	if (sums.measured > 0 && sums.measured >= MIN_MEASURED_SHARE * sums.all) {
		experiment->speedup = undisturbed(run, sums.measured / sums.alone);
		experiment->low = undisturbed(run, sums.measured / sums.most_alone);
		experiment->high = undisturbed(run, sums.measured / sums.least_alone);
	}
	if (coverage->nr_alone < MIN_ALONE_SAMPLES || !experiment->nr_together)
		experiment->failure =
			"the threads did not run side by side for long enough; it takes half a second";
	else if (sums.spinning > MAX_SPINNING_SHARE * sums.all ||
		 experiment->speedup < LEAST_SPEEDUP ||
		 (double)count_pausing(run->samples) >
			 MAX_PAUSING_SHARE * (double)coverage->nr_alone)
		experiment->failure =
			"the threads wait for each other, so running one alone says nothing of their speed; time the fix itself";
}
