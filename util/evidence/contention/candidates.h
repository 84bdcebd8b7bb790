/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first scan of gathering: the lines that are contended, or that the rules may keep anyway. */
#pragma once

#include "util/evidence/contention/placer.h"

#define NOT_KEPT UINT32_MAX

struct candidate {
	u64 nr_counted;
	u32 line;	  /* index in the contention's lines, or NOT_KEPT */
	u32 nr_contended; /* accesses */
};

struct candidates {
	struct table keys;
	GArray *all; /* struct candidate, by index in keys */
	u64 nr_counted;

	u64 *filter; /* a bit for the hash of each of the keys */
	unsigned int filter_bits;

	struct nominator *nominators; /* private: by worker, during the scan */
};

/*
 * These steps fill @candidates, but for their `line`: start, nominate each batch of a scan, and
 * finish. @placers are by worker.
 */
void candidates_start(struct candidates *candidates, struct placer *placers);
void candidates_nominate(struct candidates *candidates, const struct access_batch *batch);
void candidates_finish(struct candidates *candidates);
/* It leaves them zeroed, and does nothing to such. */
void candidates_clear(struct candidates *candidates);

/*
 * Of the @count @keys, at most ACCESS_BATCH, sets @places to those that are candidates, and
 * @indexes to theirs. Returns how many.
 */
size_t candidates_find(const struct candidates *candidates, const struct table_key *keys,
		       size_t count, u32 *places, u32 *indexes);

static inline struct candidate *candidate_at(const struct candidates *candidates, u32 index)
{
	return &g_array_index(candidates->all, struct candidate, index);
}
