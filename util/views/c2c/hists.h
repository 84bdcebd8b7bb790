/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's cacheline histograms: contended lines in perf's order, with their accesses in rows. */
#pragma once

#include "util/evidence/contention/contention.h"
#include "util/program/callchain/tree.h"
#include "util/views/c2c/options.h"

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

/* Where the physical addresses of a line or a row were. */
struct c2c_placement {
	const char *nodes; /* node ids as a list such as "0-1", or "N/A" */
	u64 nr_changes;	   /* perf's "PA cnt": how often the address changed, in time order */
};

/* Only lines and rows with many accesses keep theirs. The others are added up when asked. */
struct c2c_sums {
	struct access_counts counts;
	struct c2c_latency latency[NR_LATENCY_CLASSES];
};

struct c2c_row {
	const struct c2c_line *line;
	const struct access *first; /* it speaks for the row: pid, tid and code address */
	const struct code *code;    /* of first */
	struct c2c_placement placement;
	const u32 *members; /* its accesses, as rising indexes in line->accesses */
	u32 nr_members;
	u16 offset;
	u16 nr_cpus;
	const struct c2c_sums *sums; /* private */
};

/* A row that perf does not show. It still counts for the columns' widths. */
struct c2c_hidden_row {
	const struct access *first;
	const struct code *code;
};

struct c2c_line {
	u32 index; /* its place in the histograms */
	u32 id;	   /* of the contended line that it shows, whose next three members it copies */
	u64 address;
	const struct access *accesses;
	size_t nr_accesses;

	struct c2c_placement placement;
	struct c2c_row *rows; /* those that perf shows, in its order */
	struct c2c_hidden_row *hidden_rows;
	u32 nr_rows, nr_hidden_rows;
	const struct c2c_sums *sums; /* private */
};

/* As access_counts_sum(), over the accesses of a line or a row. */
u64 c2c_line_count(const struct c2c_line *line, u32 set);
u64 c2c_row_count(const struct c2c_row *row, u32 set);

struct c2c_latency c2c_row_latency(const struct c2c_row *row, enum latency_class kind);

struct c2c_sums c2c_line_sums(const struct c2c_line *line); /* without latencies */
struct c2c_sums c2c_row_sums(const struct c2c_row *row);

/* Both are sorted, and the caller's to free. @stacks is hists->stacks, and not NULL. */
struct call_tree *call_tree_of_row(struct stacks *stacks, const struct c2c_row *row);
struct call_tree *call_tree_of_line(struct stacks *stacks, const struct c2c_line *line);

/* What the shares in the chains of @line and its rows are shares of. It visits every access. */
u64 call_period_of_line(const struct c2c_line *line);

struct c2c_hists {
	const struct contention *contention;
	const struct evidence_kind *evidence;
	const struct topology *topology;
	struct stacks *stacks; /* holds the accesses' call chains; or NULL */
	enum c2c_display display;
	u32 displayed; /* the display's counters */
	struct c2c_coalesce coalesce;
	bool double_lines;
	unsigned int nr_workers; /* that may be put to work on it */

	struct c2c_line *lines; /* the most contended first */
	size_t nr_lines;
	size_t longest_nodes; /* of any placement's list, hidden rows' included */

	/* Private. */
	struct contention *gathered;
	struct c2c_rows *rows;
};

/*
 * Gathers lines by perf's key: kernel and user code have lines apart, and private pages of a file
 * are shared. Notes say if the run is in doubt, and why no line was kept. For the other arguments,
 * see contention_regrouped().
 */
struct c2c_hists *c2c_hists_collect(struct session *session, struct stacks *stacks,
				    const struct c2c_options *options, struct contention **memory,
				    GError **error);

/* A view of @contention, which must outlive it, with the default display and rows by code. */
struct c2c_hists *c2c_hists_new(const struct contention *contention);

/* A copy of @hists, which must outlive it, in which each access is made by the code at @place(). */
struct c2c_hists *c2c_hists_recode(const struct c2c_hists *hists, code_placer *place,
				   void *context);

void c2c_hists_free(struct c2c_hists *hists);
DEFINE_AUTO(struct c2c_hists, c2c_hists_free)

/* For a loop over the lines, now at @index: their accesses lie in another order. */
static inline void c2c_hists_prefetch(const struct c2c_hists *hists, size_t index)
{
	const size_t distance = 8;
	const struct c2c_line *ahead = &hists->lines[MIN(index + distance, hists->nr_lines - 1)];

	accesses_prefetch(ahead->accesses, ahead->nr_accesses);
}

/* Why there is no line, and what to do. */
const char *c2c_hists_why_empty(const struct c2c_hists *hists);

/* What the tables say of an access that speaks for no row. */
const struct code *c2c_hists_code(const struct c2c_hists *hists, const struct access *access);
/* The last name of thread @tid as of @time, which is the one that perf shows; or NULL. */
const char *c2c_hists_thread_name(const struct c2c_hists *hists, s32 tid, u64 time);

/* The names (const char *) of the recording's events, as perf lists them. */
GPtrArray *c2c_hists_event_names(const struct c2c_hists *hists);

/* Private. Gives every line of @hists its counts, its placement and its rows. */
void c2c_rows_build(struct c2c_hists *hists);
void c2c_rows_free(struct c2c_hists *hists);
