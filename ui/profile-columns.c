/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/profile-columns.h"

enum figure {
	FIGURE_CHILDREN,
	FIGURE_OVERHEAD,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	NR_FIGURES
};

static bool is_share(enum figure figure)
{
	return figure <= FIGURE_OVERHEAD;
}

static double figure_value(const struct column *column, const void *row, const void *context)
{
	unsigned int member = column->argument / NR_FIGURES;
	const struct profile_weight *weight = &((const struct profile_row *)row)->weights[member];
	u64 whole = ((const struct profile_table *)context)->members[member].period;

	switch (column->argument % NR_FIGURES) {
	case FIGURE_CHILDREN:
		return percent_of(weight->children, whole);
	case FIGURE_OVERHEAD:
		return percent_of(weight->period, whole);
	case FIGURE_SAMPLES:
		return (double)weight->count;
	default:
		return (double)weight->period;
	}
}

static void format_figure(const struct column *column, const void *row, const void *context,
			  GString *cell)
{
	const struct profile_weight *weight =
		&((const struct profile_row *)row)->weights[column->argument / NR_FIGURES];
	enum figure figure = column->argument % NR_FIGURES;

	if (is_share(figure))
		cell_percent(cell, figure_value(column, row, context));
	else
		cell_number(cell, figure == FIGURE_SAMPLES ? weight->count : weight->period);
}

static void add_figure(GArray *columns, const struct profile_table *table, enum figure figure,
		       const char *title)
{
	for (unsigned int i = 0; i < table->nr_members; i++) {
		g_autofree char *name = g_strdup_printf("%s %u", title, i);
		const struct column column = {
			.name = g_string_chunk_insert_const(table->profile->names, name),
			.title = { i ? NULL : title, table->members[i].event->name },
			.span = i ? 0 : table->nr_members,
			.width = is_share(figure) ? 8 : 12,
			.flags = is_share(figure) ? COLUMN_KEY | COLUMN_HEAT : 0,
			.argument = i * NR_FIGURES + figure,
			.format = format_figure,
			.value = figure_value,
		};

		g_array_append_val(columns, column);
	}
}

GArray *profile_figure_columns(const struct profile_table *table, struct profile_figures figures)
{
	GArray *columns = g_array_new(false, false, sizeof(struct column));
	bool children = table->profile->children;

	if (children)
		add_figure(columns, table, FIGURE_CHILDREN, "Children");
	add_figure(columns, table, FIGURE_OVERHEAD,
		   children && !table->profile->hierarchy ? "Self" : "Overhead");
	if (figures.samples)
		add_figure(columns, table, FIGURE_SAMPLES, "Samples");
	if (figures.period)
		add_figure(columns, table, FIGURE_PERIOD, "Period");
	return columns;
}

static const char *const key_titles[NR_SORT_KEYS] = {
	[SORT_PID] = "    Pid:Command",
	[SORT_TID] = "    Tid:Command",
	[SORT_TGID] = "   Tgid:Command",
	[SORT_COMM] = "Command",
	[SORT_DSO] = "Shared Object",
	[SORT_SYMBOL] = "Symbol",
	[SORT_CPU] = "CPU",
	[SORT_SRCLINE] = "Source:Line",
	[SORT_SRCFILE] = "Source File",
	[SORT_DSO_FROM] = "Source Shared Object",
	[SORT_DSO_TO] = "Target Shared Object",
	[SORT_SYMBOL_FROM] = "Source Symbol",
	[SORT_SYMBOL_TO] = "Target Symbol",
	[SORT_MISPREDICT] = "Branch Mispredicted",
	[SORT_IN_TX] = "Branch in transaction",
	[SORT_ABORT] = "Transaction abort",
	[SORT_CYCLES] = "Basic Block Cycles",
	[SORT_SRCLINE_FROM] = "From Source:Line",
	[SORT_SRCLINE_TO] = "To Source:Line",
	[SORT_HISTORY_PREDICTED] = "Predicted",
	[SORT_HISTORY_ABORT] = "Abort",
	[SORT_HISTORY_CYCLES] = "Cycles",
};

