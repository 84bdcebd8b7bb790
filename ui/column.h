/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One description of a table's columns, for text and for the browser. */
#pragma once

#include "util/base/base.h"

#define COLUMN_GAP 2 /* blanks between two columns of text */

enum column_flags {
	COLUMN_LEFT = 1 << 0,	  /* aligned left; the default is right */
	COLUMN_IDENTITY = 1 << 1, /* it says which row this is */
	COLUMN_KEY = 1 << 2,	  /* it must be on a narrow screen */
	COLUMN_HEAT = 1 << 3,	  /* value() is a percentage that colours the cell */
	/* Which side of a spanning title has the odd dash, where perf does not centre it. */
	COLUMN_DASH_BEFORE = 1 << 4,
	COLUMN_DASH_AFTER = 1 << 5,
};

struct column {
	const char *name;     /* unique in its table */
	const char *title[2]; /* upper and lower heading; either may be NULL */
	/* If not 0, title[0] is centred, between dashes, over this many columns. */
	unsigned int span;
	unsigned int width; /* 0: as wide as its cells, which the front end measures */
	unsigned int flags;
	u32 argument; /* for the functions below */

	/* Appends the cell, without padding. @context is the table's. */
	void (*format)(const struct column *column, const void *row, const void *context,
		       GString *cell);
	/* The number to sort by. NULL: sort by the cell's text, shorter first if aligned right. */
	double (*value)(const struct column *column, const void *row, const void *context);
};

static inline struct column *column_at(const GArray *columns, guint index)
{
	return &g_array_index(columns, struct column, index);
}

/* Sets @cell to the text of @column for @row, and returns that. */
static inline const char *column_cell(const struct column *column, const void *row,
				      const void *context, GString *cell)
{
	cell->str[cell->len = 0] = '\0';
	if (column->format)
		column->format(column, row, context, cell);
	return cell->str;
}

/* The column called @name in an array of struct column, or NULL. */
struct column *column_find(GArray *columns, const char *name);

/* These append what printf would for %u, 0x%x and %.*f, in a fraction of its time. */
void cell_number(GString *cell, u64 number);
void cell_hex(GString *cell, u64 number);
void cell_fixed(GString *cell, double value, unsigned int decimals);

/* @value with two decimals and a percent sign. */
void cell_percent(GString *cell, double value);

void text_repeat(GString *out, char c, size_t count);

/* Appends @text padded to @width terminal columns. Longer text is appended whole. */
void column_pad(GString *out, const char *text, size_t width, bool left);

/* The format() of a column whose value() is a count. */
void column_format_count(const struct column *column, const void *row, const void *context,
			 GString *cell);

/* Appends the gap before @column, and its text for @row, padded to @width. @cell is scratch. */
void column_append(GString *out, const struct column *column, size_t width, const void *row,
		   const void *context, GString *cell);

/* Appends @title between dashes, @width columns in all. */
void column_span_title(GString *out, const char *title, size_t width);
