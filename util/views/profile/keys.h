/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sort keys of a profile: what tells its rows apart, and orders those of equal weight. */
#pragma once

#include "util/program/session.h"

/* A name may be cut short; it then means the first one here that fits, as in perf. */
enum sort_key {
	SORT_PID, /* as in perf, a thread */
	SORT_TID,
	SORT_TGID,
	SORT_COMM,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_CPU,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_DSO_FROM,
	SORT_DSO_TO,
	SORT_SYMBOL_FROM,
	SORT_SYMBOL_TO,
	SORT_MISPREDICT,
	SORT_IN_TX,
	SORT_ABORT,
	SORT_CYCLES,
	SORT_SRCLINE_FROM,
	SORT_SRCLINE_TO,
	/* These sum up a row's branch history, and tell no rows apart. */
	SORT_HISTORY_PREDICTED,
	SORT_HISTORY_ABORT,
	SORT_HISTORY_CYCLES,
	NR_SORT_KEYS
};

/* What a key reads. */
enum sort_input {
	READS_COMM = 1 << 0,
	READS_PROCESS = 1 << 1,
	READS_THREAD = 1 << 2,
	READS_CPU = 1 << 3,
	READS_CODE = 1 << 4,
	READS_BRANCH = 1 << 5,
	READS_SOURCE = 1 << 6, /* of a branch, in place of its target */
	READS_FLAGS = 1 << 7,
	READS_HISTORY = 1 << 8,
	READS_LINE = 1 << 9, /* it tells the codes of one function apart */
};

/* Where a sample, a frame of its chain or one of its branches fell. */
struct profile_spot {
	const char *comm;			/* the thread's name at that time */
	const char *thread_name, *process_name; /* their last names */
	s32 pid, tid;
	u32 cpu;
	const struct code *code; /* of a branch, its target */
	const char *inlined;	 /* the function of a frame that was inlined at code; or NULL */
	const struct code *from; /* NULL unless it is a branch */
	struct branch branch;
};

struct sort_order {
	unsigned int nr_keys, nr_levels;
	enum sort_key keys[NR_SORT_KEYS];
	unsigned int levels[NR_SORT_KEYS]; /* of each key, rising from 0 */
	unsigned int inputs;		   /* enum sort_input, of all keys together */
};

/* Parses "comm,{dso,symbol}". In a @hierarchy each key is a level, or each set in braces. */
bool sort_order_parse(struct sort_order *order, const char *text, bool hierarchy, GError **error);

const char *sort_key_name(enum sort_key key);

/* The one of @spot's two addresses that @key looks at. */
const struct code *sort_key_code(enum sort_key key, const struct profile_spot *spot);

/* The base name of @code's source file; NULL if unknown. */
const char *code_source_file(const struct code *code);

/* By the keys of @level. Spots that compare as 0 are one row. */
guint spot_hash(const struct sort_order *order, unsigned int level,
		const struct profile_spot *spot);
int spot_compare(const struct sort_order *order, unsigned int level, const struct profile_spot *a,
		 const struct profile_spot *b);
