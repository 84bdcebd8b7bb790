/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The annotation view: a function's instructions, with source lines and samples. */
#include "ui/browsers/c2c-browser.h"

#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser.h"

struct annotate_view {
	const struct annotate_target *target;
	const struct annotate_options *options;
	const struct annotation *annotation;
	struct hist_browser *table;
	bool hide_source, full_paths;
};

static const struct annotation_line *line_at(const struct annotate_view *view, guint index)
{
	return &g_array_index(view->annotation->lines, struct annotation_line, index);
}

static const struct annotation_line *selected_line(const struct annotate_view *view)
{
	return hist_browser_selected(view->table)->row;
}

static double contended_share(const struct column *column G_GNUC_UNUSED, const void *row,
			      const void *context)
{
	const struct annotate_view *view = context;

	return percent_of(((const struct annotation_line *)row)->counts[ANNOTATION_CONTENDED],
			  view->annotation->contended);
}

static void format_count(const struct column *column, const void *row,
			 const void *context G_GNUC_UNUSED, GString *cell)
{
	u64 count = ((const struct annotation_line *)row)->counts[column->argument];

	if (count)
		g_string_append_printf(cell, "%" PRIu64, count);
}

static void format_offset(const struct column *column G_GNUC_UNUSED, const void *row,
			  const void *context G_GNUC_UNUSED, GString *cell)
{
	const struct annotation_line *line = row;

	if (line->on_line)
		g_string_append_printf(cell, "0x%x%s", line->first_offset,
				       line->last_offset != line->first_offset ? "+" : "");
}

static void format_address(const struct column *column G_GNUC_UNUSED, const void *row,
			   const void *context G_GNUC_UNUSED, GString *cell)
{
	const struct annotation_line *line = row;

	if (!line->source.path)
		g_string_append_printf(cell, "%s%" PRIx64, line->is_target ? "> " : "",
				       line->address);
}

static void append_place(const struct annotate_view *view, const char *lead,
			 const struct source_line *place, GString *cell)
{
	if (place->path)
		g_string_append_printf(cell, "%s%s:%u", lead,
				       view->full_paths ? place->path : place->file, place->line);
}

/* What @line shows of the arrow from @jump to its target, in two columns. */
static const char *arrow_part(const struct annotation_line *line,
			      const struct annotation_line *jump)
{
	const struct annotation_line *top, *bottom;

	if (!jump->target || jump->target == jump)
		return "  ";
	top = MIN(jump, jump->target);
	bottom = MAX(jump, jump->target);
	if (line == top)
		return "┌─";
	if (line == bottom)
		return "└─";
	return line > top && line < bottom ? "│ " : "  ";
}

static const char *direction(const struct annotation_line *line,
			     const struct annotation_line *selected)
{
	if (line == selected->target)
		return "→";
	if (!line->target)
		return " ";
	return line->target > line ? "↓" : "↑";
}

static void format_code(const struct column *column G_GNUC_UNUSED, const void *row,
			const void *view, GString *cell)
{
	const struct annotation_line *line = row, *selected = selected_line(view);

	g_string_append(cell, arrow_part(line, selected));
	if (!line->source.path) {
		g_string_append_printf(cell, "%s %s", direction(line, selected), line->text);
		return;
	}
	append_place(view, "", &line->source, cell);
	append_place(view, " inlined at ", &line->inlined_at, cell);
	g_string_append_printf(cell, "  %s", line->text);
}

static const char *contention_title(const struct c2c_hists *hists)
{
	return c2c_display_kind(hists->display)->column;
}

static GArray *annotate_columns(const struct c2c_hists *hists)
{
	const struct column all[] = {
		{ .name = "contended",
		  .title = { NULL, contention_title(hists) },
		  .width = 5,
		  .flags = COLUMN_IDENTITY | COLUMN_HEAT,
		  .argument = ANNOTATION_CONTENDED,
		  .format = format_count,
		  .value = contended_share },
		{ .name = "loads",
		  .title = { NULL, "Loads" },
		  .width = 5,
		  .flags = COLUMN_IDENTITY,
		  .argument = ANNOTATION_LOADS,
		  .format = format_count },
		{ .name = "stores",
		  .title = { NULL, "Stores" },
		  .width = 6,
		  .flags = COLUMN_IDENTITY,
		  .argument = ANNOTATION_STORES,
		  .format = format_count },
		{ .name = "offset",
		  .title = { NULL, "Off" },
		  .width = 4,
		  .flags = COLUMN_KEY,
		  .format = format_offset },
		{ .name = "address",
		  .title = { NULL, "Address" },
		  .width = 7,
		  .flags = COLUMN_KEY,
		  .format = format_address },
		{ .name = "code",
		  .title = { NULL, "  Source and instructions" },
		  .flags = COLUMN_LEFT | COLUMN_IDENTITY,
		  .format = format_code },
	};

	return g_array_append_vals(g_array_new(false, false, sizeof(*all)), all, G_N_ELEMENTS(all));
}

