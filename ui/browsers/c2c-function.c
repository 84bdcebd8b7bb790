/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function view: reader, contending writer, cache line. */
#include "c2c.h"
#include "ui/browsers/c2c-filter.h"
#include "ui/browsers/dialog.h"
#include "ui/data-columns.h"
#include "ui/function-columns.h"
#include "util/advice/analysis.h"

struct c2c_function_view {
	struct c2c_function_view_args args;
	struct c2c_functions *functions;
	struct function_view columns;
	struct hist_browser *table;
	struct c2c_jump departure;

	/* Naming a line's data may read debug information, so it is done between keys. */
	GHashTable *explained;		   /* the lines whose findings are at hand */
	const struct c2c_line *unlabelled; /* the first that was drawn without its finding */

	char *wanted;	      /* by the last search */
	struct c2c_view data; /* what labels a line */
	GHashTable *leads;    /* the functions (struct function *) under which that may be found */
};

static void add_rows(void *context, struct hist_node *parent)
{
	struct c2c_function_view *view = context;
	struct c2c_function_entry *entry = (struct c2c_function_entry *)parent->row;
	const struct c2c_function_entry *rows = view->functions->readers;
	size_t count = view->functions->nr_readers;

	if (entry) {
		if (entry->level == FUNCTION_READER)
			c2c_functions_expand(view->functions, entry);
		rows = entry->children;
		count = entry->nr_children;
	}
	for (size_t i = 0; i < count; i++)
		hist_node_add(parent, &rows[i], rows[i].level != FUNCTION_LINE);
}

/* A writer stays with its lines, whoever it belongs to: it is what the reader contends with. */
static bool keeps(void *context, const void *row)
{
	const struct c2c_function_view *view = context;
	const struct c2c_function_entry *entry = row;

	if (entry->level == FUNCTION_READER)
		return view->args.of_lock_callers ||
		       c2c_filter_keeps_function(view->args.filter, code_function(entry->code));
	if (entry->level == FUNCTION_LINE)
		return c2c_filter_keeps_line(view->args.filter, entry->line);
	for (size_t i = 0; i < entry->nr_children; i++) {
		if (c2c_filter_keeps_line(view->args.filter, entry->children[i].line))
			return true;
	}
	return false;
}

static void label_line(const struct c2c_function_entry *entry, void *context, GString *label)
{
	struct c2c_function_view *view = context;

	if (g_hash_table_contains(view->explained, entry->line))
		data_label_line(entry, &view->data, label);
	else if (!view->unlabelled)
		view->unlabelled = entry->line;
}

static bool label_next_line(void *context)
{
	struct c2c_function_view *view = context;
	const struct c2c_line *line = g_steal_pointer(&view->unlabelled);

	if (!line)
		return false;
	analysis_line(view->args.analysis, view->args.hists->contention, line->id);
	g_hash_table_add(view->explained, (void *)line);
	g_clear_pointer(&view->wanted, g_free);
	return true;
}

static bool matches(void *context, const void *row, const char *wanted)
{
	struct c2c_function_view *view = context;
	const struct c2c_function_entry *entry = row;
	g_autoptr(GString) label = NULL;

	if (entry->level != FUNCTION_LINE)
		return hist_text_matches(entry->code->symbol->name, wanted);
	label = g_string_new(NULL);
	if (g_hash_table_contains(view->explained, entry->line))
		data_label_line(entry, &view->data, label);
	return hist_address_matches(entry->line->address, wanted) ||
	       hist_text_matches(label->str, wanted);
}

/* Whether @line, its label or one of its writers may match. */
static bool is_lead(const struct c2c_function_view *view, const struct c2c_line *line)
{
	for (size_t i = 0; i < line->nr_rows; i++) {
		const struct c2c_row *row = &line->rows[i];

		if (c2c_row_count(row, COUNTS_AS(COUNT_STORES)) && row->code->symbol &&
		    hist_text_matches(row->code->symbol->name, view->wanted))
			return true;
	}
	return hist_address_matches(line->address, view->wanted) ||
	       g_hash_table_contains(view->explained, line);
}

static void find_leads(struct c2c_function_view *view)
{
	const struct c2c_hists *hists = view->args.hists;

	g_hash_table_remove_all(view->leads);
	for (size_t i = 0; i < hists->nr_lines; i++) {
		const struct c2c_line *line = &hists->lines[i];

		if (!is_lead(view, line))
			continue;
		for (size_t j = 0; j < line->nr_rows; j++) {
			if (line->rows[j].code->symbol)
				g_hash_table_add(view->leads,
						 (void *)code_function(line->rows[j].code));
		}
	}
}

/* The hierarchy can be the square of the rows in size, so a search looks at the rows first. */
static bool may_hold(void *context, const void *row, const char *wanted)
{
	struct c2c_function_view *view = context;
	const struct c2c_function_entry *entry = row;

	if (g_strcmp0(wanted, view->wanted) != 0) {
		g_free(view->wanted);
		view->wanted = g_strdup(wanted);
		find_leads(view);
	}
	return g_hash_table_contains(view->leads, code_function(entry->code));
}

/* The selected line; under a function, the first of its lines that the filter keeps. Or NULL. */
static const struct c2c_line *line_under(struct c2c_function_view *view,
					 struct c2c_function_entry *entry)
{
	const struct c2c_line *line = entry->line;

