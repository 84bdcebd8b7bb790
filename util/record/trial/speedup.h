/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How many times as fast one build is as another, from the ratios of runs that were made in pairs.
 *
 * The usual interval, Student's, fails here twice. A shared machine's speed jumps severalfold, so
 * the ratios have wild tails; and a trial looks after every pair and stops when it likes what it
 * sees, which sooner or later it would. So we only count how many ratios lie on each side of a
 * value. If that value is the true median, each side is as likely, whatever the noise. Values
 * whose count is too lopsided are ruled out, by a bound that holds for all looks together.
 */
#pragma once

#include "util/base/base.h"

/* Percent: the least chance that the true speed-up is in every interval that a trial sees. */
#define SPEEDUP_CONFIDENCE 95
/* With fewer pairs, even ratios that all lie on one side are not lopsided enough. */
#define SPEEDUP_MIN_PAIRS 7

struct speedup {
	double estimate;  /* the median ratio; NAN without any */
	double low, high; /* 0 and INFINITY if the pairs are too few */
};

struct speedup speedup_of(const double *ratios, size_t count);

/* NAN if @count is 0. Between two middle values it is the geometric mean, as suits ratios. */
double median_of(const double *values, size_t count);