static void add_rows(void *context, struct hist_node *parent)
{
	const struct annotate_view *view = context;

	for (guint i = 0; i < view->annotation->lines->len; i++)
		hist_node_add(parent, line_at(view, i), false);
}

static bool keeps(void *context, const void *row)
{
	return !((struct annotate_view *)context)->hide_source ||
	       !((const struct annotation_line *)row)->source.path;
}

static enum style style_of(void *context G_GNUC_UNUSED, const void *row)
{
	return ((const struct annotation_line *)row)->source.path ? STYLE_ASIDE : STYLE_PLAIN;
}

/* @line may be NULL. */
static void select_line(struct annotate_view *view, const void *line)
{
	hist_browser_select(view->table, &line, 1);
}

static void select_hottest(struct annotate_view *view)
{
	const struct annotation_line *hottest = selected_line(view);

	for (guint i = 0; i < view->annotation->lines->len; i++) {
		if (line_at(view, i)->counts[ANNOTATION_CONTENDED] >
		    hottest->counts[ANNOTATION_CONTENDED])
			hottest = line_at(view, i);
	}
	select_line(view, hottest);
}

static void select_sampled(struct annotate_view *view, bool forward)
{
	guint count = view->annotation->lines->len;
	guint from = selected_line(view) - line_at(view, 0);

	for (guint i = 1; i < count; i++) {
		const struct annotation_line *line =
			line_at(view, (from + (forward ? i : count - i)) % count);

		if (line->counts[ANNOTATION_LOADS] || line->counts[ANNOTATION_STORES]) {
			select_line(view, line);
			return;
		}
	}
}

static void follow(struct annotate_view *view)
{
	const struct annotation_line *line = selected_line(view);
	struct annotate_target target = *view->target;
	struct code callee;

	if (line->target) {
		select_line(view, line->target);
	} else if (line->has_branch && annotation_code_at(target.code, line->branch, &callee)) {
		target.code = &callee;
		annotate_browse(&target, view->options);
	} else {
		hist_browser_say(view->table, "No jump or call to a known function here");
	}
}

static bool handle(void *context, enum request request)
{
	struct annotate_view *view = context;

	switch (request) {
	case REQUEST_FOLLOW:
		follow(view);
		return true;
	case REQUEST_HOTTEST:
		select_hottest(view);
		return true;
	case REQUEST_NEXT_SAMPLED:
	case REQUEST_PREVIOUS_SAMPLED:
		select_sampled(view, request == REQUEST_NEXT_SAMPLED);
		return true;
	case REQUEST_SOURCE:
		view->hide_source = !view->hide_source;
		hist_browser_set_filter(view->table, view->hide_source ? "no source" : NULL);
		return true;
	case REQUEST_FULL_PATHS:
		view->full_paths = !view->full_paths;
		return true;
	default:
		return false;
	}
}

static const struct hist_view annotate_view = {
	.requests = BIT(REQUEST_FOLLOW) | BIT(REQUEST_HOTTEST) | BIT(REQUEST_NEXT_SAMPLED) |
		    BIT(REQUEST_PREVIOUS_SAMPLED) | BIT(REQUEST_SOURCE) | BIT(REQUEST_FULL_PATHS) |
		    BIT(REQUEST_BACK),
	.fixed_order = true,
	.add_rows = add_rows,
	.handle = handle,
	.keeps = keeps,
	.style = style_of,
};

static void browse(struct annotate_view *view)
{
	const struct code *code = view->target->code;
	AUTO(hist_browser_free)
	struct hist_browser *table = hist_browser_new(&annotate_view, view, NULL);
	g_autofree char *title = g_strdup_printf(
		"%s  %s", code->symbol ? code->symbol->name : "[no symbol]", code->dso->long_name);

	view->table = table;
	hist_browser_set_title(table, title, NULL);
	hist_browser_add_columns(table, annotate_columns(view->target->hists), view, NULL);
	select_line(view, annotation_find(view->annotation, view->annotation->address));
	hist_browser_run(table);
	view->table = NULL;
}

void annotate_browse(const struct annotate_target *target, const struct annotate_options *options)
{
	struct dialog_wait wait = dialog_wait_start("Disassembling");
	g_autoptr(GError) error = NULL;
	AUTO(annotation_free)
	struct annotation *annotation =
		annotation_new(target, options, dialog_wait_progress(&wait), &error);

	if (annotation)
		browse(&(struct annotate_view){
			.target = target, .options = options, .annotation = annotation });
	else
		dialog_show_error("Cannot annotate", error);
}
