/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs have a cache line: enough of a cache's protocol to tell when the line must move. */
#pragma once

#include "util/base/base.h"

/* Zeroed, nothing is known yet. CPUs that are 64 apart count as one. */
struct line_holders {
	u64 cpus;
	bool was_written;
};

/* Whether this access has to get the line from, or take it from, another CPU. */
static inline bool line_holders_access(struct line_holders *holders, u32 cpu, bool writes)
{
	u64 own = BIT(cpu % 64);
	bool moves = writes ? holders->cpus & ~own : holders->was_written && !(holders->cpus & own);

	holders->cpus = writes ? own : holders->cpus | own;
	holders->was_written |= writes;
	return moves;
}
