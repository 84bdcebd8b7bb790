/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws a hist_browser: title, banner, headings, rows, footer and status line. */
#include "ui/browsers/hist-private.h"
#include "ui/wrap.h"
#include "util/text.h"

#define SIGN_WIDTH 2 /* "+ " */
#define INDENT 2
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
#define SURVEYED_ROWS 1000
#define MIN_ROWS 3 /* no banner or heading is drawn at the cost of these */
#define MIN_WIDTH_WITH_TAIL 9
#define ELLIPSIS "\u2026"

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
	browser->cursor_y = above;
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

	if (!browser->columns_surveyed)
		survey_columns(browser);
	hist_layout_place(layout, browser->folds ? SIGN_WIDTH : 0, terminal_width(), text_end);
	if (revealed)
		hist_layout_reveal(layout, revealed);
	g_clear_pointer(&browser->column_to_reveal, g_free);
}

static void cut(GString *text, int width)
{
	if ((int)text_width(text->str) <= width)
		return;
	g_string_truncate(text, text_prefix(text->str, MAX(width - 1, 0)));
	g_string_append(text, ELLIPSIS);
}

/* Names often differ only at their ends: handler_12, file.c:40. */
static void cut_middle(GString *text, int width)
{
	int excess = (int)text_width(text->str) - width;
	size_t head;

	if (excess <= 0 || width < MIN_WIDTH_WITH_TAIL)
		return;
	head = text_prefix(text->str, width * 2 / 3);
	/* One column more for the ellipsis, and another if a wide character is in the way. */
	g_string_erase(text, (gssize)head, (gssize)text_prefix(text->str + head, excess + 1));
	if ((int)text_width(text->str) >= width)
		g_string_erase(text, (gssize)head, (gssize)text_prefix(text->str + head, 2));
	g_string_insert(text, (gssize)head, ELLIPSIS);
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

	cut(cell, column->width);
	if (!(column->column.flags & COLUMN_LEFT))
		x += column->width - (int)text_width(cell->str);
	cut(cell, layout->screen_width - x);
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
	cut(cell, width);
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

static int count_headings(const struct hist_browser *browser)
{
	const GPtrArray *columns = browser->layout.columns;

	if (browser->hide_headings || !columns->len)
		return 0;
	for (guint i = 0; i < columns->len; i++) {
		const struct hist_column *column = columns->pdata[i];

		if (column->group || column->column.title[0])
			return 2;
	}
	return 1;
}

static void draw_title(const struct hist_browser *browser, GString *title)
{
	const struct hist_column *by = hist_layout_find(&browser->layout, browser->sort_column);
	g_autofree char *label = by ? hist_column_label(by) : NULL;
	const char *order = label ?: browser->default_order;
	const char *reversed = browser->reversed ? ", reversed" : "";

	g_string_assign(title, browser->title ?: "");
	if (browser->default_order)
		g_string_append_printf(title, "     (%u entries, sorted on %s%s)",
				       browser->tree.root.shown->len, order, reversed);
	else if (order)
		g_string_append_printf(title, "     (sorted on %s%s)", order, reversed);
	else if (browser->reversed)
		g_string_append(title, "     (reversed)");
	cut(title, terminal_width());
	terminal_fill_row(0, STYLE_BAR);
	terminal_write(0, 0, 0, title->str, STYLE_BAR);
}

/* "< 3/250 >": which of the top rows the cursor is in, and on which sides there are more columns.
 */
static char *describe_position(const struct hist_browser *browser)
{
	const struct hist_node *top = browser->cursor;

	while (top && top->depth > 1)
		top = top->parent;
	return g_strdup_printf("%c %u/%u %c", browser->layout.scroll ? '<' : ' ',
			       top ? top->position + 1 : 0, browser->tree.root.shown->len,
			       hist_layout_has_more(&browser->layout) ? '>' : ' ');
}

static void draw_status(const struct hist_browser *browser, int y, GString *line)
{
	g_autofree char *position = describe_position(browser);
	/* Writing in the last cell would scroll some terminals. */
	int width = terminal_width() - 1, room = width - (int)strlen(position);
	u64 offered = hist_browser_offers(browser);

	g_string_truncate(line, 0);
	if (offered & BIT(REQUEST_HELP))
		g_string_append(line, "? - help");
	if (browser->filter)
		g_string_append_printf(line, "  [%s]", browser->filter);
	if (offered & BIT(REQUEST_NOTES))
		g_string_append_printf(line, "  ! %u note%s", browser->notes->lines->len,
				       plural(browser->notes->lines->len));
	keys_append_hints(offered, line, MAX(room, 0));
	if (browser->message)
		g_string_assign(line, browser->message);
	cut(line, width);
	if (terminal_write(y, 0, 0, line->str, browser->message ? STYLE_HEADING : STYLE_PLAIN) <=
	    room)
		terminal_write(y, room, 0, position, STYLE_PLAIN);
}

/* Draws at most @height of @lines, which may be NULL, and frees them. Returns how many. */
static int draw_lines(GPtrArray *lines, int y, int height, enum style style)
{
	int count = 0;

	for (; lines && count < MIN((int)lines->len, height); count++) {
		g_autoptr(GString) line = g_string_new(lines->pdata[count]);

		cut(line, terminal_width());
		terminal_write(y + count, 0, 0, line->str, style);
	}
	if (lines)
		g_ptr_array_unref(lines);
	return count;
}

/* Draws it in the rows from @top to before @bottom, and returns where the table must end. */
static int draw_footer(const struct hist_browser *browser, int top, int bottom)
{
	const char *text = browser->footer;
	GPtrArray *lines;

	if (!browser->cursor && browser->tree.root.children->len)
		text = "Note: no row passes the filter. F chooses another.";
	if (!text)
		return bottom;
	lines = wrap_text(text, terminal_width());
	if (browser->cursor)
		top = bottom - MIN((int)lines->len, (bottom - top) / 4);
	else if (top + (int)lines->len < bottom)
		top++;
	draw_lines(lines, top, bottom - top, browser->cursor ? STYLE_ASIDE : STYLE_PLAIN);
	return browser->cursor ? top : bottom;
}

void hist_browser_draw(struct hist_browser *browser)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int top = terminal_height() > 2, bottom = terminal_height() - (terminal_height() > 1);
	int nr_headings = CLAMP(bottom - top - MIN_ROWS, 0, count_headings(browser));
	int banner_room = (bottom - top - nr_headings) / 2;
	int text_end;

	terminal_clear();
	if (top)
		draw_title(browser, text);
	if (browser->view->banner && banner_room > MIN_ROWS)
		top += draw_lines(
			browser->view->banner(browser->context, terminal_width(), banner_room), top,
			banner_room, STYLE_PLAIN);
	top += nr_headings;

	choose_rows(browser, draw_footer(browser, top, bottom) - top);
	text_end = measure(browser, text);
	place_columns(browser, text_end);
	for (int i = 1; i <= nr_headings; i++)
		draw_headings(browser, 2 - i, top - i, text);
	for (guint i = 0; i < browser->visible->len; i++)
		draw_row(browser, browser->visible->pdata[i], top + (int)i, text_end, text);
	if (bottom < terminal_height())
		draw_status(browser, bottom, text);
}
