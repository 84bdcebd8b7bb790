/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call tree as rows that a browser can fold. */
#include "ui/callchain-view.h"

static void row_free(gpointer data)
{
	struct callchain_row *row = data;

	g_clear_pointer(&row->children, g_ptr_array_unref);
	g_free(row->text);
	g_free(row);
}

/* Takes @text over, and makes *@rows if there are none yet. */
static struct callchain_row *add_row(GPtrArray **rows, GString *text, const struct call_node *node)
{
	struct callchain_row *row = g_new0(struct callchain_row, 1);

	row->text = g_string_free(text, false);
	row->code = node->frame->code;
	*rows = *rows ?: g_ptr_array_new_with_free_func(row_free);
	g_ptr_array_add(*rows, row);
	return row;
}

static GString *start_with_value(const struct callchain_view *view, struct call_weight weight,
				 u64 base)
{
	GString *text = g_string_new(NULL);

	callchain_append_value(view, weight, base, text);
	return g_string_append_c(text, ' ');
}

/* Adds a row for each frame below @top down to @end. */
static void add_frames(const struct callchain_view *view, GPtrArray **rows,
		       const struct call_node *top, const struct call_node *end)
{
	GString *text;

	if (end == top)
		return;
	add_frames(view, rows, top, end->parent);
	text = g_string_new(NULL);
	callchain_append_frame(view, end, text);
	add_row(rows, text, end);
}

/* Adds a row for @top with @weight, which unfolds to the frames down to @end. */
static struct callchain_row *add_run(const struct callchain_view *view, GPtrArray **rows,
				     const struct call_node *top, const struct call_node *end,
				     struct call_weight weight)
{
	u64 base = callchain_base(view, top->parent);
	GString *text = start_with_value(view, weight, base);
	struct callchain_row *row;

	callchain_append_frame(view, top, text);
	row = add_row(rows, text, top);
	row->percent = percent_of(weight.period, base);
	add_frames(view, &row->children, top, end);
	return row;
}

static void add_graph(const struct callchain_view *view, GPtrArray **rows,
		      const struct call_node *parent)
{
	unsigned int nr_added = 0;

	for (const struct call_node *node = parent->children; callchain_shows(view, node);
	     node = node->next) {
		const struct call_node *end = call_node_run_end(node);

		add_graph(view, &add_run(view, rows, node, end, node->total)->children, end);
		if (++nr_added == view->options.limit)
			break;
	}
}

static void add_chain(const struct callchain_view *view, GPtrArray **rows,
		      const struct call_node *end)
{
	const struct call_node *top = end;
	GString *text;

	while (top->parent->frame)
		top = top->parent;
	if (view->options.style == CALLCHAIN_FLAT) {
		add_run(view, rows, top, end, end->self);
		return;
	}
	text = start_with_value(view, end->self, view->whole);
	callchain_append_chain(end, ";", text);
	add_row(rows, text, top)->percent = percent_of(end->self.period, view->whole);
}

GPtrArray *callchain_rows(const struct call_tree *tree, u64 whole)
{
	const struct callchain_view view = { tree, *stacks_options(tree->stacks), whole };
	GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
	size_t count;

	if (view.options.style == CALLCHAIN_GRAPH || view.options.style == CALLCHAIN_FRACTAL) {
		add_graph(&view, &rows, &tree->root);
		return rows;
	}
	count = callchain_count_ends(&view);
	for (size_t i = 0; i < count; i++)
		add_chain(&view, &rows, tree->ends->pdata[i]);
	return rows;
}
