/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/data-columns.h"
#include "ui/stdio/print.h"
#include "ui/stdio/table.h"
#include "util/base/parallel.h"
#include "util/base/text.h"

#define LINE_RULE "  ----------------------------------------------------------------------\n"
#define LEVEL_WIDTH 4	  /* "[k] " */
#define VERBOSE_WIDTH 21  /* the address and the letter that -v adds */
#define NAMELESS_WIDTH 22 /* a level and an address */
#define NAMELESS_OBJECT_WIDTH 16
#define NODES_DOTS 4
#define MAX_LINES_IN_BATCH 512
#define BATCHES_A_WORKER 16

/* The columns that perf fits to each line anew. It counts the rows that it hides, too. */
struct name_columns {
	struct column *thread, *symbol, *object, *source, *field;
};

/* What one thread needs to turn lines into text. */
struct formatter {
	GString *text;
	struct text_table *lines, *totals, *rows;
	struct name_columns names; /* of rows */
} WORKER_LOCAL;

struct printer {
	FILE *out;
	const struct c2c_hists *hists;
	struct formatter *formatters;
	size_t batch_size; /* in lines */
	void (*format)(const struct printer *printer, struct formatter *formatter,
		       const struct c2c_line *line);
	_Atomic bool failed;
};

static void widen(struct column *column, size_t width)
{
	column->width = MAX(column->width, (unsigned int)width);
}

static void fit_names(struct text_table *table, const struct name_columns *names,
		      const struct access *first, const struct code *code)
{
	const struct c2c_view *view = table->context;
	size_t limit = view->full_symbols ? SIZE_MAX : C2C_SHORT_NAME_WIDTH;

	if (names->thread) {
		c2c_append_thread(g_string_truncate(table->cell, 0), view, first);
		widen(names->thread, text_width(table->cell->str));
	}
	if (names->symbol) {
		size_t width = NAMELESS_WIDTH;

		if (code->symbol)
			width = text_width(code->symbol->name) + LEVEL_WIDTH +
				(view->verbose ? VERBOSE_WIDTH : 0);
		widen(names->symbol, MIN(width, limit));
	}
	if (names->object) {
		widen(names->object, text_width(c2c_object_name(view, code)));
		widen(names->object, code->symbol ? 0 : NAMELESS_OBJECT_WIDTH);
	}
	if (names->source) {
		size_t width = text_width(code_source(code));

		widen(names->source, MIN(width, limit));
	}
}

static struct name_columns find_name_columns(GArray *columns)
{
	return (struct name_columns){ column_find(columns, "tid"), column_find(columns, "symbol"),
				      column_find(columns, "object"),
				      column_find(columns, "source"),
				      column_find(columns, "field") };
}

/* The field goes before the nodes, whose column has no width to keep it in line. */
static void add_field_column(struct text_table *rows)
{
	struct column nodes = *column_find(rows->columns, "nodes");

	g_array_set_size(rows->columns, rows->columns->len - 1);
	data_add_row_columns(rows->columns);
	g_array_append_val(rows->columns, nodes);
}

static void set_width(struct column *column, size_t width)
{
	if (column)
		column->width = (unsigned int)width;
}

static void fit_to_line(struct text_table *table, const struct name_columns *names,
			const struct c2c_line *line)
{
	set_width(names->thread, 0);
	set_width(names->symbol, 0);
	set_width(names->object, 0);
	set_width(names->source, strlen("Source:Line"));
	set_width(names->field, strlen("Field"));
	for (size_t i = 0; i < line->nr_rows; i++) {
		fit_names(table, names, line->rows[i].first, line->rows[i].code);
		if (names->field)
			text_table_fit(table, names->field, &line->rows[i]);
	}
	for (size_t i = 0; i < line->nr_hidden_rows; i++)
		fit_names(table, names, line->hidden_rows[i].first, line->hidden_rows[i].code);
}

static void format_summary(const struct printer *printer G_GNUC_UNUSED, struct formatter *formatter,
			   const struct c2c_line *line)
{
	text_table_add_row(formatter->lines, line);
}

static void format_details(const struct printer *printer, struct formatter *formatter,
			   const struct c2c_line *line)
{
	struct stacks *stacks = printer->hists->stacks;
	u64 whole = stacks ? call_period_of_line(line) : 0;

	fit_to_line(formatter->rows, &formatter->names, line);
	if (line->index)
		g_string_append_c(formatter->text, '\n');
	else
		text_table_add_heading(formatter->rows);
	g_string_append_len(formatter->text, LINE_RULE, strlen(LINE_RULE));
	text_table_add_row(formatter->totals, line);
	g_string_append_len(formatter->text, LINE_RULE, strlen(LINE_RULE));
	for (size_t i = 0; i < line->nr_rows; i++) {
		text_table_add_row(formatter->rows, &line->rows[i]);
		if (stacks) {
			text_flush(formatter->text, printer->out);
			callchain_print_row(printer->out, stacks, &line->rows[i], whole);
		}
	}
}

