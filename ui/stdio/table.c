/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/stdio/table.h"

#include "util/text.h"

#define GAP "  "
#define RULE "================================================="

struct text_table *text_table_new(FILE *out, GArray *columns, const void *context)
{
	struct text_table *table = g_new(struct text_table, 1);

	*table = (struct text_table){ out, columns, context, g_string_new(NULL),
				      g_string_new(NULL) };
	return table;
}

void text_table_free(struct text_table *table)
{
	g_array_unref(table->columns);
	g_string_free(table->line, true);
	g_string_free(table->cell, true);
	g_free(table);
}

void text_table_fit(struct text_table *table, struct column *column, const void *row)
{
	size_t width = text_width(column_cell(column, row, table->context, table->cell));

	column->width = MAX(column->width, (unsigned int)width);
}

static void end_line(struct text_table *table)
{
	g_string_append_c(table->line, '\n');
	fwrite(table->line->str, 1, table->line->len, table->out);
	g_string_truncate(table->line, 0);
}

static void append_span(struct text_table *table, guint first)
{
	const struct column *column = column_at(table->columns, first);
	size_t width = (column->span - 1) * strlen(GAP);

	for (guint i = first; i < first + column->span; i++)
		width += column_at(table->columns, i)->width;
	if (column->flags & COLUMN_DASH_BEFORE)
		g_string_append_c(table->line, '-');
	column_span_title(table->line, column->title[0],
			  width - !!(column->flags & (COLUMN_DASH_BEFORE | COLUMN_DASH_AFTER)));
	if (column->flags & COLUMN_DASH_AFTER)
		g_string_append_c(table->line, '-');
}

static void print_titles(struct text_table *table, unsigned int level)
{
	for (guint i = 0; i < table->columns->len; i++) {
		const struct column *column = column_at(table->columns, i);

		g_string_append(table->line, i ? GAP : "# ");
		if (!level && column->span) {
			append_span(table, i);
			i += column->span - 1;
		} else {
			column_pad(table->line, column->title[level] ?: "", column->width, false);
		}
	}
	end_line(table);
}

void text_table_print_heading(struct text_table *table)
{
	print_titles(table, 0);
	print_titles(table, 1);
	for (guint i = 0; i < table->columns->len; i++) {
		g_autofree char *dots = g_strnfill(column_at(table->columns, i)->width, '.');

		g_string_append(table->line, i ? GAP : "# ");
		g_string_append(table->line, dots);
	}
	g_string_append(table->line, "\n#");
	end_line(table);
}

void text_table_print_row(struct text_table *table, const void *row)
{
	for (guint i = 0; i < table->columns->len; i++) {
		const struct column *column = column_at(table->columns, i);
		bool left = column->flags & COLUMN_LEFT;
		bool is_last = i + 1 == table->columns->len;

		for (const char *gap = GAP; *gap; gap++)
			g_string_append_c(table->line, *gap);
		column_pad(table->line, column_cell(column, row, table->context, table->cell),
			   left && is_last ? 0 : column->width, left);
	}
	end_line(table);
}

void text_print_banner(FILE *out, const char *title)
{
	fprintf(out, RULE "\n%-*s\n" RULE "\n", (int)strlen(RULE), title);
}
