/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which of the visits that threads paid to cache lines are conflicts. */
#pragma once

#include "util/samples/timer/company.h"
#include "util/table.h"

#define X86_LINE_SIZE 64

/* All that one sample did on one line. */
struct visit {
	struct moment moment;
	struct table_key line; /* the line's number, and in which memory */
	u64 code;	       /* the same for instructions that do the same job */
	u64 bytes;	       /* BIT(offset) of each that it touched */
	struct company company;
	bool locked;
	bool conflict; /* the result */
};

struct visits {
	struct visit *all; /* in time order */
	size_t count;
	u32 nr_threads;
	struct partners *partners;
	u64 period;	 /* nanoseconds */
	u64 nr_parallel; /* of all samples, with a visit or not */
};

/* Sets `conflict` in each visit that is one. */
void visits_find_conflicts(const struct visits *visits);
