/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the samples of a recording fall: the model behind `perf-c2c profile`. Not thread-safe. */
#pragma once

#include "util/program/callchain/tree.h"
#include "util/views/profile/keys.h"

/* An option that the user may leave to the recording. */
enum choice {
	CHOICE_DEFAULT,
	CHOICE_NO,
	CHOICE_YES,
};

/* All zeros is `perf report` without options, except that it gathers no call chains. */
struct profile_options {
	const char *sort;     /* NULL for the view's own keys; a leading '+' adds to those */
	enum choice group;    /* YES makes one group of all events, if none was recorded */
	enum choice branches; /* a row is a branch, not a sample */
	bool hierarchy, total_cycles, branch_history;
	bool children; /* callers get rows too */
	double percent_limit;
	const struct callchain_options *callchain; /* or NULL */
};

enum profile_view {
	PROFILE_SAMPLES,
	PROFILE_BRANCHES, /* each has a period of 1 */
	PROFILE_BLOCKS,
};

struct kind_counts {
	u64 of[NR_BRANCH_KINDS];
};

struct profile_weight {
	u64 period, count;
	u64 children; /* the period of the samples that have the row in their chain */
};

struct profile_row {
	const struct profile_table *table;
	struct profile_row *parent; /* NULL at the top */
	GPtrArray *rows;	    /* the next level, ordered as a table's; NULL at the last */
	unsigned int level;
	struct profile_spot spot; /* of its earliest sample */
	bool is_shown;		  /* it reaches the limit; as in perf, the first member decides */

	/* With --branch-history: over both ends of all branches in its chains. */
	struct history_sums {
		u64 count, predicted, aborted, cycles;
	} history;

	/* Private. */
	struct row_chains *chains; /* of the first member; NULL if it has none */
	u64 chain_period;	   /* of those together */
	guint hash, longest_chain;

	struct profile_weight weights[]; /* by member */
};

/* The code from a branch's target to the next branch. Overlapping blocks count as the longest. */
struct profile_block {
	const struct code *end;
	u64 start; /* an offset; that of the function if the block was never seen to start */
	u64 cycles, count;
	char *start_source, *end_source;
};

struct profile_member {
	const struct event *event;
	u64 nr_samples, period;
};

/* An event or a group. Events without samples are left out. */
struct profile_table {
	const struct profile *profile;
	char *title;
	bool is_group;
	bool has_several_events; /* it is a group, or its event leads one */
	unsigned int nr_members;
	struct profile_member *members;
	GPtrArray *rows; /* struct profile_row *, those shown first, then by falling weight */

	/* PROFILE_BLOCKS. Only blocks that reach the limit are there, the costliest first. */
	GArray *blocks;	    /* struct profile_block */
	u64 cycles;	    /* of all blocks, named or not */
	u64 average_cycles; /* what a block's average is a share of */
};

struct profile {
	struct session *session;
	enum profile_view view;
	struct sort_order order;
	bool hierarchy, children, shows_chains;
	double percent_limit;
	GPtrArray *tables;	  /* struct profile_table * */
	struct kind_counts kinds; /* of the branches of all events */

	/* Private. */
	struct stacks *stacks;
	GStringChunk *names;
	struct chain_sums *chains; /* what the rows have of them; or NULL */
};

/* Scans the recording. @session must outlive the result. */
struct profile *profile_new(struct session *session, const struct profile_options *options,
			    GError **error);
void profile_free(struct profile *profile);
DEFINE_AUTO(struct profile, profile_free)

static inline void kind_counts_add(struct kind_counts *counts, u64 kinds, u64 times)
{
	for (; kinds; kinds &= kinds - 1)
		counts->of[__builtin_ctzll(kinds)] += times;
}

/* The share of the typed branches that are of @kind, in percent. */
double kind_percent(const struct kind_counts *counts, enum branch_kind kind);

/* The samples and the period of all members together; its event is NULL. */
struct profile_member profile_table_sum(const struct profile_table *table);

/* How many of the @rows of a table or a row are shown. */
guint profile_count_shown(const GPtrArray *rows);

/*
 * The call tree of the first member's samples in @row; NULL if there is none to show. See
 * call_tree_grow() for @least_period. In a profile with `children` all frames have their names, and
 * so several threads may call it.
 */
struct call_tree *profile_row_chains(const struct profile_row *row, u64 least_period);

static inline u64 profile_block_average(const struct profile_block *block)
{
	return block->cycles / block->count;
}

/* perf's mean, which counts each branch at both its ends. */
static inline u64 profile_history_cycles(const struct history_sums *history)
{
	return history->count ? history->cycles / history->count : 0;
}
