/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which findings of different runs are about the same data. Only names count, never addresses. */
#pragma once

#include "util/views/diff/rates.h"

/* Mostly one finding on each side, or on one. A new layout can also split or join findings. */
struct finding_match {
	GPtrArray *findings[NR_SIDES]; /* const struct finding *, in the order of their runs */
	u64 *contended;		       /* their samples in each run, those of BEFORE first */
};

/* An array of struct finding_match, in which each finding of @sides stands once. */
GArray *findings_match(const struct series sides[NR_SIDES]);

/*
 * Whether @side of @match has false sharing that on the other side has been padded away, so that
 * only true sharing is left.
 */
bool match_is_padded_away(const struct finding_match *match, enum side side);

/* What identifies @pair in any build. */
char *pair_identity(const struct finding_pair *pair);
