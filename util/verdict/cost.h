/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What contention costs, and so how lines rank. */
#pragma once

#include "util/evidence/contention/contention.h"
#include "util/verdict/verdict.h"

/* The contention on one line or on several. It counts accesses that are held, so 32 bits do. */
struct cost {
	u32 samples, contended, remote;
	u32 traps;
	u32 transfers; /* those of the traps that took the line from another CPU */

	/* Timer samples whose time is laid to the lines. */
	u32 timed;
	u32 timed_alone; /* those of a thread that ran alone, which `timed` leaves out */
	u32 timed_plain; /* of `timed`: on lines that are written without atomics */
	u32 timed_locks; /* of `timed`: on lines where threads use the same atomic, as a lock is */

	u64 latency;
};

struct cost cost_of_line(const struct contended_line *line);
void cost_add(struct cost *sum, const struct cost *more);

/* In proportion to its time, as far as the evidence tells. */
static inline u64 cost_weight(const struct cost *cost, enum ranking ranking)
{
	return ranking == RANKED_BY_LATENCY ? cost->latency : cost->timed ?: cost->contended;
}

static inline enum ranking cost_ranking(const struct cost *total)
{
	return total->latency ? RANKED_BY_LATENCY : RANKED_BY_SAMPLES;
}

/* Its part of all contention, which is @total. */
double cost_share(const struct cost *cost, const struct cost *total);

/* Its part of the CPU time; NAN if the recording cannot tell. */
double cost_time_share(const struct cost *cost, const struct contention *contention);

/*
 * What removing the contention that @cost sums up would gain, by the experiment of `record --cost`.
 * @total sums up all of it. Returns NULL, or why there is none; that is also NULL, with @gain all
 * NAN, if the experiment was not run or no line took time.
 */
const char *gain_estimate(const struct cost *cost, const struct cost *total,
			  const struct coverage *coverage, struct gain *gain);

/* The gain of removing the share @part of that contention. */
double gain_of_part(double gain, double part);
