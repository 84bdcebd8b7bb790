/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table of rows that fold: the one screen, and the one key loop, of every view. A view supplies
 * rows and columns, and serves the requests that are its own. The browser scrolls, folds, searches,
 * sorts, filters and draws, and keeps its state from one run to the next.
 *
 *	browser = hist_browser_new(&my_view, context, notes);
 *	hist_browser_set_title(browser, "Shared Data Cache Line Table", "Total HITMs");
 *	hist_browser_add_columns(browser, my_columns(), my_table, NULL);
 *	request = hist_browser_run(browser);	between terminal_open() and terminal_close()
 *
 * The columns' flags decide the layout. If they do not all fit, the COLUMN_IDENTITY ones of fixed
 * width come first and stay put, the COLUMN_KEY ones follow, and the others scroll in. A column of
 * width 0 holds names: it grows with the cells that have been on the screen, and is cut if the key
 * columns would not fit otherwise.
 *
 * Its parts are in hist-browser/. Of those a view needs only the rows, which tree.h declares.
 */
#pragma once

#include "ui/browsers/hist-browser/tree.h"
#include "ui/browsers/keys.h"
#include "ui/browsers/terminal.h"
#include "ui/column.h"
#include "util/base/notes.h"

/* Only add_rows() is required. @context is what hist_browser_new() was given. */
struct hist_view {
	u64 requests; /* its own, as BIT(request); among them a way out, such as REQUEST_BACK */
	enum request opens; /* the one of them that ENTER asks for on a row that does not fold */
	bool fixed_order;   /* its rows cannot be sorted */
	bool is_dialog;	    /* it has no help of its own */
	const char *tree_column; /* the name of the column that is indented by depth */

	/* Adds the children of @parent, by hist_node_add(). The root's row is NULL. */
	void (*add_rows)(void *context, struct hist_node *parent);
	/* Serves one of its own requests. False ends hist_browser_run() with that request. */
	bool (*handle)(void *context, enum request request);

	/* These four are not asked about text rows. */
	bool (*keeps)(void *context, const void *row); /* the filter */
	/* Replaces the search in the row's cells: see hist_text_matches(). */
	bool (*matches)(void *context, const void *row, const char *wanted);
	/* False spares a search the rows under @row, since none of them matches. */
	bool (*may_hold)(void *context, const void *row, const char *wanted);
	enum style (*style)(void *context, const void *row);

	/* New lines (char *), at most @height, to go above the headings; or NULL. */
	GPtrArray *(*banner)(void *context, size_t width, size_t height);
	/* Does a piece of slow work while no key waits. False if none was left. */
	bool (*idle)(void *context);
	/*
	 * For a view whose idle() leaves work running on another thread: waits for that. Until then
	 * the browser only moves, scrolls and draws.
	 */
	void (*finish_work)(void *context);
};

/* Asks for no rows yet. @view, and @notes unless they are NULL, must outlive the result. */
struct hist_browser *hist_browser_new(const struct hist_view *view, void *context,
				      const struct notes *notes);
void hist_browser_free(struct hist_browser *browser);
DEFINE_AUTO(struct hist_browser, hist_browser_free)

/* Such a view says when its work starts and ends, as that may add notes. */
void hist_browser_set_working(struct hist_browser *browser, bool is_working);

/* Adds a request to those that its view takes. */
void hist_browser_offer(struct hist_browser *browser, enum request request);

/* With an @order, "TITLE     (3 entries, sorted on ORDER)". Both are copied. */
void hist_browser_set_title(struct hist_browser *browser, const char *title, const char *order);

/* A note that stays under the rows, or takes their place if there are none. Copied; may be NULL. */
void hist_browser_set_footer(struct hist_browser *browser, const char *text);

/*
 * Takes over an array of struct column, with the context of their functions. They go before the
 * column named @before, or last.
 */
void hist_browser_add_columns(struct hist_browser *browser, GArray *columns, const void *context,
			      const char *before);

/* Before adding others. The order is kept, by the column's name. */
void hist_browser_clear_columns(struct hist_browser *browser);

/* Scrolls sideways, when next drawn, until the column of that name is on the screen. */
void hist_browser_reveal_column(struct hist_browser *browser, const char *name);

/* Without this, names are never cut. With it, a key toggles *@full, which views may share. */
void hist_browser_share_full_names(struct hist_browser *browser, bool *full);

/* Asks keeps() about every row again, if @label, which the title shows, is new. NULL for none. */
void hist_browser_set_filter(struct hist_browser *browser, const char *label);

/* Shows one line in place of the status line, until the next key. */
void hist_browser_say(struct hist_browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The row under the cursor; NULL if there are no rows. */
const struct hist_node *hist_browser_selected(struct hist_browser *browser);

/*
 * Moves the cursor to @path[@depth - 1], unfolding the rows above it, of which @path[0] is at the
 * top. False, and nothing changes, if one of them is not there or is filtered out.
 */
bool hist_browser_select(struct hist_browser *browser, const void *const *path, size_t depth);

/* Reads keys until a request that the view does not serve. After Q that is REQUEST_QUIT_ALL. */
enum request hist_browser_run(struct hist_browser *browser);

/* Whether a search for @wanted finds @text, which may be NULL. ASCII case is ignored. */
bool hist_text_matches(const char *text, const char *wanted);
bool hist_address_matches(u64 address, const char *wanted);
