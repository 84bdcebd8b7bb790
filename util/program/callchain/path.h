/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a captured stack holds. Private to util/program/callchain. */
#pragma once

#include "util/program/callchain/frame.h"
#include "util/program/callchain/stacks.h"

/* The addresses of a chain. A worker keeps each path once, however many samples took it. */
struct path {
	struct stack *latest; /* of those that have it */
	u16 worker, nr_hops;
	u32 hops[]; /* as that worker numbers them */
};

/* What struct branch_tally needs of one branch. */
struct branch_note {
	u64 kinds;
	u32 loop_cycles;
	u16 cycles;
	bool is_empty : 1; /* a slot that the CPU had not filled yet */
	bool follows_loop : 1, predicted : 1, aborted : 1;
};

struct stack {
	const struct path *path;
	u64 period;
	u32 number;
	u16 has_own_code : 1; /* its innermost hop is the sampled code */

	/* Only with branch_counts. From hops[first_branch] on, each has two: target and source. */
	u16 first_branch : 15, nr_branches;
	struct branch_note branches[];
};

/* The frames of @path's hop @index. */
const struct named_hop *stacks_name(struct stacks *stacks, const struct path *path, size_t index);

/* Ahead of that. @index may be past the last hop. */
void stacks_prefetch_name(const struct stacks *stacks, const struct path *path, size_t index);
