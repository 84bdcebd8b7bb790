/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorting a hist_browser by any column. Rows sort among their siblings; ties keep their order. */
#include "util/base/sort.h"
#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser/private.h"

struct text_key {
	struct hist_node *node;
	const char *text;
	size_t length; /* 0 unless the column is aligned right */
};

static int compare_texts(const void *left, const void *right, void *descending)
{
	const struct text_key *a = descending ? right : left, *b = descending ? left : right;

	return COMPARE(a->length, b->length) ?: g_strcmp0(a->text, b->text);
}

static void sort_by_text(GPtrArray *nodes, const struct hist_column *by, bool descending)
{
	g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
	g_autoptr(GString) cell = g_string_new(NULL);
	g_autofree struct text_key *keys = g_new0(struct text_key, nodes->len);

	for (guint i = 0; i < nodes->len; i++) {
		const struct hist_node *node = keys[i].node = nodes->pdata[i];

		if (node->text)
			continue;
		hist_column_format(by, node->row, cell);
		keys[i].text = g_string_chunk_insert(texts, cell->str);
		keys[i].length = by->column.flags & COLUMN_LEFT ? 0 : cell->len;
	}
	g_qsort_with_data(keys, (int)nodes->len, sizeof(*keys), compare_texts,
			  GINT_TO_POINTER(descending));
	for (guint i = 0; i < nodes->len; i++)
		nodes->pdata[i] = keys[i].node;
}

/* The bits of a double rise with it if it is positive, and fall if it is negative. */
static u64 key_of_double(double value)
{
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return value < 0 ? ~bits : bits | BIT(63);
}

/* With no column to go @by, a row's value is its place. */
static void sort_by_value(GPtrArray *nodes, const struct hist_column *by, bool descending)
{
	g_autofree struct keyed *keys = g_new(struct keyed, 2 * (size_t)nodes->len);

	for (guint i = 0; i < nodes->len; i++) {
		const struct hist_node *node = nodes->pdata[i];
		double value = 0;

		if (!node->text)
			value = by ? by->column.value(&by->column, node->row, by->context) : i;
		keys[i] = (struct keyed){ key_of_double(descending ? -value : value), node };
	}
	sort_keyed(keys, keys + nodes->len, nodes->len);
	for (guint i = 0; i < nodes->len; i++)
		nodes->pdata[i] = (void *)keys[i].item;
}

void hist_sort_nodes(const struct hist_browser *browser, GPtrArray *nodes)
{
	const struct hist_column *by = hist_layout_find(&browser->layout, browser->sort_column);
	/* Figures start with the largest, and what names a row with the smallest. */
	bool is_figure = by && by->column.value && !(by->column.flags & COLUMN_IDENTITY);
	bool descending = is_figure != browser->reversed;

	if (nodes->len < 2 || (!by && !descending))
		return;
	if (by && !by->column.value)
		sort_by_text(nodes, by, descending);
	else
		sort_by_value(nodes, by, descending);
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
