/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sums behind a profile. Each worker adds up the samples that the sort keys cannot tell apart,
 * by raw address, so that names are looked up once a sum. Private to util/views/profile.
 */
#pragma once

#include "util/base/memory.h"
#include "util/base/table.h"
#include "util/views/profile/profile.h"

#define TALLY_BATCH 64

/* A struct branch without its ends. */
struct branch_traits {
	u8 type : 4, new_type : 4;
	bool mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1;
	u16 cycles;
};

/* Samples, branches or runs of a block. All but the sums is of the earliest. */
struct tally {
	u64 period, count; /* a block's period is its cycles */
	u64 time, position;
	u64 at; /* the sampled address, a branch's target or a block's end */
	union {
		u64 from; /* a branch's source or a block's start, which may be 0 */
		const struct stack *stack; /* of a sample; or NULL */
	};
	u32 task; /* tallies with the same agree in the keys of thread and CPU */
	s32 pid, tid;
	u32 cpu;
	u16 event; /* its index */
	u8 at_mode : 3, from_mode : 3;
	bool is_block : 1;
	union {
		struct branch_traits branch;
		u32 context; /* with a stack: the same for those of one worker in one map, task and
				event */
	};
};

/* Adds up the tallies of one worker. It starts zeroed. */
struct tallier {
	bool has_stacks;     /* then the upper half of each key's `b` is a stack_number() */
	struct pile tallies; /* struct tally */
	struct table keys;
	struct pile tally_of_key; /* u32, by the index in keys */
	struct pile firsts;	  /* struct first_tally, by stack_number() */

	/* Those that are not added yet. */
	struct tally batch[TALLY_BATCH];
	struct table_key batch_keys[TALLY_BATCH];
	size_t nr_batched;
};

void tallier_flush(struct tallier *tallier);
/* Returns the sums, and frees the rest. */
struct pile tallier_finish(struct tallier *tallier);

/* Room for a tally, which will be added to the others with @key. */
static inline struct tally *tallier_add(struct tallier *tallier, struct table_key key)
{
	if (tallier->nr_batched == TALLY_BATCH)
		tallier_flush(tallier);
	tallier->batch_keys[tallier->nr_batched] = key;
	return &tallier->batch[tallier->nr_batched++];
}

struct tallies {
	GPtrArray *list;    /* struct tally *, the earliest first; see tallies_list_by_time() */
	u64 *nr_samples;    /* by event */
	GArray *piles;	    /* a struct pile of them from each worker */
	bool skipped_trace; /* the recording has a hardware trace too */
};

struct tallies *tallies_new(unsigned int nr_events);
/* Fills @list with the tallies of @piles, the earliest first. */
void tallies_list_by_time(GPtrArray *list, const struct pile *piles, guint nr_piles);

static inline int tally_compare_times(const struct tally *a, const struct tally *b)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->position, b->position);
}

/* Scans @profile's recording, and counts profile->kinds on the way. */
struct tallies *tallies_collect(struct profile *profile, GError **error);
void tallies_free(struct tallies *tallies);
DEFINE_AUTO(struct tallies, tallies_free)

static inline const struct code *tally_code(struct session *session, const struct tally *tally)
{
	return session_code(session, tally->at_mode, tally->pid, tally->time, tally->at);
}

/* These two are not for samples. */
const struct code *tally_source_code(struct session *session, const struct tally *tally);
struct branch tally_branch(const struct tally *tally);
