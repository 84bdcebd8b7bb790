/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's cacheline histograms: each line's accesses, coalesced into rows. */
#pragma once

#include "util/c2c/coalesce.h"
#include "util/c2c/lines.h"
#include "util/code.h"

/* A load's latency counts in the first of these that fits it. */
enum latency_class {
	LATENCY_REMOTE_HITM,
	LATENCY_LOCAL_HITM,
	LATENCY_REMOTE_PEER,
	LATENCY_LOCAL_PEER,
	LATENCY_OTHER_LOAD,
	NR_LATENCY_CLASSES
};

struct c2c_latency {
	double mean; /* a running mean in time order, so that it rounds as perf's does */
	u64 count;
};

struct c2c_row {
	const struct c2c_line *line;
	const struct access *first; /* it speaks for the row: pid, tid and code address */
	const struct code *code;    /* of first */
	u32 offset;
	u32 nr_cpus;
	struct c2c_counts counts;
	struct c2c_latency latency[NR_LATENCY_CLASSES];
	u64 weight; /* of all its accesses */
	struct c2c_placement placement;
	const u32 *members; /* its accesses, as rising indexes in line->accesses */
	u32 nr_members;
};

struct c2c_hists {
	struct c2c_lines *lines;
	struct c2c_coalesce coalesce;
	size_t longest_nodes;		   /* of any placement's list, hidden rows' included */
	struct c2c_hists_storage *storage; /* private */
};

/* Gives every line of @lines its rows. Takes @lines over. */
struct c2c_hists *c2c_hists_new(struct c2c_lines *lines, const struct c2c_coalesce *coalesce);
void c2c_hists_free(struct c2c_hists *hists);
DEFINE_AUTO(struct c2c_hists, c2c_hists_free)