	if (entry->level == FUNCTION_READER)
		c2c_functions_expand(view->functions, entry);
	for (size_t i = 0; !line && i < entry->nr_children; i++) {
		if (keeps(view, &entry->children[i]))
			line = line_under(view, &entry->children[i]);
	}
	return line;
}

static const struct c2c_line *selected_line(struct c2c_function_view *view)
{
	const struct hist_node *node = hist_browser_selected(view->table);

	return node ? line_under(view, (struct c2c_function_entry *)node->row) : NULL;
}

static void select_function(struct c2c_function_view *view, const struct c2c_jump *jump)
{
	const struct c2c_function_entry *entry =
		c2c_functions_locate(view->functions, jump->line, jump->code);
	const void *path[FUNCTION_LINE + 1];

	if (!entry) {
		hist_browser_say(view->table, "No function that reads 0x%" PRIx64 " has a row here",
				 jump->line->address);
		return;
	}
	if (jump->code && code_function(jump->code) != code_function(entry->code))
		hist_browser_say(view->table,
				 "That code has no row here; this is the line's top reader");
	for (const struct c2c_function_entry *above = entry; above; above = above->parent)
		path[above->level] = above;
	c2c_filter_select(view->args.filter, view->table, path, entry->level + 1);
}

/* Comes here from another view, which may have changed the filter. */
static void arrive(struct c2c_function_view *view, struct c2c_jump jump)
{
	c2c_filter_apply(view->args.filter, view->table);
	if (jump.line)
		select_function(view, &jump);
}

/* A line stands for the writer above it. */
static void show_profile(struct c2c_function_view *view)
{
	const struct hist_node *node = hist_browser_selected(view->table);
	const struct c2c_function_entry *entry = node ? node->row : NULL;

	view->args.browse_profile(view->args.context,
				  entry ? entry->code ?: entry->parent->code : NULL);
}

static bool handle(void *context, enum request request)
{
	struct c2c_function_view *view = context;

	switch (request) {
	case REQUEST_DETAILS:
		if (selected_line(view))
			arrive(view,
			       view->args.browse_line(view->args.context, selected_line(view)));
		return true;
	case REQUEST_GO_TO_LINE:
		view->departure.line = selected_line(view);
		return false;
	case REQUEST_LOCK_CALLERS:
		if (view->args.hists->stacks) {
			view->departure.screen =
				view->args.of_lock_callers ? SCREEN_FUNCTIONS : SCREEN_LOCK_CALLERS;
			return false;
		}
		hist_browser_say(view->table,
				 "That needs call chains: record with --call-graph dwarf");
		return true;
	case REQUEST_SHOW_WAITS:
		view->departure.screen = SCREEN_WAITS;
		return false;
	case REQUEST_SHOW_PROFILE:
		show_profile(view);
		return true;
	case REQUEST_FILTER:
		c2c_filter_ask(view->args.filter, view->table);
		return true;
	default:
		return false;
	}
}

static const struct hist_view function_view = {
	.requests = BIT(REQUEST_DETAILS) | BIT(REQUEST_SHOW_LINES) | BIT(REQUEST_GO_TO_LINE) |
		    BIT(REQUEST_LOCK_CALLERS) | BIT(REQUEST_SHOW_PROFILE) | BIT(REQUEST_FILTER),
	.opens = REQUEST_DETAILS,
	.tree_column = "function",
	.add_rows = add_rows,
	.handle = handle,
	.keeps = keeps,
	.matches = matches,
	.may_hold = may_hold,
	.idle = label_next_line,
};

struct c2c_function_view *c2c_function_view_new(const struct c2c_function_view_args *args)
{
	struct c2c_function_view *view = g_new0(struct c2c_function_view, 1);
	g_autofree char *ranking = function_ranking(args->hists);
	g_autoptr(GError) error = NULL;

	dialog_say_busy("Finding the functions", args->hists->nr_lines);
	view->args = *args;
	view->data = (struct c2c_view){ .hists = args->hists, .analysis = args->analysis };
	view->functions = c2c_functions_new(args->hists);
	view->columns = (struct function_view){ view->functions, label_line, view };
	view->explained = g_hash_table_new(NULL, NULL);
	view->leads = g_hash_table_new(NULL, NULL);
	view->table = hist_browser_new(&function_view, view, args->notes);
	if (args->has_waits)
		hist_browser_offer(view->table, REQUEST_SHOW_WAITS);
	hist_browser_set_title(view->table,
			       args->of_lock_callers
				       ? "Shared Data Functions Table, by locks' callers"
				       : "Shared Data Functions Table",
			       ranking);
	hist_browser_share_full_names(view->table, args->full_symbols);
	hist_browser_add_columns(view->table, function_columns(&view->columns), &view->columns,
				 NULL);
	hist_browser_set_footer(view->table, c2c_functions_check(&args->hists->coalesce, &error)
						     ? view->functions->note
						     : error->message);
	return view;
}

void c2c_function_view_free(struct c2c_function_view *view)
{
	hist_browser_free(view->table);
	g_hash_table_unref(view->explained);
	g_hash_table_unref(view->leads);
	g_free(view->wanted);
	c2c_functions_free(view->functions);
	g_free(view);
}

struct c2c_jump c2c_function_view_run(struct c2c_function_view *view, struct c2c_jump arrival)
{
	arrive(view, arrival);
	view->departure = (struct c2c_jump){ .screen = SCREEN_LINES };
	hist_browser_run(view->table);
	return view->departure;
}
