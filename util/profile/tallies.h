/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The scan behind a profile. Each worker adds up the samples that the sort keys cannot tell apart,
 * by raw address, so that names are looked up once a sum. Private to util/profile.
 */
#pragma once

#include "util/profile/profile.h"

struct address {
	u64 ip;
	u8 mode;
};

/* Samples, branches or runs of a block. All but the sums is of the earliest. */
struct tally {
	u64 period, count; /* a block's period is its cycles */
	u64 time, position;
	const struct event *event;
	u64 task; /* tallies with the same agree in the keys of thread and CPU */
	s32 pid, tid;
	u32 cpu;
	bool is_block;
	struct address at;   /* the sampled address, a branch's target or a block's end */
	struct address from; /* a branch's source or a block's start, which may be 0 */
	struct branch branch;
	const struct stack *stack; /* or NULL */
};

struct tallies {
	GPtrArray *list;    /* struct tally *, the earliest first */
	u64 *nr_samples;    /* by event */
	GPtrArray *arrays;  /* they hold the tallies */
	bool skipped_trace; /* the recording has a hardware trace too */
};

/* Scans @profile's recording, and counts profile->exact_kinds on the way. */
struct tallies *tallies_collect(struct profile *profile, GError **error);
void tallies_free(struct tallies *tallies);
DEFINE_AUTO(struct tallies, tallies_free)

const struct code *tally_code(struct session *session, const struct tally *tally,
			      struct address address);
