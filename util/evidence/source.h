/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording's memory accesses, whichever ways they were sampled. The best kind of evidence in it
 * leads: it says what is contended, and fills perf's tables. Other kinds support it: they show
 * more of who used which bytes.
 */
#pragma once

#include "util/evidence/counts.h"
#include "util/evidence/coverage.h"

struct access_source {
	struct session *session;
	struct stacks *stacks;	/* where call chains go, or NULL */
	enum evidence evidence; /* the kind that leads */
	bool is_used_once;	/* its owner gathers from it just once */
	GArray *readers;	/* private */
};

/* @session, and @stacks unless that is NULL, must outlive the result. */
struct access_source *access_source_new(struct session *session, struct stacks *stacks,
					GError **error);
void access_source_free(struct access_source *source);
DEFINE_AUTO(struct access_source, access_source_free)

enum access_filter {
	EVERY_ACCESS,
	EVERY_ACCESS_ONCE,  /* no scan follows, so what the source holds may go */
	CONTENDED_ACCESSES, /* and maybe others */
};

/*
 * Shows @visit the accesses of the leading evidence. As with session_scan(), the first scan may
 * have no machine yet.
 */
bool access_source_scan(struct access_source *source, enum access_filter filter,
			access_visitor *visit, void *context, GError **error);

/*
 * The same for the supporting evidence, after the scan above. None of these accesses is contended.
 * A kind that cannot be read gets a note, and is done without.
 */
void access_source_scan_support(struct access_source *source, access_visitor *visit, void *context);

/* Sums over a scan of every leading access. */
struct access_totals {
	struct access_counts counts;
	u64 load_period; /* the periods of all load samples together; 0 if they have none */
	u64 first_time, last_time;
};

/* Fills @coverage, which is later to be cleared. */
void access_source_assess(const struct access_source *source, const struct access_totals *totals,
			  struct coverage *coverage);
