/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Widths, cuts and trailing blanks are perf's, odd as some are: scripts compare. */

#include "ui/callchain-view.h"
#include "ui/stdio/print.h"
#include "ui/stdio/table.h"
#include "util/base/parallel.h"
#include "util/base/text.h"

#define GAP "  "
#define INDENT 3 /* for each level of a hierarchy */
#define ADDRESS_DIGITS 16
#define LEAVES_AT_ONCE 256
#define MODE_WIDTH 4 /* of "[k] " */

/* Share of a table's period. A row with so much takes long to draw. */
#define HEAVY_ROW 0.1

/* Rows of the last level, and the text of their call trees. */
struct leaves {
	const struct profile_row *rows[LEAVES_AT_ONCE];
	GString *trees[LEAVES_AT_ONCE];
	guint count;
};

struct printer {
	FILE *out;
	struct leaves *heavy; /* of all tables */
	const struct profile_table *table;
	const struct profile *profile;
	GArray *figures, *keys; /* struct column */
	GString *line, *cell;
};

static void end_line(struct printer *printer)
{
	text_flush(g_string_append_c(printer->line, '\n'), printer->out);
}

/* The room that perf makes for a cell, which is not always what the cell needs. */
static size_t room_for(struct printer *printer, const struct column *column,
		       const struct profile_row *row)
{
	const struct profile_spot *spot = &row->spot;
	const struct code *code = sort_key_code(column->argument, spot);

	switch (column->argument) {
	case SORT_COMM:
		return text_width(spot->thread_name);
	case SORT_DSO:
		return MAX(code->dso ? text_width(code->dso->name) : 0,
			   code->symbol ? 0 : ADDRESS_DIGITS);
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return code->symbol ? text_width(code->dso->name) : ADDRESS_DIGITS;
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
		return MODE_WIDTH + (code->symbol ? text_width(spot->inlined ?: code->symbol->name)
						  : strlen("0x") + ADDRESS_DIGITS);
	case SORT_CPU:
		return 0;
	default:
		return text_width(column_cell(column, row, printer->table, printer->cell));
	}
}

static void fit_keys(struct printer *printer, const GPtrArray *rows)
{
	for (guint i = 0; i < rows->len; i++) {
		const struct profile_row *row = rows->pdata[i];

		if (row->rows) {
			fit_keys(printer, row->rows);
			continue;
		}
		for (guint k = 0; k < printer->keys->len; k++) {
			struct column *column = column_at(printer->keys, k);
			size_t room = room_for(printer, column, row);

			column->width = MAX(column->width, room);
		}
	}
}

/* The others are cut and padded to their column, even at the end of a line. */
static bool is_ragged(enum sort_key key)
{
	return key == SORT_SYMBOL || key == SORT_SYMBOL_FROM || key == SORT_SYMBOL_TO ||
	       key == SORT_SRCLINE || key == SORT_SRCFILE || key == SORT_CPU;
}

static void append_key(struct printer *printer, guint index, const struct profile_row *row)
{
	const struct column *column = column_at(printer->keys, index);
	const char *text = column_cell(column, row, printer->table, printer->cell);
	bool hierarchy = printer->profile->hierarchy, last = index + 1 == printer->keys->len;
	size_t width = column->width, blanks = hierarchy ? strspn(text, " ") : 0;

	if (!is_ragged(column->argument))
		g_string_truncate(printer->cell, text_prefix(text, width));
	else if (hierarchy || last)
		width = blanks;
	column_pad(g_string_append(printer->line, GAP), text + blanks, width - blanks, true);
}

/* The members of a group stand side by side, each after at least one blank. */
static void append_figures(struct printer *printer, const struct profile_row *row)
{
	for (guint i = 0; i < printer->figures->len; i++) {
		const struct column *column = column_at(printer->figures, i);

		g_string_append(printer->line, column->span ? GAP " " : " ");
		column_pad(printer->line, column_cell(column, row, printer->table, printer->cell),
			   column->width - 1, false);
	}
}

static size_t figures_width(const struct printer *printer)
{
	size_t width = 0;

	for (guint i = 0; i < printer->figures->len; i++) {
		const struct column *column = column_at(printer->figures, i);

		width += column->width + (i && column->span ? strlen(GAP) : 0);
	}
	return width;
}

/* How far the deepest level is indented. */
static size_t hierarchy_margin(const struct printer *printer)
{
	return (size_t)(printer->profile->order.nr_levels - 1) * INDENT;
}

