/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which of the visits that threads paid to cache lines are conflicts. */
#pragma once

#include "util/samples/timer-partners.h"
#include "util/table.h"

#define X86_LINE_SIZE 64

/* All that one sample did on one line. */
struct visit {
	struct moment moment;
	struct table_key line; /* the line's number, and in which memory */
	u64 code;	       /* the same for instructions that do the same job */
	u64 bytes;	       /* BIT(offset) of each that it touched */
	bool locked;
	bool parallel; /* some other thread was running */
	bool amid;     /* and ran just before and after it too, so this is not the edge of a turn */
	bool conflict; /* the result */
};

struct visits {
	struct visit *all; /* in time order */
	size_t count;
	u32 nr_threads, nr_cpus;
	u64 period;	 /* nanoseconds */
	u64 nr_parallel; /* of all samples, with a visit or not */
};

/* Two samples this close were taken at the same time: each thread that runs has one in reach. */
static inline u64 same_time_reach(u64 period)
{
	return period / 2;
}

void visits_find_conflicts(const struct visits *visits);