static void add_data_columns(struct text_table *table, const struct c2c_hists *hists)
{
	guint first = table->columns->len;

	data_add_line_columns(table->columns);
	for (guint c = first; c < table->columns->len; c++) {
		struct column *column = column_at(table->columns, c);

		widen(column, strlen(column->title[1]));
		for (size_t i = 0; i < hists->nr_lines; i++)
			text_table_fit(table, column, &hists->lines[i]);
	}
}

static void formatter_init(struct formatter *formatter, const struct c2c_view *view)
{
	static const struct column number = { "index", { NULL, "Num" }, .width = 5 };

	formatter->text = g_string_new(NULL);
	formatter->lines = text_table_new(formatter->text, c2c_line_columns(view), view);
	formatter->totals = text_table_new(formatter->text, c2c_total_columns(view), view);
	formatter->rows = text_table_new(formatter->text, c2c_row_columns(view), view);
	g_array_prepend_val(formatter->rows->columns, number);
	column_find(formatter->rows->columns, "nodes")->width = NODES_DOTS;
	if (view->analysis) {
		add_data_columns(formatter->lines, view->hists);
		add_field_column(formatter->rows);
	}
	formatter->names = find_name_columns(formatter->rows->columns);
}

static void formatter_clear(struct formatter *formatter)
{
	text_table_free(formatter->lines);
	text_table_free(formatter->totals);
	text_table_free(formatter->rows);
	g_string_free(formatter->text, true);
}

static void format_batch(void *context, unsigned int worker, size_t batch)
{
	const struct printer *printer = context;
	size_t end = MIN((batch + 1) * printer->batch_size, printer->hists->nr_lines);

	for (size_t i = batch * printer->batch_size; i < end && !printer->failed; i++) {
		c2c_hists_prefetch(printer->hists, i);
		printer->format(printer, &printer->formatters[worker], &printer->hists->lines[i]);
	}
}

static void print_batch(void *context, unsigned int worker, size_t batch G_GNUC_UNUSED)
{
	struct printer *printer = context;

	text_flush(printer->formatters[worker].text, printer->out);
	printer->failed = ferror(printer->out);
}

/* Names of data, call chains and what -v adds are looked up as they are shown, on one thread. */
static unsigned int count_formatters(const struct c2c_view *view)
{
	if (view->analysis || view->user_lines || view->hists->stacks || view->verbose)
		return 1;
	return view->hists->nr_workers;
}

/* The first call for a code reads debug information, which only one thread may. */
static void look_up_sources(const struct c2c_hists *hists)
{
	for (const struct c2c_line *line = hists->lines; line < hists->lines + hists->nr_lines;
	     line++) {
		for (size_t i = 0; i < line->nr_rows; i++)
			code_source(line->rows[i].code);
		for (size_t i = 0; i < line->nr_hidden_rows; i++)
			code_source(line->hidden_rows[i].code);
	}
}

void c2c_print_lines(FILE *out, const struct c2c_view *view)
{
	unsigned int nr_workers = count_formatters(view);
	size_t batch_size =
		CLAMP(view->hists->nr_lines / nr_workers / BATCHES_A_WORKER, 1, MAX_LINES_IN_BATCH);
	size_t nr_batches = (view->hists->nr_lines + batch_size - 1) / batch_size;
	struct printer printer = { out, view->hists, workers_new(struct formatter, nr_workers),
				   batch_size, .format = format_summary };

	for (unsigned int i = 0; i < nr_workers; i++)
		formatter_init(&printer.formatters[i], view);
	text_print_banner(out, "           Shared Data Cache Line Table");
	fputs("#\n", out);
	text_table_add_heading(printer.formatters->lines);
	text_flush(printer.formatters->text, out);
	parallel_for_in_order(nr_workers, nr_batches, format_batch, print_batch, &printer);
	fputc('\n', out);

	text_print_banner(out, "      Shared Cache Line Distribution Pareto");
	fputs("#\n", out);
	if (printer.formatters->names.source)
		look_up_sources(view->hists);
	printer.format = format_details;
	parallel_for_in_order(nr_workers, nr_batches, format_batch, print_batch, &printer);
	for (unsigned int i = 0; i < nr_workers; i++)
		formatter_clear(&printer.formatters[i]);
	free(printer.formatters);
}
