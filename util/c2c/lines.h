/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cache lines worth looking at, with their accesses, from two scans: the first finds the
 * contended lines, and the second adds up the totals and keeps only what fell on those lines.
 */
#pragma once

#include "util/c2c/counts.h"
#include "util/samples/source.h"

enum c2c_keep {
	KEEP_HOT,	/* perf's default: at least 0.1% of what is displayed */
	KEEP_CONTENDED, /* every line with a HITM, a peer snoop or a conflict */
	KEEP_ALL,	/* --show-all: every line that was sampled */
};

enum c2c_identity {
	/* perf's: kernel and user code have lines apart, and private file pages are shared. */
	IDENTITY_PERF,
	/* One line for one piece of memory, as far as the maps tell. */
	IDENTITY_MEMORY,
};

struct c2c_line_options {
	enum c2c_display display;
	enum c2c_keep keep;
	enum c2c_identity identity;
	bool double_lines;     /* --double-cl */
	struct stacks *stacks; /* where call chains go; NULL for none */
};

/* Where the physical addresses of a line or a row were. */
struct c2c_placement {
	const char *nodes; /* node ids as a list such as "0-1", or "N/A" */
	u64 nr_changes;	   /* perf's "PA cnt": how often the address changed, in time order */
};

struct c2c_line {
	u64 address;	       /* as its first access saw it */
	const struct map *map; /* of its first access, or NULL */
	size_t index;	       /* its place in the lines */
	struct c2c_counts counts;
	struct access *accesses; /* in time order; at least one */
	size_t nr_accesses;

	/* Filled by c2c_hists_new(). */
	struct c2c_placement placement;
	struct c2c_row *rows; /* those that perf shows, in its order */
	size_t nr_rows;
	/* The first access of each other row, as an index: they count for the columns' widths. */
	const u32 *hidden_rows;
	size_t nr_hidden_rows;
};

struct c2c_lines {
	struct session *session;
	struct access_source *source;
	struct c2c_line_options options; /* with the display settled */
	u32 line_size;			 /* doubled by --double-cl */

	struct c2c_counts total;  /* of the whole recording */
	struct c2c_counts shared; /* of all contended lines, kept or not */
	u64 nr_shared;
	u64 load_period; /* the periods of all load samples together; 0 if they have none */
	u64 first_time, last_time; /* of all accesses */

	struct c2c_line *lines; /* in perf's order: the most contended first */
	size_t nr_lines;

	struct access *accesses; /* private: what the lines point into */
};

/* If no line is kept, a note says why. @session must outlive the result. */
struct c2c_lines *c2c_lines_collect(struct session *session, const struct c2c_line_options *options,
				    GError **error);
void c2c_lines_free(struct c2c_lines *lines);
DEFINE_AUTO(struct c2c_lines, c2c_lines_free)

/* Why no line was kept, and what to do. */
const char *c2c_lines_why_none(const struct c2c_lines *lines);

/* The first byte that @access touches, from the start of its line. */
static inline u32 c2c_line_offset(const struct c2c_lines *lines, const struct access *access)
{
	return access->address & (lines->line_size - 1);
}
