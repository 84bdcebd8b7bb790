/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/trial/trial.h"

#include <math.h>

/* The default budget stretches to so many pairs. With them, one may go against the others. */
#define LEAST_DEFAULT_PAIRS 12
/* With so many, the interval is a small part of the noise of one pair. */
#define MAX_PAIRS 1000
/*
 * A search for a gain gives up only after so many pairs without one, and this share of its budget.
 */
#define LEAST_MISSES 3
#define LEAST_PATIENCE 0.1
/* Seconds: the kernel counts CPU time in microseconds, and a ratio needs more than none. */
#define LEAST_MEASURE 1e-6

const char *const measure_words[] = { "wall", "cpu", "score" };
const char *const speed_words[] = { "faster", "slower", "same", "unclear" };

struct results {
	double values[NR_SIDES][NR_MEASURES][MAX_PAIRS];
	double ratios[NR_MEASURES][MAX_PAIRS];
	double totals[NR_SIDES]; /* of the deciding measure, or of its inverse if more is better */
	size_t nr_misses;	 /* pairs that AFTER did not win by more than the tolerance */
};

static double tolerated_factor(const struct trial *trial)
{
	return 1 + trial->options.tolerance / 100;
}

static bool run_pair(struct trial *trial, const struct contestants *contestants,
		     double pair[NR_SIDES][NR_MEASURES], GError **error)
{
	enum side side = g_random_boolean() ? BEFORE : AFTER;

	for (int i = 0; i < NR_SIDES; i++, side = !side) {
		if (!contestants->run(contestants->context, side, pair[side], error))
			return false;
		pair[side][MEASURE_CPU] = MAX(pair[side][MEASURE_CPU], LEAST_MEASURE);
		trial->seconds += pair[side][MEASURE_WALL];
	}
	return true;
}

static void add_pair(struct trial *trial, struct results *results,
		     double pair[NR_SIDES][NR_MEASURES])
{
	size_t index = trial->nr_pairs++;

	for (enum measure measure = 0; measure < NR_MEASURES; measure++) {
		double before = pair[BEFORE][measure], after = pair[AFTER][measure];
		bool more_is_better = measure == MEASURE_SCORE && !trial->options.lower_is_better;

		if (measure == MEASURE_SCORE && !trial->options.score)
			continue;
		results->ratios[measure][index] = more_is_better ? after / before : before / after;
		trial->speedups[measure] = speedup_of(results->ratios[measure], trial->nr_pairs);
		for (enum side side = 0; side < NR_SIDES; side++) {
			if (measure == trial->decider)
				results->totals[side] += more_is_better ? 1 / pair[side][measure]
									: pair[side][measure];
			results->values[side][measure][index] = pair[side][measure];
			trial->medians[side][measure] =
				median_of(results->values[side][measure], trial->nr_pairs);
		}
	}
	results->nr_misses += results->ratios[trial->decider][index] <= tolerated_factor(trial);
}

static enum speed_change judge(const struct trial *trial, const struct results *results)
{
	struct speedup speedup = trial->speedups[trial->decider];
	double factor = tolerated_factor(trial), bound = 2 * factor - 1;

	/* A median would hide that a build which mostly wins is sometimes far slower. */
	if (speedup.estimate > factor)
		return speedup.low > 1 && results->totals[AFTER] < results->totals[BEFORE]
			       ? SPEED_FASTER
			       : SPEED_UNCLEAR;
	if (speedup.estimate < 1 / factor)
		return speedup.high < 1 ? SPEED_SLOWER : SPEED_UNCLEAR;
	return speedup.low >= 1 / bound && speedup.high <= bound ? SPEED_SAME : SPEED_UNCLEAR;
}

/* Giving up can lose a small gain, but never claims one, so the interval stays sound. */
static bool is_hopeless(const struct trial *trial, const struct results *results)
{
	return trial->options.seeks_gain && results->nr_misses >= LEAST_MISSES &&
	       2 * results->nr_misses > trial->nr_pairs &&
	       trial->seconds >= LEAST_PATIENCE * trial->options.budget;
}

/* Whether one more pair, as long as the @nr_timed so far, fits the budget. */
static bool has_time(const struct trial *trial, size_t nr_timed)
{
	return trial->seconds + trial->seconds / (double)nr_timed <= trial->options.budget;
}

static bool run_pairs(struct trial *trial, const struct contestants *contestants,
		      size_t least_pairs, GError **error)
{
	g_autofree struct results *results = g_new0(struct results, 1);
	size_t nr_warm_ups = !contestants->are_warm;
	double pair[NR_SIDES][NR_MEASURES] = { 0 };

	if (nr_warm_ups && !run_pair(trial, contestants, pair, error))
		return false;
	while (trial->change == SPEED_UNCLEAR && trial->nr_pairs < MAX_PAIRS && !trial->gave_up &&
	       (trial->nr_pairs < least_pairs || has_time(trial, nr_warm_ups + trial->nr_pairs))) {
		if (!run_pair(trial, contestants, pair, error))
			return false;
		add_pair(trial, results, pair);
		trial->change = judge(trial, results);
		trial->gave_up = is_hopeless(trial, results);
		contestants->show_progress(trial);
	}
	return true;
}

bool trial_run(struct trial *trial, const struct trial_options *options,
	       const struct contestants *contestants, GError **error)
{
	bool done;

	*trial = (struct trial){ .options = *options,
				 .decider = options->score ? MEASURE_SCORE : MEASURE_WALL,
				 .change = SPEED_UNCLEAR };
	trial->options.budget = options->budget ?: DEFAULT_BUDGET;
	trial->speedups[MEASURE_SCORE] = speedup_of(NULL, 0);
	trial->medians[BEFORE][MEASURE_SCORE] = trial->medians[AFTER][MEASURE_SCORE] = NAN;
	done = run_pairs(trial, contestants, options->budget ? 1 : LEAST_DEFAULT_PAIRS, error);
	contestants->show_progress(NULL);
	return done;
}

enum diff_outcome trial_outcome(const struct trial *trial)
{
	return trial->change == SPEED_SLOWER	     ? OUTCOME_REGRESSION
	       : trial->nr_pairs < SPEEDUP_MIN_PAIRS ? OUTCOME_INCONCLUSIVE
						     : OUTCOME_PASS;
}

struct speedup_text speedup_text(struct speedup speedup)
{
	struct speedup_text result;

	if (isinf(speedup.high))
		g_snprintf(result.text, sizeof(result.text), "%.2fx", speedup.estimate);
	else
		g_snprintf(result.text, sizeof(result.text), "%.2fx (%.2f to %.2f)",
			   speedup.estimate, speedup.low, speedup.high);
	return result;
}
