/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The contended cache lines of a recording, each with its accesses in time order: the one model
 * behind perf's tables and the findings. It does not change once it is built.
 */
#pragma once

#include "util/evidence/evidence.h"

/* An access that differs from its model only in its time. */
struct repeat {
	u64 time;
	u32 model; /* its index */
} __attribute__((packed, aligned(4)));

/*
 * Without latencies, a busy line has the same few accesses again and again, and may be folded: each
 * is then a repeat of a model, in a fifth of the size. Read either kind with line_access().
 */
struct contended_line {
	struct table_key key;	      /* which memory it is, by the rules that gathered it */
	u64 address;		      /* as its first access saw it */
	const struct access *stored;  /* its accesses; or the models, if it is folded */
	const struct repeat *repeats; /* NULL unless it is folded */
	u32 nr_accesses;	      /* in time order; at least one */
	/* In a regrouping: the id of the memory on which it was first contended, or TABLE_NONE. */
	u32 memory_id;
};

struct contention {
	struct session *session;
	struct stacks *stacks; /* holds the accesses' call chains; or NULL */
	enum evidence evidence;
	u32 line_size;

	struct access_totals totals; /* of the whole recording */
	struct access_counts shared; /* of all contended lines, kept or not; 0 in `memory` below */
	u64 nr_shared;
	struct coverage coverage;

	/* In no particular order. A line's index is its id. */
	const struct contended_line *lines;
	size_t nr_lines;

	/* What the lines point into. Any of them may be NULL. */
	struct folder *folder; /* of those that are folded */
	struct kept *kept;
	struct access *copied;
};

/* Within @extent, the key of an address is @origin with the address added to its `a`. */
struct key_extent {
	struct map_extent extent;
	struct table_key origin;
};

/* A way to group accesses into lines. */
struct line_rules {
	/* Tells which accesses are on one line. Called on several threads. */
	struct key_extent (*find_keys)(const struct machine *machine, u8 mode, s32 pid, u64 time,
				       u64 address);
	bool double_lines; /* two adjacent cache lines are taken for one */

	bool may_fold; /* only if every contended line is kept */

	/* Which lines are kept: all that were sampled, or contended ones... */
	bool keep_all;
	/* ...that have at least this share of the accesses with one of these counters. */
	double min_share;
	u32 counted;
};

/*
 * Every contended line, one for each piece of memory however it was mapped. @session, and @stacks
 * unless that is NULL, must outlive the result.
 */
struct contention *contention_new(struct session *session, struct stacks *stacks, bool double_lines,
				  GError **error);

/*
 * The same accesses, regrouped by @rules. Unless @memory is NULL, the one gathering also sets it to
 * what contention_new() gives; the lines of the result then point into that.
 */
struct contention *contention_regrouped(struct session *session, struct stacks *stacks,
					const struct line_rules *rules, struct contention **memory,
					GError **error);

void contention_free(struct contention *contention);
DEFINE_AUTO(struct contention, contention_free)

typedef u64 code_placer(void *context, const struct access *access);

/* An unfolded copy with the same ids. Each access has the `ip` that @place gives, if any. */
struct contention *contention_recode(const struct contention *contention, code_placer *place,
				     void *context);

/* Inlined, it reads only the members that are used. */
static ALWAYS_INLINE struct access line_access(const struct contended_line *line, size_t index)
{
	const struct repeat *repeat = line->repeats ? &line->repeats[index] : NULL;
	struct access access = line->stored[repeat ? repeat->model : index];

	if (repeat)
		access.time = repeat->time;
	return access;
}

/* The same in place, for where its time does not matter: that may be 0. */
static inline const struct access *line_access_untimed(const struct contended_line *line,
						       size_t index)
{
	if (line->repeats)
		return &line->stored[line->repeats[index].model];
	prefetch(&line->stored[index + 32]);
	return &line->stored[index];
}

/* line_access() in a loop over so many that they come from memory. */
static ALWAYS_INLINE struct access line_access_in_turn(const struct contended_line *line,
						       size_t index)
{
	if (!line->repeats)
		prefetch(&line->stored[index + 32]);
	return line_access(line, index);
}

static inline size_t contention_line_id(const struct contention *contention,
					const struct contended_line *line)
{
	return (size_t)(line - contention->lines);
}

/* The first byte that @access touches, from the start of its line. */
static inline u32 contention_offset(const struct contention *contention,
				    const struct access *access)
{
	return access->address & (contention->line_size - 1);
}
