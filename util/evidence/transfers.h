/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts how often a cache line has to move between CPUs, given its accesses in order. The recorder
 * and the reader both go by this rule, so they agree on what a burst of traps has shown.
 */
#pragma once

#include "util/base/base.h"

/*
 * With so many transfers in a burst, threads use the line side by side. A thread that hands the
 * line over and gets it back causes only two.
 */
#define MIN_TRANSFERS 4

/* Zeroed, nothing is known yet. CPUs that are 64 apart count as one. */
struct transfers {
	u64 count;
	u64 holders; /* a bit for each CPU that has the line */
	bool was_written;
};

/* Whether this access has to get the line from, or take it from, another CPU. */
static inline bool transfers_add(struct transfers *transfers, u32 cpu, bool writes)
{
	u64 own = BIT(cpu % 64);
	bool moves = writes ? transfers->holders & ~own
			    : transfers->was_written && !(transfers->holders & own);

	transfers->holders = writes ? own : transfers->holders | own;
	transfers->was_written |= writes;
	transfers->count += moves;
	return moves;
}
