/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cacheline view: the table of contended lines, with their call chains. */
#include "ui/browsers/c2c-browser.h"

#include <pthread.h>

#include "ui/abridge.h"
#include "util/base/text.h"

/* Past this, a common prefix of the fields is said once. */
#define DATA_WIDTH 24
#define KEY_POLL_US 2000

struct c2c_cacheline_view {
	struct c2c_browser *browser;
	struct hist_browser *table;
	struct c2c_jump departure;

	/*
	 * Judging a line may read debug information and study thousands like it, so a thread does
	 * that while the user scrolls. It has the analysis and the session to itself meanwhile.
	 */
	const struct c2c_line *in_work; /* or NULL */
	pthread_t worker;
	GAsyncQueue *results;		   /* its label */
	GHashTable *labels;		   /* struct c2c_line * -> its verdict and data */
	const struct c2c_line *unlabelled; /* the first that was drawn without them */
};

static void add_rows(void *context, struct hist_node *parent)
{
	const struct c2c_browser *browser = ((struct c2c_cacheline_view *)context)->browser;

	if (parent->row) {
		c2c_add_chains(browser, parent, parent->row, NULL);
		return;
	}
	for (size_t i = 0; i < browser->hists->nr_lines; i++)
		hist_node_add(parent, &browser->hists->lines[i], browser->hists->stacks);
}

static bool keeps(void *context, const void *line)
{
	const struct c2c_cacheline_view *view = context;

	return c2c_filter_keeps_line(view->browser->filter, line);
}

/* A line is also found by the code in its details. */
static bool matches(void *context, const void *row, const char *wanted)
{
	const struct c2c_cacheline_view *view = context;
	const struct c2c_line *line = row;

	for (size_t i = 0; i < line->nr_rows; i++) {
		const struct code *code = line->rows[i].code;

		if (((code->symbol && hist_text_matches(code->symbol->name, wanted)) ||
		     hist_text_matches(code_object(code), wanted) ||
		     hist_address_matches(code->ip, wanted)) &&
		    c2c_filter_keeps_row(view->browser->filter, &line->rows[i]))
			return true;
	}
	return hist_address_matches(line->address, wanted) ||
	       hist_text_matches(g_hash_table_lookup(view->labels, line), wanted);
}

static bool handle(void *context, enum request request)
{
	struct c2c_cacheline_view *view = context;
	const struct c2c_line *line = c2c_selected_row(view->table);

	switch (request) {
	case REQUEST_DETAILS:
		if (line)
			view->departure = c2c_browse_line(view->browser, line);
		c2c_filter_apply(view->browser->filter, view->table);
		return view->departure.screen == SCREEN_CALLER;
	case REQUEST_SHOW_FUNCTIONS:
		view->departure = (struct c2c_jump){ .screen = SCREEN_FUNCTIONS };
		return false;
	case REQUEST_SHOW_WAITS:
		view->departure = (struct c2c_jump){ .screen = SCREEN_WAITS };
		return false;
	case REQUEST_GO_TO_FUNCTION:
		view->departure = (struct c2c_jump){ .screen = SCREEN_FUNCTIONS, .line = line };
		return false;
	case REQUEST_FILTER:
		c2c_filter_ask(view->browser->filter, view->table);
		return true;
	default:
		return false;
	}
}

static char *make_label(const struct c2c_browser *browser, const struct c2c_line *line)
{
	const struct finding *finding =
		analysis_line(browser->analysis, browser->hists->contention, line->id);
	g_autofree char *data = abridge_title(finding, DATA_WIDTH);

	/* One whole name says more than the ends of two. */
	if (text_width(data) > DATA_WIDTH && strstr(data, ", ")) {
		g_autofree char *all = g_steal_pointer(&data);

		data = g_strdup_printf("%.*s, ..", (int)(strstr(all, ", ") - all), all);
	}
	return g_strdup_printf("%.*s: %s", (int)strcspn(verdict_words[finding->verdict], "-"),
			       verdict_words[finding->verdict], data);
}

static void *work(void *context)
{
	struct c2c_cacheline_view *view = context;

	g_async_queue_push(view->results, make_label(view->browser, view->in_work));
	return NULL;
}

static void end_work(struct c2c_cacheline_view *view, char *label)
{
	pthread_join(view->worker, NULL);
	g_hash_table_insert(view->labels, (void *)g_steal_pointer(&view->in_work), label);
	view->unlabelled = NULL;
	hist_browser_set_working(view->table, false);
}

static void finish_work(void *context)
{
	struct c2c_cacheline_view *view = context;

	end_work(view, g_async_queue_pop(view->results));
}

