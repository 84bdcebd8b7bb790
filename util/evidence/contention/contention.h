/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The contended cache lines of a recording, each with its accesses in time order: the one model
 * behind perf's tables and the findings. It does not change once it is built.
 */
#pragma once

#include "util/evidence/source.h"

struct contended_line {
	struct table_key key;	       /* which memory it is, by the rules that gathered it */
	u64 address;		       /* as its first access saw it */
	const struct access *accesses; /* in time order; at least one */
	size_t nr_accesses;
};

struct contention {
	struct session *session;
	struct stacks *stacks; /* holds the accesses' call chains; or NULL */
	enum evidence evidence;
	u32 line_size;

	/* These count the leading evidence alone. */
	struct access_totals totals; /* of the whole recording */
	struct access_counts shared; /* of all contended lines, kept or not */
	u64 nr_shared;
	struct coverage coverage;

	/* In no particular order. A line's index is its id. */
	const struct contended_line *lines;
	size_t nr_lines;

	const struct access *accesses; /* those of all lines, one line after the other */
};

/*
 * Every contended line, one for each piece of memory however it was mapped, with the accesses of
 * all kinds of evidence. @double_lines takes two adjacent cache lines for one.
 */
struct contention *contention_new(struct access_source *source, bool double_lines, GError **error);
void contention_free(struct contention *contention);
DEFINE_AUTO(struct contention, contention_free)

typedef u64 code_placer(void *context, const struct access *access);

/* A copy with the same ids, in which each access has the `ip` that @place gives. */
struct contention *contention_recode(const struct contention *contention, code_placer *place,
				     void *context);

/* The key that contention_new() gives the line of @access. */
struct table_key contention_key(const struct contention *contention, const struct access *access);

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