static u64 least_period(const struct profile_table *table)
{
	const struct stacks *stacks = table->profile->stacks;

	return stacks ? callchain_least_period(stacks_options(stacks), table->members->period) : 0;
}

static void print_row(struct printer *printer, const struct profile_row *row)
{
	const struct sort_order *order = &printer->profile->order;

	column_pad(printer->line, "", (size_t)row->level * INDENT, true);
	append_figures(printer, row);
	column_pad(printer->line, "", hierarchy_margin(printer), true);
	for (guint i = 0; i < printer->keys->len; i++) {
		if (i >= order->nr_keys || order->levels[i] == row->level)
			append_key(printer, i, row);
	}
	end_line(printer);
}

static void draw_tree(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	struct leaves *leaves = context;
	const struct profile_row *row = leaves->rows[index];
	AUTO(call_tree_free)
	struct call_tree *tree =
		leaves->trees[index] ? NULL : profile_row_chains(row, least_period(row->table));

	if (!tree)
		return;
	leaves->trees[index] = g_string_new(NULL);
	callchain_append_tree(leaves->trees[index], tree, row->weights->children,
			      row->table->members->period);
}

/* A table has too few of these to keep the workers busy, so those of all are drawn together. */
static void draw_heavy_rows(const struct profile *profile, struct leaves *heavy)
{
	for (guint i = 0; profile->children && i < profile->tables->len; i++) {
		const struct profile_table *table = profile->tables->pdata[i];

		for (guint at = 0; at < table->rows->len && heavy->count < LEAVES_AT_ONCE; at++) {
			const struct profile_row *row = table->rows->pdata[at];

			if (row->rows || !row->is_shown ||
			    (double)row->weights->children <
				    HEAVY_ROW * (double)table->members->period)
				break;
			heavy->rows[heavy->count++] = row;
		}
	}
	parallel_for(profile->session->nr_workers, heavy->count, draw_tree, heavy);
}

static GString *take_drawn(struct leaves *heavy, const struct profile_row *row)
{
	for (guint i = 0; i < heavy->count; i++) {
		if (heavy->rows[i] == row)
			return g_steal_pointer(&heavy->trees[i]);
	}
	return NULL;
}

static void print_leaves(struct printer *printer, const GPtrArray *rows, guint first, guint count)
{
	const struct profile *profile = printer->profile;
	struct leaves leaves = { .count = count };
	bool have_trees;

	for (guint i = 0; i < count; i++) {
		leaves.rows[i] = rows->pdata[first + i];
		leaves.trees[i] = take_drawn(printer->heavy, leaves.rows[i]);
	}
	have_trees = profile->children &&
		     leaves.rows[0]->weights->children >= least_period(printer->table);
	parallel_for(have_trees ? profile->session->nr_workers : 1, count, draw_tree, &leaves);
	for (guint i = 0; i < count; i++) {
		g_autoptr(GString) tree = leaves.trees[i];

		print_row(printer, leaves.rows[i]);
		if (tree)
			text_flush(tree, printer->out);
	}
}

static void print_rows(struct printer *printer, const GPtrArray *rows)
{
	guint count = profile_count_shown(rows);

	for (guint i = 0; i < count && !ferror(printer->out); i++) {
		const struct profile_row *row = rows->pdata[i];
		size_t margin = hierarchy_margin(printer) + (size_t)(row->level + 1) * INDENT;

		if (!row->rows) {
			if (i % LEAVES_AT_ONCE == 0)
				print_leaves(printer, rows, i, MIN(count - i, LEAVES_AT_ONCE));
			continue;
		}
		print_row(printer, row);
		if (profile_count_shown(row->rows))
			print_rows(printer, row->rows);
		else
			fprintf(printer->out, "%*sno entry >= %.2f%%\n",
				(int)(margin + figures_width(printer) + 2 * strlen(GAP)), "",
				printer->profile->percent_limit);
	}
}

/* Appends a line's worth of titles to printer->line, and their dots to @dots. */
static void append_titles(struct printer *printer, const GArray *columns, GString *dots)
{
	for (guint i = 0; i < columns->len; i += column_at(columns, i)->span ?: 1) {
		const struct column *column = column_at(columns, i);
		size_t width = (size_t)column->width * (column->span ?: 1);

		if (i) {
			g_string_append(printer->line, GAP);
			g_string_append(dots, printer->profile->hierarchy ? ".." : GAP);
		}
		column_pad(printer->line, column->title[column->span ? 0 : 1], width,
			   column->flags & COLUMN_LEFT);
		text_repeat(dots, '.', width);
	}
}

