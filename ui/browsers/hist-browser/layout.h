/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the columns of a hist_browser go on a screen of a given width. */
#pragma once

#include "ui/column.h"

#define COLUMN_GAP 2

struct hist_column {
	struct column column;
	const void *context;
	const char *group; /* the heading that it shares with its neighbours, or NULL */
	int wanted;	   /* the width of its headings and of the cells seen so far */
	bool all_zero;	   /* so it does not matter, whatever its flags say */

	/* Set by hist_layout_place(); x is before scrolling. */
	int x, width;
	bool pinned;
};

struct hist_layout {
	GPtrArray *columns; /* struct hist_column *, in the view's order */
	GPtrArray *placed;  /* the same, from left to right */
	GPtrArray *sources; /* the arrays that they came in, which may own their strings */
	bool full_names;

	int screen_width;
	int margin; /* where the part that scrolls begins */
	int end;    /* of the widest row */
	int scroll;
	int asked_scroll; /* it comes back when the screen has its old size again */
};

void hist_layout_init(struct hist_layout *layout);
void hist_layout_release(struct hist_layout *layout);
void hist_layout_clear(struct hist_layout *layout);

/* As hist_browser_add_columns(). */
void hist_layout_add(struct hist_layout *layout, GArray *columns, const void *context,
		     const char *before);

/* NULL if @name is NULL or unknown. */
struct hist_column *hist_layout_find(const struct hist_layout *layout, const char *name);

/* Places the columns from @left on. Rows that are not made of columns reach to @text_end. */
void hist_layout_place(struct hist_layout *layout, int left, int screen_width, int text_end);

/* By one column, or by part of a column that is wider than the screen. False at either end. */
bool hist_layout_scroll(struct hist_layout *layout, bool right);
void hist_layout_reveal(struct hist_layout *layout, const struct hist_column *column);

/* Whether some of the table lies beyond the screen's right edge. */
bool hist_layout_has_more(const struct hist_layout *layout);

/* Where @column starts on the screen. */
int hist_layout_x(const struct hist_layout *layout, const struct hist_column *column);

/* Whether to draw @column. Part of a name is of use, but part of a number misleads. */
bool hist_layout_shows(const struct hist_layout *layout, const struct hist_column *column);

/* Sets @cell to the text of @column for @row, without blanks around it. */
void hist_column_format(const struct hist_column *column, const void *row, GString *cell);

/* Its headings on one line: "Load Hitm Total". */
char *hist_column_label(const struct hist_column *column);
