/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/stdio/function.h"

#include "util/text.h"

/* The last column's heading is this wide, and names are cut to fit under it. */
#define NAME_WIDTH 42
#define INDENT 2

struct function_table {
	FILE *out;
	const struct function_view *view;
	bool full_symbols;
	const struct column *share, *stores, *name;
	GString *line, *cell;
};

static void put_line(const struct function_table *table)
{
	GString *line = table->line;

	while (line->len && line->str[line->len - 1] == ' ')
		g_string_truncate(line, line->len - 1);
	g_string_append_c(line, '\n');
	fwrite(line->str, 1, line->len, table->out);
	g_string_truncate(line, 0);
}

static void add_number(const struct function_table *table, const struct column *column,
		       const char *text)
{
	column_pad(table->line, text, column->width, false);
	g_string_append(table->line, "  ");
}

static void print_headings(const struct function_table *table)
{
	g_autofree char *title = function_title(table->view->functions);

	fprintf(table->out, "%s\n", title);
	for (unsigned int i = 0; i < G_N_ELEMENTS(table->name->title); i++) {
		g_string_append(table->line, "  ");
		add_number(table, table->share, table->share->title[i]);
		add_number(table, table->stores, table->stores->title[i]);
		g_string_append(table->line, table->name->title[i] ?: "");
		put_line(table);
	}
}

static void print_entry(const struct function_table *table, const struct c2c_function_entry *entry)
{
	size_t indent = (size_t)INDENT * entry->level;
	const char *name;

	g_string_append(table->line, entry->level == FUNCTION_READER ? "- " : "  ");
	add_number(table, table->share, column_cell(table->share, entry, table->view, table->cell));
	add_number(table, table->stores,
		   column_cell(table->stores, entry, table->view, table->cell));
	column_pad(table->line, entry->level == FUNCTION_LINE ? "" : "- ", indent + INDENT, false);

	name = column_cell(table->name, entry, table->view, table->cell);
	if (entry->level != FUNCTION_LINE && !table->full_symbols)
		g_string_truncate(table->cell, text_prefix(name, NAME_WIDTH - INDENT - indent));
	g_string_append(table->line, name);
	put_line(table);
}

static void print_reader(const struct function_table *table,
			 const struct c2c_function_entry *reader)
{
	print_entry(table, reader);
	for (size_t i = 0; i < reader->nr_children; i++) {
		const struct c2c_function_entry *writer = &reader->children[i];

		print_entry(table, writer);
		for (size_t k = 0; k < writer->nr_children; k++)
			print_entry(table, &writer->children[k]);
	}
}

void function_table_print(FILE *out, struct c2c_functions *functions,
			  const struct function_view *view, bool full_symbols)
{
	g_autoptr(GArray) columns = function_columns(view);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) cell = g_string_new(NULL);
	const struct function_table table = {
		.out = out,
		.view = view,
		.full_symbols = full_symbols,
		.share = column_at(columns, 0),
		.stores = column_at(columns, 1),
		.name = column_at(columns, 2),
		.line = line,
		.cell = cell,
	};

	print_headings(&table);
	/* A reader at a time, so that memory does not follow the length of the table. */
	for (size_t i = 0; i < functions->nr_readers && !ferror(out); i++) {
		c2c_functions_expand(functions, &functions->readers[i]);
		print_reader(&table, &functions->readers[i]);
		c2c_functions_collapse(&functions->readers[i]);
	}
}