static void append_function(enum sort_key key, const struct profile_spot *spot, GString *cell)
{
	const struct code *code = sort_key_code(key, spot);

	g_string_append_printf(cell, "[%c] ", code_level(sort_key_code(key, spot)));
	if (spot->inlined)
		g_string_append_printf(cell, "%s (inlined)", spot->inlined);
	else if (code->symbol)
		g_string_append(cell, code->symbol->name);
	else
		g_string_append_printf(cell, "%#.16" PRIx64, code->offset);
}

static const char *describe_prediction(const struct branch *branch)
{
	if (branch->predicted)
		return "N";
	return branch->mispredicted ? "Y" : "N/A";
}

/* NULL for a key whose cell is not a ready text. */
static const char *key_text(enum sort_key key, const struct profile_spot *spot)
{
	const struct code *code = sort_key_code(key, spot);

	switch (key) {
	case SORT_COMM:
		return spot->comm;
	case SORT_DSO:
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return code_object(code);
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM:
	case SORT_SRCLINE_TO:
		return code_source(code);
	case SORT_SRCFILE:
		return code_source_file(code) ?: "";
	case SORT_MISPREDICT:
		return describe_prediction(&spot->branch);
	case SORT_IN_TX:
		return spot->branch.in_transaction ? "T" : ".";
	case SORT_ABORT:
		return spot->branch.aborted ? "A" : ".";
	case SORT_CYCLES:
		return spot->branch.cycles ? NULL : "-";
	default:
		return NULL;
	}
}

static double key_value(const struct column *column, const void *data,
			const void *context G_GNUC_UNUSED)
{
	const struct profile_row *row = data;
	const struct history_sums *history = &row->history;

	switch (column->argument) {
	case SORT_HISTORY_PREDICTED:
		return percent_of(history->predicted, history->count);
	case SORT_HISTORY_ABORT:
		return (double)history->aborted;
	case SORT_HISTORY_CYCLES:
		return (double)profile_history_cycles(history);
	default:
		return row->spot.branch.cycles;
	}
}

static void format_key(const struct column *column, const void *row, const void *context,
		       GString *cell)
{
	const struct profile_spot *spot = &((const struct profile_row *)row)->spot;
	enum sort_key key = column->argument;
	const char *text = key_text(key, spot);

	if (text)
		g_string_append(cell, text);
	else if (key == SORT_PID || key == SORT_TID)
		g_string_append_printf(cell, "%7d:%s", spot->tid, spot->thread_name);
	else if (key == SORT_TGID)
		g_string_append_printf(cell, "%7d:%s", spot->pid, spot->process_name);
	else if (key == SORT_CPU)
		g_string_append_printf(cell, "%.3d", (s32)spot->cpu);
	else if (key == SORT_HISTORY_PREDICTED)
		g_string_append_printf(cell, "%.1f%%", key_value(column, row, context));
	else if (column->value)
		cell_fixed(cell, key_value(column, row, context), 0);
	else
		append_function(key, spot, cell);
}

/* On a narrow screen, these come first: without them, most rows look alike. */
static bool is_telling(enum sort_key key)
{
	switch (key) {
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM:
	case SORT_SRCLINE_TO:
	case SORT_SRCFILE:
	case SORT_MISPREDICT:
	case SORT_CYCLES:
		return true;
	default:
		return false;
	}
}

GArray *profile_key_columns(const struct profile *profile)
{
	GArray *columns = g_array_new(false, false, sizeof(struct column));

	for (unsigned int i = 0; i < profile->order.nr_keys; i++) {
		enum sort_key key = profile->order.keys[i];
		bool is_figure = key == SORT_CYCLES || key >= SORT_HISTORY_PREDICTED;
		const struct column column = {
			.name = sort_key_name(key),
			.title = { NULL, key_titles[key] },
			.flags = COLUMN_LEFT | (is_telling(key) ? COLUMN_KEY : 0),
			.argument = key,
			.format = format_key,
			.value = is_figure ? key_value : NULL,
		};

		g_array_append_val(columns, column);
	}
	return columns;
}

