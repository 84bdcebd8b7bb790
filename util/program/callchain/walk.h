/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a sample's chain together from frame pointers, the LBR, branches and its unwound stack. */
#pragma once

#include "util/base/memory.h"
#include "util/program/callchain/hop.h"
#include "util/program/callchain/options.h"

/* ---- deferred.c: the user parts of chains that the kernel recorded later ---- */

/* PERF_CONTEXT_USER_DEFERRED: in a sample, a cookie follows it. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

bool deferred_chains_present(const struct recording *recording);

/* Scans @session for them. */
struct deferred_chains *deferred_chains_read(struct session *session, GError **error);
void deferred_chains_free(struct deferred_chains *chains);

/* The u64 addresses that stand for @cookie in thread @tid; NULL if they were not recorded. */
const struct cursor *deferred_chains_find(const struct deferred_chains *chains, s32 tid,
					  u64 cookie);

/* ---- stitch.c: calls that have dropped out of the LBR ---- */

/* A list, from the newest. */
struct lost_call {
	u64 from;
	const struct lost_call *older;
};

/* Whether @recording can be stitched; if not, a note says why. */
bool stitches_possible(const struct recording *recording, struct notes *notes);

/* Scans @session, and follows each thread through all its samples. */
struct stitches *stitches_read(struct session *session, GError **error);
void stitches_free(struct stitches *stitches);

/* What continues the LBR of @sample, or NULL. */
const struct lost_call *stitches_find(const struct stitches *stitches, const struct sample *sample);

/* ---- unwind.c: the user stacks that `--call-graph dwarf` records ---- */

/* NULL for another architecture. */
struct unwinder *unwinder_new(struct session *session);
void unwinder_free(struct unwinder *unwinder);

/*
 * Fills @hops, the innermost first, and returns how many there are. A caller's address is inside
 * its call instruction. As in perf, it stops before code whose file is missing. Workers may call
 * this and the next side by side.
 */
size_t unwind_stack(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		    struct hop hops[MAX_CHAIN_DEPTH]);

/*
 * On arm64, frame pointers miss the caller of a function that has not saved its link register.
 * True if the function at @leaf is one, and @sample has that register.
 */
bool unwind_leaf(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		 u64 leaf, struct hop *caller);

/* ---- history.c: branch stacks ---- */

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

/* ---- walk.c: all of those together ---- */

/* What all workers read. */
struct chain_sources {
	struct session *session;
	struct callchain_options options;
	struct unwinder *unwinder; /* these three may be NULL */
	struct stitches *stitches;
	struct deferred_chains *deferred;
};

/* One worker's room for the chain that it is at. */
struct walk {
	const struct chain_sources *sources;
	unsigned int worker;
	struct pile hops; /* struct hop, in the options' order */

	/* From hops[first_branch] on, each of these has two hops: its target, then its source. */
	struct history_branch branches[MAX_BRANCHES];
	size_t nr_branches, first_branch;

	const struct sample *sample;
	struct map_cache maps;
	struct pile recorded; /* u64: the addresses and context marks of the sample's chain */
};

struct walk *walk_new(const struct chain_sources *sources, unsigned int worker);
void walk_free(struct walk *walk);

/* Sets the hops and the branches to those of @sample. */
void walk_sample(struct walk *walk, const struct sample *sample);
