/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/stdio/table.h"

#include "util/base/text.h"

#define GAP "  "
#define RULE "================================================="

struct text_table *text_table_new(GString *text, GArray *columns, const void *context)
{
	struct text_table *table = g_new(struct text_table, 1);

	*table = (struct text_table){ text, columns, context, g_string_new(NULL) };
	return table;
}

void text_table_free(struct text_table *table)
{
	g_array_unref(table->columns);
	g_string_free(table->cell, true);
	g_free(table);
}

void text_table_fit(struct text_table *table, struct column *column, const void *row)
{
	size_t width = text_width(column_cell(column, row, table->context, table->cell));

	column->width = MAX(column->width, (unsigned int)width);
}

void text_flush(GString *text, FILE *out)
{
	fwrite(text->str, 1, text->len, out);
	g_string_truncate(text, 0);
}

static void append_span(const struct text_table *table, guint first)
{
	const struct column *column = column_at(table->columns, first);
	size_t width = (column->span - 1) * strlen(GAP);

	for (guint i = first; i < first + column->span; i++)
		width += column_at(table->columns, i)->width;
	if (column->flags & COLUMN_DASH_BEFORE)
		g_string_append_c(table->text, '-');
	column_span_title(table->text, column->title[0],
			  width - !!(column->flags & (COLUMN_DASH_BEFORE | COLUMN_DASH_AFTER)));
	if (column->flags & COLUMN_DASH_AFTER)
		g_string_append_c(table->text, '-');
}

void text_table_add_titles(const struct text_table *table, unsigned int level, const char *margin)
{
	for (guint i = 0; i < table->columns->len; i++) {
		const struct column *column = column_at(table->columns, i);

		g_string_append(table->text, i ? GAP : margin);
		if (!level && column->span) {
			append_span(table, i);
			i += column->span - 1;
		} else {
			column_pad(table->text, column->title[level] ?: "", column->width, false);
		}
	}
}

void text_table_add_heading(struct text_table *table)
{
	for (unsigned int level = 0; level < 2; level++) {
		text_table_add_titles(table, level, "# ");
		g_string_append_c(table->text, '\n');
	}
	for (guint i = 0; i < table->columns->len; i++) {
		g_string_append(table->text, i ? GAP : "# ");
		text_repeat(table->text, '.', column_at(table->columns, i)->width);
	}
	g_string_append(table->text, "\n#\n");
}

void text_table_add_cells(struct text_table *table, const void *row)
{
	for (guint i = 0; i < table->columns->len; i++) {
		const struct column *column = column_at(table->columns, i);
		bool is_ragged = column->flags & COLUMN_LEFT && i + 1 == table->columns->len;

		column_append(table->text, column, is_ragged ? 0 : column->width, row,
			      table->context, table->cell);
	}
}

void text_table_add_row(struct text_table *table, const void *row)
{
	text_table_add_cells(table, row);
	g_string_append_c(table->text, '\n');
}

void text_print_banner(FILE *out, const char *title)
{
	fprintf(out, RULE "\n%-*s\n" RULE "\n", (int)strlen(RULE), title);
}
