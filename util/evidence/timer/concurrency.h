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

struct concurrency {
	/*
	 * For each sample: of the others' samples around it, the share at the same time. That is
	 * 1 / AROUND if they are spread evenly, and more if the threads run together only briefly.
	 * For free().
	 */
	float *shares_now;
	u64 nr_parallel; /* samples taken while another thread ran on another CPU */
	u64 nr_others;	 /* how many did, summed over those */
};

/* Also sets `parallel` and `steady` in each of the crowd's samples. */
struct concurrency concurrency_find(const struct crowd *crowd);

/* The next step: sets `conflict` in the first access of each use of a line that is one. */
void conflicts_find(const struct crowd *crowd, const struct concurrency *concurrency);
