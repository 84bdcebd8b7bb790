/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branch stacks as parts of call chains. */
#pragma once

#include "util/data/sample.h"

/* The branches that perf follows in one stack; it takes a longer stack for damaged. */
#define MAX_BRANCHES 127

/* A branch in a history from which the repeats of loops were dropped. */
struct history_branch {
	struct branch branch;
	u32 loop_cycles; /* of the repeat that was dropped just before it */
	bool follows_loop;
};

/* Fills @history from @sample and returns its length. */
size_t branch_history(const struct sample *sample, bool oldest_first,
		      struct history_branch history[MAX_BRANCHES]);

/* The kinds that branches are counted under, in the order of perf's "Branch Statistics". */
enum branch_kind {
	BRANCH_FORWARD, /* these two divide the conditional branches */
	BRANCH_BACKWARD,
	BRANCH_CROSSES_4K, /* but not 2M */
	BRANCH_CROSSES_2M,
	BRANCH_TYPES,			      /* + PERF_BR_* */
	BRANCH_NEW_TYPES = BRANCH_TYPES + 16, /* + PERF_BR_NEW_* */
	NR_BRANCH_KINDS = BRANCH_NEW_TYPES + 16
};

/* The kinds of @branch, as a set of BIT()s; empty if its type was not saved. */
u64 branch_kinds(const struct branch *branch);

/* "COND_FWD", "CROSS_4K", "CALL", ... */
const char *branch_kind_name(enum branch_kind kind);

/* The branches that went from or to one node of a call tree. */
struct branch_tally {
	u64 count;
	bool is_target; /* the last of them went to it */

	/* Of those that went to it. */
	u64 kinds;
	u64 predicted, aborted;

	/* Of those that went from it. */
	u64 cycles, loops, loop_cycles;
	u64 revisits; /* all but one that made the node: perf's base for "iter" */
};

/* Appends perf's remark, such as " (CALL predicted:90.0%)" or " (cycles:7)", if there is one. */
void branch_tally_describe(const struct branch_tally *tally, GString *text);
