/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers lines in two scans: the first finds the contended ones, and the second adds up the totals
 * and keeps only what fell on those lines.
 */
#pragma once

#include "util/evidence/contention/contention.h"

/* Within @extent, the key of an address is @origin with the address added to its `a`. */
struct key_extent {
	struct map_extent extent;
	struct table_key origin;
};

struct gather_rules {
	/* Tells which accesses are on one line. Called on several threads. */
	struct key_extent (*find_keys)(const struct machine *machine, u8 mode, s32 pid, u64 time,
				       u64 address);
	bool double_lines;
	bool with_support; /* the lines get the accesses of supporting evidence too */

	/* Which lines are kept: all that were sampled, or contended ones... */
	bool keep_all;
	/* ...that have at least this share of the accesses with one of these counters. */
	double min_share;
	u32 counted;
};

struct contention *contention_gather(struct access_source *source, const struct gather_rules *rules,
				     GError **error);
