/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums of accesses, and the figures that perf derives from them. */
#pragma once

#include "util/evidence/access.h"

struct access_counts {
	u64 of[NR_COUNTERS];
};

/* perf's "Load LLC Misses", "Total Loads" and "Total records", as sets for access_counts_sum(). */
#define LLC_MISSES                                                    \
	(COUNTS_AS(COUNT_LOCAL_DRAM) | COUNTS_AS(COUNT_REMOTE_DRAM) | \
	 COUNTS_AS(COUNT_REMOTE_HITM) | COUNTS_AS(COUNT_REMOTE_HIT))
#define LOADS_BY_LEVEL                                                             \
	(LLC_MISSES | COUNTS_AS(COUNT_FILL_BUFFER_HIT) | COUNTS_AS(COUNT_L1_HIT) | \
	 COUNTS_AS(COUNT_L2_HIT) | COUNTS_AS(COUNT_LLC_HIT) | COUNTS_AS(COUNT_LOCAL_HITM))
#define RECORDS_BY_LEVEL                                                                   \
	(LOADS_BY_LEVEL | COUNTS_AS(COUNT_STORE_L1_HIT) | COUNTS_AS(COUNT_STORE_L1_MISS) | \
	 COUNTS_AS(COUNT_STORE_NO_LEVEL))

static inline void access_counts_add(struct access_counts *counts, u32 counters, u64 times)
{
	for (; counters; counters &= counters - 1)
		counts->of[__builtin_ctz(counters)] += times;
}

/* The sum of the counters in @set, a set of COUNTS_AS() bits. */
static inline u64 access_counts_sum(const struct access_counts *counts, u32 set)
{
	u64 sum = 0;

	for (; set; set &= set - 1)
		sum += counts->of[__builtin_ctz(set)];
	return sum;
}

/* Counts many accesses: it adds up those that are alike, which spares a loop for each. */
#define TALLY_BITS 8

struct access_tally {
	struct {
		u32 counters;
		u64 times;
	} slots[1 << TALLY_BITS];
	struct access_counts counts; /* of what other kinds pushed out of their slots */
};

static inline void access_tally_add(struct access_tally *tally, u32 counters)
{
	typeof(*tally->slots) *slot = &tally->slots[hash_quickly(counters, TALLY_BITS)];

	if (slot->counters != counters) {
		access_counts_add(&tally->counts, slot->counters, slot->times);
		slot->counters = counters;
		slot->times = 0;
	}
	slot->times++;
}

static inline void access_counts_add_tally(struct access_counts *sum,
					   const struct access_tally *tally)
{
	for (size_t i = 0; i < NR_COUNTERS; i++)
		sum->of[i] += tally->counts.of[i];
	for (size_t i = 0; i < G_N_ELEMENTS(tally->slots); i++)
		access_counts_add(sum, tally->slots[i].counters, tally->slots[i].times);
}
