/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call chains merged into a tree, a frame a node. Naming a frame is not thread-safe. */
#pragma once

#include "util/base/memory.h"
#include "util/perfdata/branch-kinds.h"
#include "util/program/callchain/frame.h"
#include "util/program/callchain/stacks.h"

/* A period and a number of samples. */
struct call_weight {
	u64 period, count;
};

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

struct call_node {
	const struct frame *frame; /* NULL for the root */
	struct call_node *parent;
	struct call_node *children, *next; /* a list; the heaviest is first */
	struct call_weight self;	   /* of the chains that end here */
	struct call_weight total;	   /* of those that end here or pass */
	struct branch_tally *branches;	   /* with branch_counts; NULL if none touched it */
};

struct call_tree {
	struct stacks *stacks;
	struct call_node root; /* samples with an empty chain end here */
	GPtrArray *ends;       /* the other nodes at which chains end, the heaviest first */

	/* Private. */
	GHashTable *nodes; /* a set, found by parent and frame: all but each one's newest child */
	struct arena arena;
	struct pile chains; /* those still to be followed */
	struct pile buckets;
	bool counts_branches;
	struct table added; /* the stacks of call_tree_add() -> index in the chains */
};

struct call_tree *call_tree_new(struct stacks *stacks);
void call_tree_free(struct call_tree *tree);
DEFINE_AUTO(struct call_tree, call_tree_free)

/* Adds one sample. The first to reach a node gives it its frame. A NULL @stack adds nothing. */
void call_tree_add(struct call_tree *tree, const struct stack *stack);

/* Instead, adds @times such samples from a @frame of a @hop on: see stack_hops(). */
void call_tree_add_part(struct call_tree *tree, const struct stack *stack, u32 hop, u32 frame,
			u64 times);

/*
 * Makes the nodes, with their children in perf's order. Call it once, after the last
 * call_tree_add(). A node whose total is less than @least_period gets no children, no certain
 * weights and no certain place after the others. It may be missing, if it has two siblings.
 */
void call_tree_grow(struct call_tree *tree, u64 least_period);

/* perf shows a run of frames as one entry for as long as no chain ends or forks. Its last node. */
const struct call_node *call_node_run_end(const struct call_node *node);
