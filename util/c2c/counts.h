/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums of accesses, and the figures that perf derives from them. */
#pragma once

#include "util/samples/access.h"

struct c2c_counts {
	u64 of[NR_COUNTERS];
};

/* What lines are ranked by: `--display`, or conflicts for timer evidence. */
enum c2c_display {
	DISPLAY_DEFAULT, /* in options: whatever suits the recording */
	DISPLAY_TOTAL_HITM,
	DISPLAY_LOCAL_HITM,
	DISPLAY_REMOTE_HITM,
	DISPLAY_PEER,
	DISPLAY_CONFLICTS,
};

/* perf's "Load LLC Misses", "Total Loads" and "Total records", as sets for c2c_counts_sum(). */
#define LLC_MISSES                                                    \
	(COUNTS_AS(COUNT_LOCAL_DRAM) | COUNTS_AS(COUNT_REMOTE_DRAM) | \
	 COUNTS_AS(COUNT_REMOTE_HITM) | COUNTS_AS(COUNT_REMOTE_HIT))
#define LOADS_BY_LEVEL                                                             \
	(LLC_MISSES | COUNTS_AS(COUNT_FILL_BUFFER_HIT) | COUNTS_AS(COUNT_L1_HIT) | \
	 COUNTS_AS(COUNT_L2_HIT) | COUNTS_AS(COUNT_LLC_HIT) | COUNTS_AS(COUNT_LOCAL_HITM))
#define RECORDS_BY_LEVEL                                                                   \
	(LOADS_BY_LEVEL | COUNTS_AS(COUNT_STORE_L1_HIT) | COUNTS_AS(COUNT_STORE_L1_MISS) | \
	 COUNTS_AS(COUNT_STORE_NO_LEVEL))

static inline void c2c_counts_add_access(struct c2c_counts *counts, u32 counters, u64 times)
{
	for (; counters; counters &= counters - 1)
		counts->of[__builtin_ctz(counters)] += times;
}

/* The sum of the counters in @set, a set of COUNTS_AS() bits. */
static inline u64 c2c_counts_sum(const struct c2c_counts *counts, u32 set)
{
	u64 sum = 0;

	for (; set; set &= set - 1)
		sum += counts->of[__builtin_ctz(set)];
	return sum;
}

/* Counts many accesses: it adds up those that are alike, which spares a loop for each. */
#define TALLY_BITS 8

struct c2c_tally {
	struct {
		u32 counters;
		u64 times;
	} slots[1 << TALLY_BITS];
	struct c2c_counts counts; /* of what other kinds pushed out of their slots */
};

static inline void c2c_tally_access(struct c2c_tally *tally, u32 counters)
{
	typeof(*tally->slots) *slot = &tally->slots[hash_bits(counters, TALLY_BITS)];

	if (slot->counters != counters) {
		c2c_counts_add_access(&tally->counts, slot->counters, slot->times);
		slot->counters = counters;
		slot->times = 0;
	}
	slot->times++;
}

void c2c_tally_add_to(struct c2c_counts *sum, const struct c2c_tally *tally);

/* The counters that @display ranks by. */
u32 c2c_display_counters(enum c2c_display display);

/* "Total HITMs", "Peer Snoop", ... */
const char *c2c_display_title(enum c2c_display display);
