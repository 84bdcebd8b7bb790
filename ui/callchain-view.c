/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/callchain-view.h"

#include "ui/column.h"

static u64 period_below(const struct call_node *node)
{
	return node->total.period - node->self.period;
}

u64 callchain_base(const struct callchain_view *view, const struct call_node *parent)
{
	if (view->options.style != CALLCHAIN_FRACTAL)
		return view->whole;
	return parent->parent ? period_below(parent) : parent->total.period;
}

/* perf rounds the least period down to a whole number, but up in a fractal. */
static bool reaches_threshold(const struct callchain_view *view, u64 period)
{
	return (double)period + 1 > (double)view->whole * (view->options.threshold / 100);
}

bool callchain_shows(const struct callchain_view *view, const struct call_node *node)
{
	if (!node)
		return false;
	if (view->options.style != CALLCHAIN_FRACTAL)
		return reaches_threshold(view, node->total.period);
	return (double)node->total.period >=
	       (double)period_below(node->parent) * (view->options.threshold / 100);
}

size_t callchain_count_ends(const struct callchain_view *view)
{
	const GPtrArray *ends = view->tree->ends;
	size_t most = MIN(ends->len, view->options.limit ?: ends->len), count = 0;

	while (count < most &&
	       reaches_threshold(view, ((const struct call_node *)ends->pdata[count])->self.period))
		count++;
	return count;
}

void callchain_append_value(const struct callchain_view *view, struct call_weight weight, u64 base,
			    GString *text)
{
	if (view->options.value == CALLCHAIN_PERCENT)
		cell_percent(text, percent_of(weight.period, base));
	else
		cell_number(text,
			    view->options.value == CALLCHAIN_PERIOD ? weight.period : weight.count);
}

void callchain_append_frame(const struct callchain_view *view, const struct call_node *node,
			    GString *text)
{
	g_string_append(text, node->frame->label);
	if (view->options.branch_counts)
		branch_tally_describe(node->branches ?: &(struct branch_tally){ 0 }, text);
}

void callchain_append_chain(const struct call_node *end, const char *separator, GString *text)
{
	if (end->parent->frame) {
		callchain_append_chain(end->parent, separator, text);
		g_string_append(text, separator);
	}
	g_string_append(text, end->frame->label);
}
