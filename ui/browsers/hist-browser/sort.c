/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorting a hist_browser by any column. Rows sort among their siblings; ties keep their order. */
#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser/private.h"

struct sort_key {
	struct hist_node *node;
	double value;
	const char *text;
};

static int compare_keys(const void *left, const void *right, void *direction)
{
	const struct sort_key *a = left, *b = right;

	return GPOINTER_TO_INT(direction) *
	       (COMPARE(a->value, b->value) ?: g_strcmp0(a->text, b->text));
}

/* Figures start with the largest, and what names a row with the smallest. */
static bool starts_with_largest(const struct column *column)
{
	return column->value && !(column->flags & COLUMN_IDENTITY);
}

void hist_sort_nodes(const struct hist_browser *browser, GPtrArray *nodes)
{
	const struct hist_column *by = hist_layout_find(&browser->layout, browser->sort_column);
	bool descending = (by && starts_with_largest(&by->column)) != browser->reversed;
	g_autoptr(GStringChunk) texts = NULL;
	g_autoptr(GString) cell = NULL;
	g_autofree struct sort_key *keys = NULL;

	if ((!by && !descending) || nodes->len < 2)
		return;
	texts = g_string_chunk_new(256);
	cell = g_string_new(NULL);
	keys = g_new0(struct sort_key, nodes->len);
	for (guint i = 0; i < nodes->len; i++) {
		struct hist_node *node = keys[i].node = nodes->pdata[i];

		if (node->text)
			continue;
		if (!by) {
			keys[i].value = i;
		} else if (by->column.value) {
			keys[i].value = by->column.value(&by->column, node->row, by->context);
		} else {
			hist_column_format(by, node->row, cell);
			keys[i].text = g_string_chunk_insert(texts, cell->str);
			keys[i].value = by->column.flags & COLUMN_LEFT ? 0 : (double)cell->len;
		}
	}
	g_qsort_with_data(keys, (int)nodes->len, sizeof(*keys), compare_keys,
			  GINT_TO_POINTER(descending ? -1 : 1));
	for (guint i = 0; i < nodes->len; i++)
		nodes->pdata[i] = keys[i].node;
}

/* Who sorts wants to see what comes first. */
static void apply(struct hist_browser *browser)
{
	browser->cursor = NULL;
	hist_browser_rearrange(browser);
	hist_browser_reveal_column(browser, browser->sort_column);
}

/* The choices are the view's own order, as 0, and then the columns from left to right. */
static guint current_choice(const struct hist_browser *browser)
{
	const struct hist_layout *layout = &browser->layout;
	guint index;

	return g_ptr_array_find(layout->placed, hist_layout_find(layout, browser->sort_column),
				&index)
		       ? index + 1
		       : 0;
}

static void choose(struct hist_browser *browser, guint choice)
{
	const struct hist_column *column =
		choice ? browser->layout.placed->pdata[choice - 1] : NULL;

	g_free(browser->sort_column);
	browser->sort_column = column ? g_strdup(column->column.name) : NULL;
	browser->reversed = false;
	apply(browser);
}

void hist_sort_ask(struct hist_browser *browser)
{
	const GPtrArray *placed = browser->layout.placed;
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	guint choice = current_choice(browser);

	g_ptr_array_add(labels, g_strdup("The report's order"));
	for (guint i = 0; i < placed->len; i++)
		g_ptr_array_add(labels, hist_column_label(placed->pdata[i]));
	if (dialog_choose("Sort by", labels, &choice))
		choose(browser, choice);
}

void hist_sort_step(struct hist_browser *browser, bool right)
{
	guint nr_choices = browser->layout.placed->len + 1;

	choose(browser, (current_choice(browser) + (right ? 1 : nr_choices - 1)) % nr_choices);
}

void hist_sort_reverse(struct hist_browser *browser)
{
	browser->reversed = !browser->reversed;
	apply(browser);
}
