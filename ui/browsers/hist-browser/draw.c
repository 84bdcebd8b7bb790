/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shares out the screen of a hist_browser, and draws what is around its table. */
#include "ui/browsers/hist-browser/private.h"
#include "ui/fit.h"
#include "util/base/text.h"

#define MIN_ROWS 3 /* no banner or heading is drawn at the cost of these */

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
	cut_end(title, terminal_width());
	terminal_fill_row(0, STYLE_BAR);
	terminal_write(0, 0, 0, title->str, STYLE_BAR);
}

/* "< 3/250 >": which of the top rows has the cursor, and on which sides there are more columns. */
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
		g_string_append_printf(line, "  ! %u note%s", browser->nr_notes,
				       plural(browser->nr_notes));
	keys_append_hints(offered, line, MAX(room, 0));
	if (browser->message)
		g_string_assign(line, browser->message);
	cut_end(line, width);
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

		cut_end(line, terminal_width());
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

	terminal_clear();
	if (top)
		draw_title(browser, text);
	if (browser->view->banner && banner_room > MIN_ROWS)
		top += draw_lines(
			browser->view->banner(browser->context, terminal_width(), banner_room), top,
			banner_room, STYLE_PLAIN);
	top += nr_headings;

	hist_table_draw(browser, nr_headings, top, draw_footer(browser, top, bottom) - top);
	if (bottom < terminal_height())
		draw_status(browser, bottom, text);
}
