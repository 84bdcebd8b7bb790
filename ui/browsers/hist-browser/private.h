/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of hist_browser share. Views use hist-browser.h. */
#pragma once

#include "ui/browsers/hist-browser.h"
#include "ui/browsers/hist-browser/layout.h"

struct hist_browser {
	const struct hist_view *view;
	guint nr_notes; /* as last counted */
	bool is_working;
	u64 requests; /* that the view serves */
	void *context;
	const struct notes *notes;
	char *title, *default_order, *footer, *filter;

	struct hist_tree tree;
	bool folds;		  /* some row at the top does */
	struct hist_node *cursor; /* NULL if there are no rows */
	int cursor_y;		  /* how many rows are to be above it */
	int drawn_y;		  /* how many were, on a screen that may have shrunk */
	GPtrArray *visible;	  /* the nodes that were last drawn */
	int page;		  /* how many there was room for */

	struct hist_layout layout;
	bool columns_surveyed;
	char *column_to_reveal;
	bool hide_headings;
	bool *full_names; /* NULL if the view has no key for that */

	char *sort_column; /* NULL for the view's order */
	bool reversed;

	GString *wanted; /* by the last search */
	char *message;
};

/* ../hist-browser.c */

/* The requests that the browser takes now, as BIT(request). */
u64 hist_browser_offers(const struct hist_browser *browser);
/* Unfolds what hides @node, and puts the cursor there. */
void hist_browser_go_to(struct hist_browser *browser, struct hist_node *node);
/* Filters and sorts again. */
void hist_browser_rearrange(struct hist_browser *browser);

/* draw.c; terminal_show() is the caller's. */
void hist_browser_draw(struct hist_browser *browser);

/* table.c: the rows start at @top, below their headings. */
void hist_table_draw(struct hist_browser *browser, int nr_headings, int top, int height);

/* search.c */
bool hist_search_enters(void *context, const struct hist_node *node);
void hist_search_ask(struct hist_browser *browser);
void hist_search_again(struct hist_browser *browser, bool forward);

/* sort.c */
void hist_sort_nodes(const struct hist_browser *browser, GPtrArray *nodes);
void hist_sort_ask(struct hist_browser *browser);
void hist_sort_step(struct hist_browser *browser, bool right);
void hist_sort_reverse(struct hist_browser *browser);