void profile_append_levels(const struct profile *profile, GString *text)
{
	const struct sort_order *order = &profile->order;

	for (unsigned int i = 0; i < order->nr_keys; i++) {
		const char *title = key_titles[order->keys[i]];

		if (i)
			g_string_append(text,
					order->levels[i] == order->levels[i - 1] ? "+" : " / ");
		g_string_append(text, title + strspn(title, " "));
	}
}

/* A column's argument. */
enum block_figure {
	BLOCK_AVERAGE = 1 << 0,
	BLOCK_SHARE = 1 << 1,
};

static double block_value(const struct column *column, const void *row, const void *context)
{
	const struct profile_block *block = row;
	const struct profile_table *table = context;
	bool average = column->argument & BLOCK_AVERAGE;
	u64 cycles = average ? profile_block_average(block) : block->cycles;

	if (column->argument & BLOCK_SHARE)
		return percent_of(cycles, average ? table->average_cycles : table->cycles);
	return (double)cycles;
}

static void format_block_figure(const struct column *column, const void *row, const void *context,
				GString *cell)
{
	double value = block_value(column, row, context);

	if (column->argument & BLOCK_SHARE)
		cell_percent(cell, value);
	else if (value >= 1e6)
		g_string_append_printf(cell, "%.1fM", value / 1e6);
	else if (value >= 1e3)
		g_string_append_printf(cell, "%.1fK", value / 1e3);
	else
		cell_fixed(cell, value, 0);
}

static void format_range(const struct column *column G_GNUC_UNUSED, const void *row,
			 const void *context G_GNUC_UNUSED, GString *cell)
{
	const struct profile_block *block = row;

	g_string_append_printf(cell, "[%s -> %s]", block->start_source, block->end_source);
}

static void format_block_object(const struct column *column G_GNUC_UNUSED, const void *row,
				const void *context G_GNUC_UNUSED, GString *cell)
{
	g_string_append(cell, code_object(((const struct profile_block *)row)->end));
}

static struct column block_figure(const char *title, u32 figure, unsigned int flags)
{
	return (struct column){ .name = title,
				.title = { NULL, title },
				.width = strlen(title),
				.flags = flags,
				.argument = figure,
				.format = format_block_figure,
				.value = block_value };
}

GArray *profile_block_columns(void)
{
	const struct column all[] = {
		block_figure("Sampled Cycles%", BLOCK_SHARE, COLUMN_KEY | COLUMN_HEAT),
		block_figure("Sampled Cycles", 0, 0),
		block_figure("Avg Cycles%", BLOCK_AVERAGE | BLOCK_SHARE, COLUMN_HEAT),
		block_figure("Avg Cycles", BLOCK_AVERAGE, COLUMN_KEY),
		{ .name = "range",
		  .title = { NULL, "[Program Block Range]" },
		  .width = 70,
		  .flags = COLUMN_KEY,
		  .format = format_range },
		{ .name = "object",
		  .title = { NULL, "Shared Object" },
		  .width = 20,
		  .format = format_block_object },
	};

	return g_array_append_vals(g_array_new(false, false, sizeof(*all)), all, G_N_ELEMENTS(all));
}

char *profile_table_heading(const struct profile_table *table)
{
	double count = (double)profile_table_sum(table).nr_samples;
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	return g_strdup_printf("Samples: %" PRIu64 "%c of event%s '%s'", (u64)count, *unit,
			       table->has_several_events ? "s" : "", table->title);
}

char *profile_branch_statistics(const struct profile *profile)
{
	GString *text = g_string_new(NULL);

	for (enum branch_kind kind = 0; kind < NR_BRANCH_KINDS; kind++) {
		if (profile->kinds.of[kind])
			g_string_append_printf(text, "%8s: %5.1f%%\n", branch_kind_name(kind),
					       kind_percent(&profile->kinds, kind));
	}
	return g_string_free(text, !text->len);
}