static void append_level_titles(struct printer *printer, GString *dots)
{
	const struct sort_order *order = &printer->profile->order;
	size_t start = printer->line->len, widest, width = 0;

	profile_append_levels(printer->profile, printer->line);
	widest = printer->line->len - start;
	for (unsigned int i = 0; i < order->nr_keys; i++) {
		bool goes_on = i && order->levels[i] == order->levels[i - 1];

		width = goes_on ? width + 1 : (size_t)order->levels[i] * INDENT;
		width += column_at(printer->keys, i)->width;
		widest = MAX(widest, width);
	}
	text_repeat(dots, '.', widest);
}

static void print_titles(struct printer *printer, const GArray *figures)
{
	g_autoptr(GString) dots = g_string_new(NULL);

	column_pad(printer->line, "", hierarchy_margin(printer), true);
	text_repeat(dots, '.', hierarchy_margin(printer));
	append_titles(printer, figures, dots);
	if (printer->keys) {
		g_string_append(printer->line, GAP);
		g_string_append(dots, GAP);
	}
	if (printer->profile->hierarchy)
		append_level_titles(printer, dots);
	else if (printer->keys)
		append_titles(printer, printer->keys, dots);
	fprintf(printer->out, "# %s\n# %s\n#\n", printer->line->str, dots->str);
	g_string_truncate(printer->line, 0);
}

static void format_no_ipc(const struct column *column G_GNUC_UNUSED, const void *row G_GNUC_UNUSED,
			  const void *context G_GNUC_UNUSED, GString *cell)
{
	g_string_append(cell, "-      -");
}

static void print_overheads(struct printer *printer, const struct profile_text_options *options)
{
	static const struct column ipc = { .title = { NULL, "IPC   [IPC Coverage]" },
					   .flags = COLUMN_LEFT,
					   .argument = SORT_HISTORY_CYCLES,
					   .format = format_no_ipc };
	g_autoptr(GArray) figures = profile_figure_columns(printer->table, options->figures);
	g_autoptr(GArray) keys = profile_key_columns(printer->profile);

	if (options->empty_ipc && !printer->profile->hierarchy &&
	    printer->profile->view == PROFILE_SAMPLES)
		g_array_append_val(keys, ipc);
	for (guint i = 0; i < keys->len; i++)
		column_at(keys, i)->width = strlen(column_at(keys, i)->title[1]);
	printer->figures = figures;
	printer->keys = keys;
	fit_keys(printer, printer->table->rows);
	if (!options->quiet)
		print_titles(printer, figures);
	print_rows(printer, printer->table->rows);
	fputs("\n\n", printer->out);
}

static void print_blocks(struct printer *printer, bool quiet)
{
	const GArray *blocks = printer->table->blocks;
	AUTO(text_table_free)
	struct text_table *text =
		text_table_new(printer->line, profile_block_columns(), printer->table);

	if (!quiet)
		print_titles(printer, text->columns);
	for (guint i = 0; i < blocks->len; i++)
		text_table_add_row(text, &g_array_index(blocks, struct profile_block, i));
	text_flush(printer->line, printer->out);
}

static void print_table(FILE *out, struct leaves *heavy, const struct profile_table *table,
			const struct profile_text_options *options)
{
	g_autofree char *heading = profile_table_heading(table);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) cell = g_string_new(NULL);
	struct printer printer = { out, heavy, table, table->profile, .line = line, .cell = cell };

	if (!options->quiet)
		fprintf(out, "# %s\n# Event count (approx.): %" PRIu64 "\n#\n", heading,
			profile_table_sum(table).period);
	if (table->profile->view == PROFILE_BLOCKS)
		print_blocks(&printer, options->quiet);
	else
		print_overheads(&printer, options);
}

void profile_print(FILE *out, const struct profile *profile,
		   const struct profile_text_options *options)
{
	g_autofree char *statistics = profile_branch_statistics(profile);
	struct leaves heavy = { 0 };

	draw_heavy_rows(profile, &heavy);
	if (!options->quiet)
		fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			profile->session->losses.nr_samples);
	for (guint i = 0; i < profile->tables->len; i++)
		print_table(out, &heavy, profile->tables->pdata[i], options);
	for (guint i = 0; i < heavy.count; i++) {
		if (heavy.trees[i]) /* the output has failed */
			g_string_free(heavy.trees[i], true);
	}
	if (statistics)
		fprintf(out, "\n#\n# Branch Statistics:\n#\n%s", statistics);
}
