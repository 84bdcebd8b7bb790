/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds, tests, records and times copies of the project, and so judges an edit. */
#pragma once

#include "util/advice/findings.h"
#include "util/record/fix/scratch.h"
#include "util/record/trial/score.h"

/* Seconds for all runs of the program, or the time of so many if that is longer. */
#define DEFAULT_SEARCH_BUDGET 90
#define DEFAULT_SEARCH_RUNS 40

struct bench_setup {
	const char *build, *test; /* shell commands; the second may be NULL */
	const char *const *program;
	const GPtrArray *ignored;   /* GRegex *: lines of its output that may change */
	struct trial_options trial; /* its budget is for all runs together */
	bool double_lines;

	struct runner *runner;
	struct scratch *scratch;
	struct scorer *scorer;
	void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
	void (*show_trial)(const struct trial *trial);
	void (*show_evidence)(const struct runner *runner);
};

enum edit_effect {
	EDIT_GAINS,
	EDIT_IS_HARMLESS, /* but no gain was proved */
	EDIT_BREAKS,	  /* the build, the tests or the program */
	EDIT_UNJUDGED,	  /* something else failed */
};

/* Builds and tests @original, which is on the stage, and learns its program's status and output. */
struct bench *bench_new(const struct bench_setup *setup, struct copy *original, GError **error);
void bench_free(struct bench *bench);
DEFINE_AUTO(struct bench, bench_free)

/* Records the program of @copy, and gives the findings with their plans. */
struct findings *bench_explain(struct bench *bench, struct copy *copy, GError **error);

/* Builds and tests @edited, and tries it against @known. Sets @error unless it gains. */
enum edit_effect bench_judge(struct bench *bench, struct copy *known, struct copy *edited,
			     struct trial *trial, GError **error);

/* Whether what is left of the budget could prove one more gain. */
bool bench_has_time(const struct bench *bench);
