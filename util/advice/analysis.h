/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one analysis of a recording, which every front end asks: so a line has one verdict wherever
 * it is shown. It is lazy, as naming data is costly. Not thread-safe.
 */
#pragma once

#include "util/advice/findings.h"
#include "util/evidence/contention/contention.h"
#include "util/program/symbols/debug-info.h"

/* What takes time to add to findings. */
enum {
	WITH_PATCHES = 1, /* reads the source */
	WITH_CHAINS = 2,
	WITH_WAITS = 4, /* who waited for whom, and when: pairs, threads, nodes and the timeline */
	WITH_PLANS = 8, /* beside WITH_PATCHES: all edits that are worth a trial */
};

/* Takes @contention, whose lines are by memory. */
struct analysis *analysis_new(struct contention *contention);
/* The same for what it gathers from @session, with the recording's call chains. */
struct analysis *analysis_of_session(struct session *session, bool double_lines, GError **error);
void analysis_free(struct analysis *analysis);
DEFINE_AUTO(struct analysis, analysis_free)

const struct contention *analysis_contention(const struct analysis *analysis);

/*
 * The top @limit (1 or more) findings, with a copy of the session's notes. They are the caller's,
 * and may outlive @analysis.
 */
struct findings *analysis_findings(struct analysis *analysis, size_t limit, unsigned int extras);

/* All of that for one recording. @notes are for where it fails. */
struct findings *analysis_of_file(const struct session_options *options, bool double_lines,
				  unsigned int extras, struct notes *notes, GError **error);

/*
 * For the line @id of @view, a regrouping of the analysed lines: its own fields and
 * counts, with the verdict of the finding that it belongs to. It lasts as long as @analysis.
 */
const struct finding *analysis_line(struct analysis *analysis, const struct contention *view,
				    size_t id);

/* What those belong to. It lists none, and knows only the evidence and the size of a line. */
const struct findings *analysis_terms(const struct analysis *analysis);

/* The innermost line at @code that is not a library's. Its path is NULL if unknown. */
struct source_line analysis_user_line(struct analysis *analysis, const struct code *code);

/*
 * If @access is in a lock's own code and its chain tells: where the call of that returns to. Else
 * NULL.
 */
const struct code *analysis_lock_taker(struct analysis *analysis, const struct access *access);
