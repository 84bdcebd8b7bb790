/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When threads ran at the same time, whatever memory they used. */
#pragma once

#include "util/evidence/thresholds.h"
#include "util/evidence/timer/neighbours.h"

/* Two samples this close were taken at the same time: each thread that runs has one in reach. */
static inline u64 same_time_reach(u64 period)
{
	return period / 2;
}

/* How far a sample's verdict looks: at those around it, and at what makes each of them steady. */
static inline u64 farthest_reach(u64 period)
{
	return same_time_reach(period) * AROUND + STEADY_PERIODS * period;
}

struct concurrency {
	u64 nr_parallel; /* samples taken while another thread ran on another CPU */
	u64 nr_others;	 /* how many did, summed over those */
};

/*
 * Sets `parallel` and `steady` in the crowd's samples. For those from @first up to @end, which have
 * all others within farthest_reach() beside them, it also finds the shares, and returns the sums.
 */
struct concurrency concurrency_find(struct crowd *crowd, size_t first, size_t end);
