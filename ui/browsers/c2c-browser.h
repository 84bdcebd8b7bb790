/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The views of a report, between which c2c-browser.c leads the user. The cacheline view and the
 * details share the state below; the function view gets only its arguments, in c2c.h.
 */
#pragma once

#include "c2c.h"
#include "ui/browsers/c2c-filter.h"
#include "util/advice/analysis.h"
#include "util/views/annotate/annotation.h"

#define MIN_PICTURE_WIDTH 43

struct c2c_browser {
	const struct c2c_hists *hists;
	struct c2c_view view; /* as the user's keys have changed it */
	struct annotate_options annotate;
	struct c2c_filter *filter;
	struct analysis *analysis;
	struct notes *notes;
	struct profile_link *profile;
	bool full_symbols, hide_picture, has_waits;
	GHashTable *details; /* struct c2c_line * -> the struct c2c_details_view * that showed it */
};

/* c2c-browser.c */

/* Shows the details of @line, as they were left. @context is a struct c2c_browser. */
struct c2c_jump c2c_browse_line(void *context, const struct c2c_line *line);

/* Adds the call chains of @row, or of all @line if that is NULL, under @parent. */
void c2c_add_chains(const struct c2c_browser *browser, struct hist_node *parent,
		    const struct c2c_line *line, const struct c2c_row *row);

/* The row of a table that holds the selected row, which may be in a call chain; or NULL. */
const void *c2c_selected_row(struct hist_browser *table);

/* Shows what `explain` says of @finding, which belongs to @findings. */
void c2c_explain(const struct findings *findings, const struct finding *finding, const char *name);

/* c2c-cacheline.c: as c2c_function_view_*(). */

struct c2c_cacheline_view *c2c_cacheline_view_new(struct c2c_browser *browser);
void c2c_cacheline_view_free(struct c2c_cacheline_view *view);
struct c2c_jump c2c_cacheline_view_run(struct c2c_cacheline_view *view, struct c2c_jump arrival);

/* c2c-details.c: the same, with a view for each line. */

struct c2c_details_view *c2c_details_view_new(struct c2c_browser *browser,
					      const struct c2c_line *line);
void c2c_details_view_free(struct c2c_details_view *view);
struct c2c_jump c2c_details_view_run(struct c2c_details_view *view);

/* c2c-waits.c: the same. */

struct c2c_wait_view *c2c_wait_view_new(struct c2c_browser *browser);
void c2c_wait_view_free(struct c2c_wait_view *view);
struct c2c_jump c2c_wait_view_run(struct c2c_wait_view *view);

/* Shows the instructions around @target until the user leaves, or else says why it cannot. */
void annotate_browse(const struct annotate_target *target, const struct annotate_options *options);
