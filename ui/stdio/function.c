/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function view as text. */
#include "ui/stdio/print.h"
#include "ui/stdio/table.h"
#include "util/base/text.h"

/* The last column's heading is this wide, and names are cut to fit under it. */
#define NAME_WIDTH 42
#define INDENT 2

struct printer {
	struct text_table *numbers;
	struct column name;
	bool full_symbols;
};

static void end_line(GString *text)
{
	while (text->len && text->str[text->len - 1] == ' ')
		g_string_truncate(text, text->len - 1);
	g_string_append_c(text, '\n');
}

static void add_headings(const struct printer *printer)
{
	const struct text_table *table = printer->numbers;

	for (unsigned int level = 0; level < G_N_ELEMENTS(printer->name.title); level++) {
		text_table_add_titles(table, level, "  ");
		g_string_append_printf(table->text, "  %s", printer->name.title[level] ?: "");
		end_line(table->text);
	}
}

/* Adds @entry and all below it. */
static void add_entry(const struct printer *printer, const struct c2c_function_entry *entry)
{
	struct text_table *table = printer->numbers;
	size_t indent = (size_t)INDENT * entry->level, start = table->text->len;
	const char *name;

	text_table_add_cells(table, entry);
	if (entry->level == FUNCTION_READER)
		table->text->str[start] = '-';
	column_pad(table->text, entry->level == FUNCTION_LINE ? "" : "- ",
		   COLUMN_GAP + indent + INDENT, false);
	name = column_cell(&printer->name, entry, table->context, table->cell);
	if (entry->level != FUNCTION_LINE && !printer->full_symbols)
		g_string_truncate(table->cell, text_prefix(name, NAME_WIDTH - INDENT - indent));
	end_line(g_string_append(table->text, name));
	for (size_t i = 0; i < entry->nr_children; i++)
		add_entry(printer, &entry->children[i]);
}

void function_table_print(FILE *out, struct c2c_functions *functions,
			  const struct function_view *view, bool full_symbols)
{
	g_autofree char *title = function_title(functions);
	g_autoptr(GString) text = g_string_append_c(g_string_new(title), '\n');
	AUTO(text_table_free)
	struct text_table *table = text_table_new(text, function_columns(view), view);
	const struct printer printer = { table, *column_find(table->columns, "function"),
					 full_symbols };

	g_array_set_size(table->columns, table->columns->len - 1);
	add_headings(&printer);
	text_flush(text, out);
	/* A reader at a time, so that memory does not follow the length of the table. */
	for (size_t i = 0; i < functions->nr_readers && !ferror(out); i++) {
		c2c_functions_expand(functions, &functions->readers[i]);
		add_entry(&printer, &functions->readers[i]);
		c2c_functions_collapse(&functions->readers[i]);
		text_flush(text, out);
	}
}
