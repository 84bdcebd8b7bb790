/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call chains as perf prints them. */
#include "ui/stdio/print.h"

#include "ui/callchain-view.h"

#define MARGIN "            "
#define LEVEL "          "
#define TRUNK "---"
#define FLAT_VALUE_MARGIN "           "
#define FLAT_FRAME_MARGIN "                "

struct graph {
	const struct callchain_view *view;
	GString *text;
	const char *margin;
};

/* A level of the graph, counted from 0, and the levels up to it that have a vertical bar. */
struct level {
	unsigned int depth;
	u32 bars;
};

/* As in perf, levels that are 32 apart share a bar. */
static u32 bar_of(unsigned int depth)
{
	return UINT32_C(1) << depth % 32;
}

/* Starts a line, up to and with the place of @level's own bar. */
static void draw_bars(const struct graph *graph, struct level level)
{
	size_t first = graph->text->len + strlen(graph->margin), step = strlen(LEVEL) + 1;
	size_t start = graph->text->len, end = first + level.depth * step + 1;

	g_string_set_size(graph->text, end);
	memset(graph->text->str + start, ' ', end - start);
	for (unsigned int depth = 0; depth <= level.depth; depth++)
		if (level.bars & bar_of(depth))
			graph->text->str[first + depth * step] = '|';
}

static void draw_value(const struct graph *graph, struct level level, struct call_weight weight,
		       u64 base)
{
	draw_bars(graph, level);
	g_string_append(graph->text, "--");
	callchain_append_value(graph->view, weight, base, graph->text);
	g_string_append(graph->text, "--");
}

static void draw_frame(const struct graph *graph, const struct call_node *node)
{
	callchain_append_frame(graph->view, node, graph->text);
	g_string_append_c(graph->text, '\n');
}

/* Draws the run of frames that starts at @node, and returns its last. */
static const struct call_node *draw_run(const struct graph *graph, struct level level,
					const struct call_node *node, u64 base)
{
	const struct call_node *end = call_node_run_end(node);

	draw_value(graph, level, node->total, base);
	draw_frame(graph, node);
	while (node != end) {
		node = node->children;
		draw_bars(graph, level);
		g_string_append(graph->text, LEVEL);
		draw_frame(graph, node);
	}
	return end;
}

/* A fractal ends a level with what its entries leave of @base. */
static void draw_rest(const struct graph *graph, struct level level, struct call_weight rest,
		      u64 base)
{
	const struct callchain_options *options = &graph->view->options;

	if (options->style != CALLCHAIN_FRACTAL || !rest.period || rest.period == base ||
	    (options->value == CALLCHAIN_COUNT && !rest.count))
		return;
	level.bars &= ~bar_of(level.depth);
	draw_value(graph, level, rest, base);
	g_string_append(graph->text, options->branch_counts ? "[...] (calltrace)\n" : "[...]\n");
}

static void draw_children(const struct graph *graph, struct level level,
			  const struct call_node *parent, u64 base)
{
	const struct callchain_view *view = graph->view;
	struct call_weight rest = { base, parent->total.count - parent->self.count };
	unsigned int nr_drawn = 0;

	for (const struct call_node *node = parent->children; callchain_shows(view, node);
	     node = node->next) {
		const struct call_node *end;

		rest.period -= node->total.period;
		rest.count -= node->total.count;
		draw_bars(graph, level);
		g_string_append(graph->text, LEVEL "\n");
		if (!callchain_shows(view, node->next) &&
		    (view->options.style != CALLCHAIN_FRACTAL || !rest.period))
			level.bars &= ~bar_of(level.depth);
		end = draw_run(graph, level, node, base);
		draw_children(
			graph,
			(struct level){ level.depth + 1, level.bars | bar_of(level.depth + 1) },
			end, callchain_base(view, end));
		if (++nr_drawn == view->options.limit)
			break;
	}
	draw_rest(graph, level, rest, base);
}

/* The frames that all chains start with need no value. Returns the last of them. */
static const struct call_node *draw_trunk(struct graph *graph, const struct call_node *node)
{
	const struct call_node *end = call_node_run_end(node);
	unsigned int nr_drawn = 1;

	if (graph->view->options.omit_trunk_start) {
		if (node == end)
			return end;
		node = node->children;
	}
	g_string_append(graph->text, MARGIN "|\n" MARGIN TRUNK);
	draw_frame(graph, node);
	graph->margin = MARGIN "   ";
	while (node != end && nr_drawn++ != graph->view->options.limit) {
		node = node->children;
		g_string_append(graph->text, graph->margin);
		draw_frame(graph, node);
	}
	return end;
}

static void draw_graph(const struct callchain_view *view, u64 own, GString *text)
{
	const struct call_node *root = &view->tree->root, *top = root, *first = root->children;
	struct graph graph = { .view = view, .text = text, .margin = MARGIN };
	size_t start = text->len;

	if (callchain_shows(view, first) && !callchain_shows(view, first->next) &&
	    first->total.period == own)
		top = draw_trunk(&graph, first);
	draw_children(&graph, (struct level){ 0, bar_of(0) }, top, callchain_base(view, root));
	if (text->len > start)
		g_string_append_c(text, '\n');
}

static void list_chains(const struct callchain_view *view, GString *text)
{
	size_t count = callchain_count_ends(view);

	for (size_t i = 0; i < count; i++) {
		const struct call_node *end = view->tree->ends->pdata[i];

		if (view->options.style == CALLCHAIN_FOLDED) {
			callchain_append_value(view, end->self, view->whole, text);
			callchain_append_chain(end, ";", g_string_append_c(text, ' '));
		} else {
			/* perf counts the chains that go on from here too. */
			callchain_append_value(view, end->total, view->whole,
					       g_string_append(text, FLAT_VALUE_MARGIN));
			g_string_append(text, "\n" FLAT_FRAME_MARGIN);
			callchain_append_chain(end, "\n" FLAT_FRAME_MARGIN, text);
			g_string_append_c(text, '\n');
		}
		g_string_append_c(text, '\n');
	}
}

static void append_view(GString *text, const struct callchain_view *view, u64 own)
{
	if (view->options.style == CALLCHAIN_FLAT || view->options.style == CALLCHAIN_FOLDED)
		list_chains(view, text);
	else
		draw_graph(view, own, text);
}

void callchain_append_tree(GString *text, const struct call_tree *tree, u64 own, u64 whole)
{
	append_view(text, &(struct callchain_view){ tree, *stacks_options(tree->stacks), whole },
		    own);
}

void callchain_print_row(FILE *out, struct stacks *stacks, const struct c2c_row *row, u64 whole)
{
	AUTO(call_tree_free) struct call_tree *tree = call_tree_of_row(stacks, row);
	struct callchain_view view = { tree, *stacks_options(stacks), whole };
	g_autoptr(GString) text = g_string_sized_new(4096);

	view.options.threshold = 0;
	append_view(text, &view, tree->root.total.period);
	fwrite(text->str, 1, text->len, out);
}
