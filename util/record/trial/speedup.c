/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/trial/speedup.h"

#include <math.h>
#include <stdlib.h>

/*
 * Whether @count tosses, with just @few on one side, rule out a fair coin. The odds are those of a
 * coin of unknown bias (with Jeffreys' prior) against a fair one. For a fair coin they are a
 * martingale with mean 1, whose chance of ever reaching x is at most 1/x.
 */
static bool is_lopsided(size_t few, size_t count)
{
	double log_odds = lgamma((double)few + 0.5) + lgamma((double)(count - few) + 0.5) -
			  lgamma((double)count + 1) - log(G_PI) + (double)count * G_LN2;

	return log_odds >= log(100.0 / (100 - SPEEDUP_CONFIDENCE));
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

struct speedup speedup_of(const double *ratios, size_t count)
{
	g_autofree double *sorted = g_memdup2(ratios, count * sizeof(*ratios));
	struct speedup speedup = { NAN, 0, INFINITY };

	if (!count)
		return speedup;
	qsort(sorted, count, sizeof(*sorted), compare_values);
	speedup.estimate =
		count % 2 ? sorted[count / 2] : sqrt(sorted[count / 2 - 1] * sorted[count / 2]);
	for (size_t few = 0; is_lopsided(few, count); few++) {
		speedup.low = sorted[few];
		speedup.high = sorted[count - 1 - few];
	}
	return speedup;
}

double median_of(const double *values, size_t count)
{
	return speedup_of(values, count).estimate;
}