static bool label_next_line(void *context)
{
	struct c2c_cacheline_view *view = context;
	char *label = NULL;

	if (!view->in_work) {
		const struct c2c_line *line = g_steal_pointer(&view->unlabelled);

		if (!line)
			return false;
		view->in_work = line;
		/* The columns of --data ask the analysis themselves, as they are drawn. */
		if (view->browser->view.analysis ||
		    pthread_create(&view->worker, NULL, work, view)) {
			view->in_work = NULL;
			g_hash_table_insert(view->labels, (void *)line,
					    make_label(view->browser, line));
			return true;
		}
		hist_browser_set_working(view->table, true);
	}
	while (!label && !terminal_has_key())
		label = g_async_queue_timeout_pop(view->results, KEY_POLL_US);
	if (label)
		end_work(view, label);
	return label;
}

static void format_label(const struct column *column G_GNUC_UNUSED, const void *line,
			 const void *context, GString *cell)
{
	struct c2c_cacheline_view *view = (struct c2c_cacheline_view *)context;
	const char *label = g_hash_table_lookup(view->labels, line);

	g_string_append(cell, label ?: "");
	if (!label && !view->unlabelled)
		view->unlabelled = line;
}

static const struct hist_view cacheline_view = {
	.requests = BIT(REQUEST_DETAILS) | BIT(REQUEST_SHOW_FUNCTIONS) |
		    BIT(REQUEST_GO_TO_FUNCTION) | BIT(REQUEST_FILTER) | BIT(REQUEST_QUIT),
	.opens = REQUEST_DETAILS,
	.add_rows = add_rows,
	.handle = handle,
	.keeps = keeps,
	.matches = matches,
	.idle = label_next_line,
	.finish_work = finish_work,
};

static void format_top_code(const struct column *column, const void *row,
			    const void *context G_GNUC_UNUSED, GString *cell)
{
	const struct c2c_line *line = row;
	const struct code *code = NULL;
	u64 most = 0;

	for (size_t i = 0; i < line->nr_rows; i++) {
		u64 count = c2c_row_count(&line->rows[i], column->argument);

		code = count > most ? line->rows[i].code : code;
		most = MAX(most, count);
	}
	if (code)
		g_string_append(cell, code->symbol ? code->symbol->brief : code_object(code));
}

/* On a narrow screen, the data's name says more than the counts of all loads and stores. */
static GArray *cacheline_columns(const struct c2c_view *view)
{
	const struct column top_code = { .name = "symbol",
					 .title = { "Most contended", "code" },
					 .flags = COLUMN_LEFT | COLUMN_KEY,
					 .argument = view->hists->displayed,
					 .format = format_top_code };
	GArray *columns = c2c_line_columns(view);

	column_find(columns, "loads")->flags &= ~COLUMN_KEY;
	column_find(columns, "stores")->flags &= ~COLUMN_KEY;
	if (c2c_coalesce_has(&view->hists->coalesce, COALESCE_IADDR))
		g_array_append_val(columns, top_code);
	return columns;
}

struct c2c_cacheline_view *c2c_cacheline_view_new(struct c2c_browser *browser)
{
	struct c2c_cacheline_view *view = g_new0(struct c2c_cacheline_view, 1);
	const struct column label = { "data",
				      { NULL, "Sharing and data" },
				      .flags = COLUMN_LEFT | COLUMN_KEY,
				      .format = format_label };
	const struct c2c_hists *hists = browser->hists;

	view->browser = browser;
	view->results = g_async_queue_new();
	view->labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	view->table = hist_browser_new(&cacheline_view, view, browser->notes);
	if (browser->has_waits)
		hist_browser_offer(view->table, REQUEST_SHOW_WAITS);
	hist_browser_set_title(view->table, "Shared Data Cache Line Table",
			       c2c_display_kind(hists->display)->title);
	hist_browser_share_full_names(view->table, &browser->full_symbols);
	hist_browser_add_columns(view->table, cacheline_columns(&browser->view), &browser->view,
				 NULL);
	hist_browser_add_columns(
		view->table,
		g_array_append_vals(g_array_new(false, false, sizeof(label)), &label, 1), view,
		"symbol");
	if (!hists->nr_lines)
		hist_browser_set_footer(view->table, c2c_hists_why_empty(hists));
	return view;
}

void c2c_cacheline_view_free(struct c2c_cacheline_view *view)
{
	hist_browser_free(view->table);
	g_async_queue_unref(view->results);
	g_hash_table_unref(view->labels);
	g_free(view);
}

struct c2c_jump c2c_cacheline_view_run(struct c2c_cacheline_view *view, struct c2c_jump arrival)
{
	const void *line = arrival.line;

	c2c_filter_apply(view->browser->filter, view->table);
	if (line)
		c2c_filter_select(view->browser->filter, view->table, &line, 1);
	view->departure = (struct c2c_jump){ .screen = SCREEN_CALLER };
	hist_browser_run(view->table);
	return view->departure;
}
