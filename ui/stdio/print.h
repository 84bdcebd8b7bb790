/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of each command. Where perf has the same tables, scripts parse them: it is perf's. */
#pragma once

#include <stdio.h>

#include "ui/c2c-columns.h"
#include "ui/function-columns.h"
#include "ui/profile-columns.h"
#include "util/advice/findings.h"
#include "util/record/fix/search.h"
#include "util/views/c2c/hists.h"
#include "util/views/diff/diff.h"

/* The three summary tables of `report`. */
void c2c_print_summary(FILE *out, const struct c2c_hists *hists);

/* The cacheline table, and every line's details. */
void c2c_print_lines(FILE *out, const struct c2c_view *view);

/*
 * Prints the title and every level of @functions, which is view->functions. Unless @full_symbols,
 * long names are cut. The caller shows functions->note.
 */
void function_table_print(FILE *out, struct c2c_functions *functions,
			  const struct function_view *view, bool full_symbols);

/* The sorted @tree, for below a row that shows the period @own, of its table's @whole. */
void callchain_append_tree(GString *text, const struct call_tree *tree, u64 own, u64 whole);

/*
 * Prints the chains of a Pareto row, after the row's newline. @whole is call_period_of_line(),
 * taken once a line. As in `perf c2c report`, the threshold hides nothing here.
 */
void callchain_print_row(FILE *out, struct stacks *stacks, const struct c2c_row *row, u64 whole);

/* Two runs compared. Unless @all, a table shows only the first few rows without a clear change. */
void diff_print(FILE *out, const struct diff *diff, bool all);

/* The times and speed-ups of @trial, and how they were measured. */
void trial_print_table(FILE *out, const struct trial *trial);

/* That, then the change in contention unless @diff is NULL, and the outcome. */
void trial_print(FILE *out, const struct trial *trial, const struct diff *diff, bool all);

/* A commit message and the diff. @remedy has a step. */
void remedy_print(FILE *out, const struct remedy *remedy, const struct bench_setup *setup,
		  bool colour);

/* Each finding fits a screen of 80 by 24, unless @whole asks that nothing be cut for that. */
void explain_print(FILE *out, const struct findings *findings, bool whole, bool colour);

/* One finding, as tall as it needs to be. Only its code may be wider than @width (43 or more). */
void explain_print_finding(FILE *out, const struct findings *findings,
			   const struct finding *finding, size_t width);

struct profile_text_options {
	struct profile_figures figures;
	bool quiet;	/* no headings */
	bool empty_ipc; /* a flat table ends in the column of dashes that perf adds to "symbol" */
};

/* As `perf report --stdio` does. */
void profile_print(FILE *out, const struct profile *profile,
		   const struct profile_text_options *options);
