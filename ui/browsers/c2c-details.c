/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The details of one cache line: a picture of its bytes, and who touched which. */
#include "ui/browsers/c2c-browser.h"
#include "ui/data-columns.h"
#include "ui/finding-words.h"

#define PICTURE_FRAME (LINE_PICTURE_HEAD + 2) /* with the verdict above, and a blank row below */
#define MIN_FIELD_ROWS 2

struct c2c_details_view {
	struct c2c_browser *browser;
	const struct c2c_line *line;
	struct c2c_view columns; /* their context */
	struct hist_browser *table;
	struct c2c_jump departure;
};

static const struct finding *finding_of(const struct c2c_details_view *view)
{
	return analysis_line(view->browser->analysis, view->browser->hists->contention,
			     view->line->id);
}

static void add_rows(void *context, struct hist_node *parent)
{
	const struct c2c_details_view *view = context;

	if (parent->row) {
		c2c_add_chains(view->browser, parent, view->line, parent->row);
		return;
	}
	for (size_t i = 0; i < view->line->nr_rows; i++)
		hist_node_add(parent, &view->line->rows[i], view->browser->hists->stacks);
}

static bool keeps(void *context, const void *row)
{
	const struct c2c_details_view *view = context;

	return c2c_filter_keeps_row(view->browser->filter, row);
}

static GPtrArray *draw_picture(void *context, size_t width, size_t height)
{
	const struct c2c_details_view *view = context;
	const struct c2c_browser *browser = view->browser;
	const struct finding *finding;
	g_autofree char *cost = NULL;
	GPtrArray *rows;

	if (browser->hide_picture || width < MIN_PICTURE_WIDTH ||
	    height < PICTURE_FRAME + MIN_FIELD_ROWS)
		return NULL;
	finding = finding_of(view);
	if (height > PICTURE_FRAME + MIN_FIELD_ROWS)
		cost = describe_cost(analysis_terms(browser->analysis), finding);
	rows = line_picture(finding, browser->hists->contention->line_size, width,
			    height - PICTURE_FRAME - !!cost);
	if (cost)
		g_ptr_array_insert(rows, 0, g_steal_pointer(&cost));
	g_ptr_array_insert(
		rows, 0,
		g_strdup_printf("%s: %s", verdict_title(finding->verdict), finding->title));
	g_ptr_array_add(rows, g_strdup(""));
	return rows;
}

/* One column for all stores, since which of perf's three counts them depends on the CPU. */
static void add_store_total(GArray *columns)
{
	struct column *first = column_find(columns, "store_l1_hit"), total;

	if (!first)
		return;
	total = *first;
	total.name = "stores";
	total.title[1] = "All";
	total.argument = COUNTS_AS(COUNT_STORES);
	total.span++;
	first->span = 0;
	first->flags &= ~COLUMN_KEY;
	g_array_insert_val(columns, first - (struct column *)columns->data, total);
}

/* It is pinned, so it leaves the group of columns that it heads in the text. */
static void narrow_offset(GArray *columns)
{
	struct column *offset = column_find(columns, "offset"), *next = offset + 1;

	next->title[0] = offset->title[0];
	next->span = offset->span - 1;
	offset->title[0] = "CL";
	offset->title[1] = "Off";
	offset->span = 0;
	offset->width = strlen("0x38");
}

/* The columns of the text report, made fit for a narrow screen. */
static GArray *details_columns(const struct c2c_view *view)
{
	static const char *const naming[] = { "pid", "tid", "field" };
	GArray *columns = c2c_row_columns(view);

	narrow_offset(columns);
	if (!column_find(columns, "field"))
		data_add_row_columns(columns);
	for (size_t i = 0; i < G_N_ELEMENTS(naming); i++) {
		if (column_find(columns, naming[i]))
			column_find(columns, naming[i])->flags |= COLUMN_KEY;
	}
	add_store_total(columns);
	return columns;
}

/* Brings the table up to date with the settings that all views share. */
static void refresh(struct c2c_details_view *view)
{
	struct c2c_browser *browser = view->browser;

	view->columns = browser->view;
	view->columns.analysis = browser->analysis;
	hist_browser_clear_columns(view->table);
	hist_browser_add_columns(view->table, details_columns(&view->columns), &view->columns,
				 NULL);
	c2c_filter_apply(browser->filter, view->table);
}

/* Of the selected row or frame; or NULL. */
static const struct code *selected_code(const struct c2c_details_view *view)
{
	const struct hist_node *node = hist_browser_selected(view->table);

	if (!node)
		return NULL;
	return node->text ? node->row : ((const struct c2c_row *)node->row)->code;
}

static void annotate(struct c2c_details_view *view)
{
	const struct annotate_target target = { view->browser->hists, view->line,
						selected_code(view) };

	if (target.code)
		annotate_browse(&target, &view->browser->annotate);
}

static void explain(const struct c2c_details_view *view)
{
	g_autofree char *name = g_strdup_printf("Cacheline 0x%" PRIx64, view->line->address);

	c2c_explain(analysis_terms(view->browser->analysis), finding_of(view), name);
}

static bool handle(void *context, enum request request)
{
	struct c2c_details_view *view = context;
	struct c2c_browser *browser = view->browser;

	switch (request) {
	case REQUEST_ANNOTATE:
		annotate(view);
		return true;
	case REQUEST_GO_TO_FUNCTION:
		view->departure =
			(struct c2c_jump){ SCREEN_FUNCTIONS, view->line, selected_code(view) };
		return false;
	case REQUEST_EXPLAIN:
		explain(view);
		return true;
	case REQUEST_PICTURE:
		browser->hide_picture = !browser->hide_picture;
		return true;
	case REQUEST_NODE_INFO:
		browser->view.node_info = (browser->view.node_info + 1) % NR_NODE_INFOS;
		refresh(view);
		hist_browser_reveal_column(view->table, "nodes");
		return true;
	case REQUEST_FILTER:
		c2c_filter_ask(browser->filter, view->table);
		return true;
	default:
		return false;
	}
}

static const struct hist_view details_view = {
	.requests = BIT(REQUEST_ANNOTATE) | BIT(REQUEST_GO_TO_FUNCTION) | BIT(REQUEST_EXPLAIN) |
		    BIT(REQUEST_PICTURE) | BIT(REQUEST_NODE_INFO) | BIT(REQUEST_FILTER) |
		    BIT(REQUEST_BACK),
	.opens = REQUEST_ANNOTATE,
	.add_rows = add_rows,
	.handle = handle,
	.keeps = keeps,
	.banner = draw_picture,
};

struct c2c_details_view *c2c_details_view_new(struct c2c_browser *browser,
					      const struct c2c_line *line)
{
	struct c2c_details_view *view = g_new0(struct c2c_details_view, 1);
	g_autofree char *title = g_strdup_printf("Cacheline 0x%" PRIx64, line->address);

	view->browser = browser;
	view->line = line;
	view->table = hist_browser_new(&details_view, view, browser->notes);
	hist_browser_set_title(view->table, title, NULL);
	hist_browser_share_full_names(view->table, &browser->full_symbols);
	return view;
}

void c2c_details_view_free(struct c2c_details_view *view)
{
	hist_browser_free(view->table);
	g_free(view);
}

struct c2c_jump c2c_details_view_run(struct c2c_details_view *view)
{
	refresh(view);
	view->departure = (struct c2c_jump){ .screen = SCREEN_CALLER };
	hist_browser_run(view->table);
	return view->departure;
}
