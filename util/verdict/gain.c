/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * While a thread runs alone no line moves, so what it gains then is what all contention costs. That
 * is shared out: each finding gets the time that its own lines lost, and the rest goes to those
 * whose cost may be paid elsewhere.
 */
#include "util/verdict/cost.h"

/* What a line is believed to cost beyond its own time: see thresholds.h. */
struct credit {
	double anywhere, at_stores; /* factors on that time */
	double for_sleeping;	    /* a factor on the kernel's */
};

/* Times are shares of the CPU time that the threads spend side by side. */
struct comparison {
	const struct coverage *coverage;
	double together, alone; /* samples in user code */
	double in_user;
	const struct cost *total;
	struct credit credit;
};

static double time_of(const struct comparison *comparison, u64 nr_samples)
{
	return MIN((double)nr_samples / comparison->together, 1) * comparison->in_user;
}

/* What the lines of @cost no longer take alone, where the same work takes the time @left. */
static double own_saving(const struct comparison *comparison, const struct cost *cost, double left)
{
	double left_in_user = MAX(left - (1 - comparison->in_user), 0);

	return MAX(time_of(comparison, cost->timed) -
			   (double)cost->timed_alone / MAX(comparison->alone, 1) * left_in_user,
		   0);
}

/* The most that they can have cost at other instructions, and in the kernel. */
static double hidden_cost(const struct comparison *comparison, const struct cost *cost)
{
	return comparison->credit.anywhere * time_of(comparison, cost->timed) +
	       MIN(comparison->credit.at_stores * time_of(comparison, cost->timed_plain),
		   time_of(comparison, comparison->coverage->experiment.nr_storing)) +
	       MIN(MOST_HIDDEN_BY_LOCKS * time_of(comparison, cost->timed_locks),
		   comparison->credit.for_sleeping * (1 - comparison->in_user));
}

/* What removing @cost saves: its own time, and its claim on the rest. */
static double saving_of(const struct comparison *comparison, const struct cost *cost, double left)
{
	double all = MAX(1 - left, 0), on_lines = own_saving(comparison, comparison->total, left);
	double own = own_saving(comparison, cost, left), claim = hidden_cost(comparison, cost);

	if (on_lines >= all)
		return on_lines > 0 ? all * MIN(own / on_lines, 1) : 0;
	return MIN(
		own + claim * MIN((all - on_lines) / hidden_cost(comparison, comparison->total), 1),
		all);
}

/* The gain for the whole run, if alone the threads were @speedup times as fast in this @share. */
static double gain_at(const struct comparison *comparison, const struct cost *cost, double speedup,
		      double share)
{
	const struct coverage *coverage = comparison->coverage;
	double serial = (double)(coverage->nr_samples - coverage->nr_alone) - comparison->together;
	double parallel = comparison->together + comparison->alone * speedup;
	double saved = saving_of(comparison, cost, 1 - share + share / speedup) * parallel /
		       (parallel + serial);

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
	struct comparison comparison = {
		coverage,
		(double)experiment->nr_together,
		(double)coverage->nr_alone,
		1 - (isnan(coverage->unseen.kernel) ? 0 : coverage->unseen.kernel),
		total,
		{ MOST_HIDDEN, MOST_HIDDEN_BY_STORES, MOST_HIDDEN_BY_SLEEPING },
	};
	struct gain speedup = { experiment->speedup, experiment->low, experiment->high };
	bool has_counter = !isnan(speedup.estimate);
	double share = has_counter && experiment->counts_kernel ? 1 : comparison.in_user;

	*gain = (struct gain){ NAN, NAN, NAN };
	if (!experiment->was_run || experiment->failure)
		return experiment->failure;
	if (!has_counter && !measure_by_the_rest(&comparison, total, &speedup))
		return "nothing in the program's registers or memory counts its progress; " HOW_TO_TIME_A_FIX;
	if (!total->timed)
		return NULL;
	gain->estimate = gain_at(&comparison, cost, speedup.estimate, share);
	comparison.credit.anywhere = POSSIBLY_HIDDEN;
	gain->high = gain_at(&comparison, cost, speedup.high * (1 + METHOD_ERROR), share);
	comparison.credit = (struct credit){ MOST_HIDDEN, SURELY_HIDDEN_BY_STORES, 1 };
	gain->low = gain_at(&comparison, cost, speedup.low / (1 + METHOD_ERROR), share);
	gain->low = MIN(gain->low, gain->estimate);
	gain->high = MAX(gain->high, gain->estimate);
	return NULL;
}

double gain_of_part(double gain, double part)
{
	return 1 / (1 - (1 - 1 / gain) * part);
}
