/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What removing some contention would gain, from the experiment of `record --cost`. */
#pragma once

#include "util/verdict/cost.h"

/*
 * The gain for the lines that @cost sums up, among all that @total does. Returns NULL, or why there
 * is none; that is also NULL, with @gain all NAN, if the experiment was not run or no line
 * took time.
 */
const char *gain_estimate(const struct cost *cost, const struct cost *total,
			  const struct coverage *coverage, struct gain *gain);

/* The gain of removing the share @part of that contention. */
double gain_of_part(double gain, double part);
