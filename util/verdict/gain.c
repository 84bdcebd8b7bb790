/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * While a thread runs alone no line moves, so what it gains then is what all contention costs. That
 * is shared out: each finding gets the time that its own lines lost, and the rest goes to those
 * whose cost may be paid elsewhere.
 */
#include "util/verdict/cost.h"

struct comparison {
	const struct coverage *coverage;
	double together, alone; /* samples in user code */
};

/* The share of the time together that the lines of @cost no longer take alone. */
static double own_saving(const struct comparison *comparison, const struct cost *cost,
			 double speedup)
{
	return MAX(MIN((double)cost->timed / comparison->together, 1) -
			   (double)cost->timed_alone / comparison->alone / speedup,
		   0);
}

/* The share of the time together that removing @cost saves: its own, and its claim on the rest. */
static double saving_of(const struct comparison *comparison, const struct cost *cost,
			const struct cost *total, double speedup)
{
	double all = MAX(1 - 1 / speedup, 0), on_lines = own_saving(comparison, total, speedup);
	double own = own_saving(comparison, cost, speedup);
	double claim = (double)(MOST_HIDDEN_BY_STORES * cost->timed_plain +
				MOST_HIDDEN_BY_ATOMICS * (cost->timed - cost->timed_plain));
	double all_claims = (double)(MOST_HIDDEN_BY_STORES * total->timed_plain +
				     MOST_HIDDEN_BY_ATOMICS * (total->timed - total->timed_plain));

	if (on_lines >= all)
		return on_lines > 0 ? all * MIN(own / on_lines, 1) : 0;
	return MIN(own + MIN((all - on_lines) * claim / MAX(all_claims, 1),
			     claim / comparison->together),
		   all);
}

/* The gain for the whole run, if the threads ran @speedup times as fast alone. */
static double gain_at(const struct comparison *comparison, const struct cost *cost,
		      const struct cost *total, double speedup)
{
	const struct coverage *coverage = comparison->coverage;
	double serial = (double)(coverage->nr_samples - coverage->nr_alone) - comparison->together;
	double parallel = comparison->together + comparison->alone * speedup;
	double in_user = 1 - (isnan(coverage->unseen.kernel) ? 0 : coverage->unseen.kernel);
	double saved = saving_of(comparison, cost, total, speedup) * parallel /
		       (parallel + serial) * in_user;

	return 1 / MAX(1 - saved, 1.0 / MOST_GAIN);
}

/* What is not contended takes as long alone, so its share grows as the whole gets faster. */
static bool measure_by_the_rest(const struct comparison *comparison, const struct cost *total,
				struct gain *speedup)
{
	double together = 1 - (double)total->timed / comparison->together;
	double alone = 1 - (double)total->timed_alone / comparison->alone, error;

	if (together < MIN_REST_SHARE || alone < MIN_REST_SHARE ||
	    (double)total->timed_plain > MAX_PLAIN_SHARE * (double)total->timed)
		return false;
	/* Two standard errors of the ratio of two binomial shares. */
	error = 2 * sqrt((1 - together) / together / comparison->together +
			 (1 - alone) / alone / comparison->alone);
	speedup->estimate = alone / together;
	speedup->low = speedup->estimate / (1 + error);
	speedup->high = speedup->estimate * (1 + error);
	return true;
}

const char *gain_estimate(const struct cost *cost, const struct cost *total,
			  const struct coverage *coverage, struct gain *gain)
{
	const struct experiment *experiment = &coverage->experiment;
	const struct comparison comparison = { coverage, (double)experiment->nr_together,
					       (double)coverage->nr_alone };
	struct gain speedup = { experiment->speedup, experiment->low, experiment->high };
	/* Where the kernel has much of the time, running alone also saves waking others. */
	bool has_counter =
		!isnan(speedup.estimate) &&
		!(experiment->counts_kernel && coverage->unseen.kernel > MAX_KERNEL_FOR_GAIN);

	*gain = (struct gain){ NAN, NAN, NAN };
	if (!experiment->was_run || experiment->failure)
		return experiment->failure;
	if (!has_counter && !measure_by_the_rest(&comparison, total, &speedup))
		return "nothing in the program's registers or memory counts its progress; time the fix itself";
	if (!total->timed)
		return NULL;
	gain->estimate = gain_at(&comparison, cost, total, speedup.estimate);
	gain->low = gain_at(&comparison, cost, total, speedup.low / (1 + METHOD_ERROR));
	gain->high = gain_at(&comparison, cost, total, speedup.high * (1 + METHOD_ERROR));
	gain->low = MIN(gain->low, gain->estimate);
	gain->high = MAX(gain->high, gain->estimate);
	return NULL;
}

double gain_of_part(double gain, double part)
{
	return 1 / (1 - (1 - 1 / gain) * part);
}
