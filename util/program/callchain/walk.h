/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a sample's chain together from frame pointers, the LBR, branches and its unwound stack. */
#pragma once

#include "util/program/callchain/history.h"
#include "util/program/callchain/hop.h"
#include "util/program/callchain/options.h"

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
	GArray *hops; /* struct hop, in the options' order */

	/* From hops[first_branch] on, each of these has two hops: its target, then its source. */
	struct history_branch branches[MAX_BRANCHES];
	size_t nr_branches, first_branch;

	const struct sample *sample;
	struct map_cache maps;
	GArray *recorded; /* u64: the addresses and context marks of the sample's chain */
};

struct walk *walk_new(const struct chain_sources *sources, unsigned int worker);
void walk_free(struct walk *walk);

/* Sets the hops and the branches to those of @sample. */
void walk_sample(struct walk *walk, const struct sample *sample);
