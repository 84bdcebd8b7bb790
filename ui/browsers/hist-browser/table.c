/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws the headings and the rows of a hist_browser. */
#include "ui/browsers/hist-browser/private.h"
#include "ui/fit.h"
#include "util/base/text.h"

#define SIGN_WIDTH 2 /* "+ " */
#define INDENT 2
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
#define SURVEYED_ROWS 1000

static enum style heat_style(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

static const char *fold_sign(const struct hist_node *node)
{
	if (!node->foldable)
		return "  ";
	return node->unfolded ? "- " : "+ ";
}

static bool is_tree_column(const struct hist_browser *browser, const struct hist_column *column)
{
	return !g_strcmp0(column->column.name, browser->view->tree_column);
}

static void indent(const struct hist_node *node, GString *text)
{
	g_string_prepend(text, fold_sign(node));
	for (unsigned int i = 0; i < INDENT * (node->depth - 1); i++)
		g_string_prepend_c(text, ' ');
}

static void format_cell(const struct hist_browser *browser, const struct hist_column *column,
			const struct hist_node *node, GString *cell)
{
	hist_column_format(column, node->row, cell);
	if (is_tree_column(browser, column))
		indent(node, cell);
}

static void format_text_row(const struct hist_browser *browser, const struct hist_node *node,
			    GString *text)
{
	g_string_assign(text, node->text);
	if (browser->folds)
		indent(node, text);
}

/* Chooses up to @height rows around the cursor. */
static void choose_rows(struct hist_browser *browser, int height)
{
	GPtrArray *rows = browser->visible;
	struct hist_node *node = browser->cursor;
	int y = CLAMP(browser->cursor_y, 0, height - 1), above = 0;

	browser->page = height;
	g_ptr_array_set_size(rows, 0);
	for (; node && (int)rows->len < height;
	     node = hist_tree_next(&browser->tree, node, WALK_VISIBLE))
		g_ptr_array_add(rows, node);
	/* Near the end, fill the screen from above. */
	y = MAX(y, height - (int)rows->len);
	for (node = browser->cursor; node && above < y; above++) {
		node = hist_tree_previous(&browser->tree, node, WALK_VISIBLE);
		if (!node)
			break;
		g_ptr_array_insert(rows, 0, node);
	}
	g_ptr_array_set_size(rows, MIN((int)rows->len, height));
	browser->drawn_y = above;
}

/* Finds the key columns that say nothing here, such as remote HITMs on one node. */
static void survey_columns(struct hist_browser *browser)
{
	const GPtrArray *rows = browser->tree.root.children;

	for (guint i = 0; i < browser->layout.columns->len; i++) {
		struct hist_column *surveyed = browser->layout.columns->pdata[i];
		const struct column *column = &surveyed->column;

		surveyed->all_zero = (column->flags & COLUMN_KEY) && column->value && rows->len &&
				     !browser->view->fixed_order;
		for (guint row = 0; surveyed->all_zero && row < MIN(rows->len, SURVEYED_ROWS);
		     row++) {
			const struct hist_node *node = rows->pdata[row];

			surveyed->all_zero =
				node->text || !column->value(column, node->row, surveyed->context);
		}
	}
	browser->columns_surveyed = true;
}

/* Widens the columns for the visible rows. Returns the width of the widest text row. */
static int measure(struct hist_browser *browser, GString *cell)
{
	int text_end = 0;

	for (guint row = 0; row < browser->visible->len; row++) {
		const struct hist_node *node = browser->visible->pdata[row];

		if (node->text) {
			format_text_row(browser, node, cell);
			text_end = MAX(text_end, (int)text_width(cell->str));
		}
		for (guint i = 0; !node->text && i < browser->layout.columns->len; i++) {
			struct hist_column *column = browser->layout.columns->pdata[i];

			format_cell(browser, column, node, cell);
			column->wanted = MAX(column->wanted, (int)text_width(cell->str));
		}
	}
	return text_end;
}

static void place_columns(struct hist_browser *browser, int text_end)
{
	struct hist_layout *layout = &browser->layout;
	const struct hist_column *revealed = hist_layout_find(layout, browser->column_to_reveal);

	layout->full_names = !browser->full_names || *browser->full_names;
	if (!browser->columns_surveyed)
		survey_columns(browser);
	hist_layout_place(layout, browser->folds ? SIGN_WIDTH : 0, terminal_width(), text_end);
	if (revealed)
		hist_layout_reveal(layout, revealed);
	g_clear_pointer(&browser->column_to_reveal, g_free);
}

/* As terminal_write(), with what the user searches for marked. */
static void write_marked(const struct hist_browser *browser, int y, int x, int margin,
			 const char *text, enum style style)
{
	const GString *wanted = browser->wanted;
	bool marks = wanted->len && g_utf8_validate(wanted->str, -1, NULL);

	for (const char *match; marks && (match = strcasestr(text, wanted->str));
	     text = match + wanted->len) {
		g_autofree char *before = g_strndup(text, match - text);
		g_autofree char *found = g_strndup(match, wanted->len);

		x = terminal_write(y, x, margin, before, style);
		x = terminal_write(y, x, margin, found, style | STYLE_MARKED);
	}
	terminal_write(y, x, margin, text, style);
}

static void draw_cell(const struct hist_browser *browser, const struct hist_column *column, int y,
		      GString *cell, enum style style)
{
	const struct hist_layout *layout = &browser->layout;
	int x = hist_layout_x(layout, column);

	cut_end(cell, column->width);
	if (!(column->column.flags & COLUMN_LEFT))
		x += column->width - (int)text_width(cell->str);
	cut_end(cell, layout->screen_width - x);
	write_marked(browser, y, x, column->pinned ? 0 : layout->margin, cell->str, style);
}

static double heat_of(const struct hist_column *column, const void *row)
{
	return column->column.flags & COLUMN_HEAT
		       ? column->column.value(&column->column, row, column->context)
		       : 0;
}

/* A share has its own colour, and what names the row has that of the hottest share. */
static enum style cell_style(const struct hist_browser *browser, const struct hist_column *column,
			     const void *row)
{
	const GPtrArray *columns = browser->layout.columns;
	double heat = heat_of(column, row);

	for (guint i = 0; (column->column.flags & COLUMN_IDENTITY) && i < columns->len; i++)
		heat = MAX(heat, heat_of(columns->pdata[i], row));
	if (heat < WARM_PERCENT && browser->view->style)
		return browser->view->style(browser->context, row);
	return heat_style(heat);
}

static void draw_row(const struct hist_browser *browser, const struct hist_node *node, int y,
		     int text_end, GString *cell)
{
	const struct hist_layout *layout = &browser->layout;
	bool selected = node == browser->cursor;

	if (selected)
		terminal_fill_row(y, STYLE_SELECTED);
	if (node->text) {
		format_text_row(browser, node, cell);
		write_marked(browser, y, -CLAMP(text_end - layout->screen_width, 0, layout->scroll),
			     0, cell->str, selected ? STYLE_SELECTED : heat_style(node->percent));
		return;
	}
	if (browser->folds && (node->depth == 1 || !browser->view->tree_column))
		terminal_write(y, 0, 0, fold_sign(node), selected ? STYLE_SELECTED : STYLE_PLAIN);
	for (guint i = 0; i < layout->placed->len; i++) {
		const struct hist_column *column = layout->placed->pdata[i];

		if (!hist_layout_shows(layout, column))
			continue;
		format_cell(browser, column, node, cell);
		if ((column->column.flags & COLUMN_LEFT) && !is_tree_column(browser, column) &&
		    !browser->layout.full_names)
			cut_middle(cell, MIN(column->width,
					     layout->screen_width - hist_layout_x(layout, column)));
		draw_cell(browser, column, y, cell,
			  selected ? STYLE_SELECTED : cell_style(browser, column, node->row));
	}
}

static bool is_last_shown(const struct hist_layout *layout, guint index)
{
	while (++index < layout->placed->len) {
		if (hist_layout_shows(layout, layout->placed->pdata[index]))
			return false;
	}
	return true;
}

/* Draws the heading of the group that starts at placed column @first, over its shown columns. */
static guint draw_group(const struct hist_layout *layout, guint first, int y, GString *cell)
{
	const struct hist_column *column = layout->placed->pdata[first], *last = column;
	int x = hist_layout_x(layout, column), width;

	for (; first + 1 < layout->placed->len; first++) {
		const struct hist_column *next = layout->placed->pdata[first + 1];

		if (next->group != column->group || !hist_layout_shows(layout, next))
			break;
		last = next;
	}
	width = hist_layout_x(layout, last) + last->width - x;
	g_string_truncate(cell, 0);
	if (width >= (int)text_width(column->group) + 4)
		column_span_title(cell, column->group, width);
	else
		column_pad(cell, column->group, width, false);
	/* At the right edge it may reach over the columns that did not fit. */
	cut_end(cell, is_last_shown(layout, first) ? layout->screen_width - x : width);
	terminal_write(y, x, column->pinned ? 0 : layout->margin, cell->str, STYLE_HEADING);
	return first;
}

/* @line is 0 for the upper headings and 1 for the lower. */
static void draw_headings(const struct hist_browser *browser, int line, int y, GString *cell)
{
	const struct hist_layout *layout = &browser->layout;

	for (guint i = 0; i < layout->placed->len; i++) {
		const struct hist_column *column = layout->placed->pdata[i];
		bool sorts = !g_strcmp0(column->column.name, browser->sort_column);

		if (!hist_layout_shows(layout, column))
			continue;
		if (!line && column->group) {
			i = draw_group(layout, i, y, cell);
			continue;
		}
		g_string_assign(cell, column->column.title[line] ?: "");
		draw_cell(browser, column, y, cell, sorts ? STYLE_SELECTED : STYLE_HEADING);
	}
}

void hist_table_draw(struct hist_browser *browser, int nr_headings, int top, int height)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int text_end;

	choose_rows(browser, height);
	text_end = measure(browser, text);
	place_columns(browser, text_end);
	for (int i = 1; i <= nr_headings; i++)
		draw_headings(browser, 2 - i, top - i, text);
	for (guint i = 0; i < browser->visible->len; i++)
		draw_row(browser, browser->visible->pdata[i], top + (int)i, text_end, text);
}
