/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One side of a comparison: one or more runs of one build. */
#pragma once

#include "util/advice/findings.h"
#include "util/views/diff/thresholds.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

struct series {
	const struct findings *const *runs;
	size_t nr_runs;

	/* Sums over the runs. */
	u64 samples, contended;
	double duration;
	/* Means; NAN unless all the runs tell. */
	double cpu_time, time_share, kernel_share;
	double detection_limit; /* of the most sensitive run; or NAN */

	bool has_waits; /* all its runs do */
	bool conclusive;
	/* It is inconclusive at most in that the kernel had much of the time. */
	bool shows_user_code;
};

/* @runs, which are at least one, must outlive it. */
struct series series_of(const struct findings *const *runs, size_t nr_runs);
