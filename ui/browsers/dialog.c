/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/dialog.h"

#include "ui/browsers/hist-browser.h"
#include "ui/fit.h"
#include "util/base/text.h"

#define WAIT_DELAY_US 200000
#define WAIT_STEP_US 20000
#define MANY_ROWS 100000

static void add_items(void *context, struct hist_node *parent)
{
	const GPtrArray *items = context;

	for (guint i = 0; i < items->len; i++)
		hist_node_add_text(parent, &items->pdata[i], items->pdata[i]);
}

static void show_page(const char *title, const char *text, size_t width)
{
	static const struct hist_view page = { .requests = BIT(REQUEST_CLOSE),
					       .is_dialog = true,
					       .add_rows = add_items };
	g_autoptr(GPtrArray) lines = wrap_text(text, width);
	AUTO(hist_browser_free) struct hist_browser *browser = hist_browser_new(&page, lines, NULL);

	hist_browser_set_title(browser, title, NULL);
	hist_browser_run(browser);
}

void dialog_show_lines(const char *title, const char *text)
{
	show_page(title, text, SIZE_MAX);
}

void dialog_show_prose(const char *title, const char *text)
{
	show_page(title, text, terminal_width());
}

void dialog_show_error(const char *title, const GError *error)
{
	g_autofree char *text = text_escape(error->message);

	if (!g_error_matches(error, C2C_ERROR, C2C_ERROR_CANCELLED))
		dialog_show_prose(title, text);
}

bool dialog_choose(const char *title, const GPtrArray *items, guint *choice)
{
	static const struct hist_view menu = { .requests = BIT(REQUEST_CHOOSE) | BIT(REQUEST_BACK),
					       .is_dialog = true,
					       .add_rows = add_items };
	AUTO(hist_browser_free)
	struct hist_browser *browser = hist_browser_new(&menu, (void *)items, NULL);
	const void *current = &items->pdata[*choice];

	hist_browser_set_title(browser, title, NULL);
	hist_browser_select(browser, &current, 1);
	if (hist_browser_run(browser) != REQUEST_CHOOSE)
		return false;
	*choice = (void *const *)hist_browser_selected(browser)->row - items->pdata;
	return true;
}

/* Of a line that is too long, the end is shown. */
static void show_bottom_row(const char *start, const char *rest)
{
	g_autofree char *raw = g_strconcat(start, rest, NULL);
	g_autofree char *text = text_escape(raw);
	int y = terminal_height() - 1;

	terminal_fill_row(y, STYLE_PLAIN);
	terminal_write(y, MIN(terminal_width() - 1 - (int)text_width(text), 0), 0, text,
		       STYLE_PLAIN);
	terminal_show();
}

static void edit(GString *line, int key)
{
	if (key == KEY_BACKSPACE) {
		const char *last = g_utf8_find_prev_char(line->str, line->str + line->len);

		g_string_truncate(line, last ? last - line->str : 0);
	} else if (key == CONTROL('u') || key == CONTROL('w')) {
		g_string_truncate(line, 0);
	} else if (key == CONTROL('z')) {
		terminal_suspend();
	} else if (key >= ' ' && key <= UINT8_MAX) {
		g_string_append_c(line, (char)key);
	}
}

bool dialog_read_line(const char *prompt, GString *line, void (*draw)(void *context), void *context)
{
	int key;

	do {
		if (!terminal_has_key()) {
			draw(context);
			terminal_show_cursor(true);
			show_bottom_row(prompt, line->str);
		}
		key = terminal_read_key();
		edit(line, key);
	} while (key != KEY_ENTER && key != KEY_ESCAPE && key != CONTROL('c') && key != KEY_CLOSED);
	terminal_show_cursor(false);
	return key == KEY_ENTER && g_utf8_validate(line->str, -1, NULL);
}

void dialog_say_busy(const char *activity, size_t nr_rows)
{
	if (nr_rows >= MANY_ROWS)
		show_bottom_row(activity, "...");
}

struct dialog_wait dialog_wait_start(const char *activity)
{
	return (struct dialog_wait){ activity, g_get_monotonic_time() + WAIT_DELAY_US };
}

/* A @total of 0 is an unknown one. */
static bool update_wait(void *context, G_GNUC_UNUSED unsigned int scan, u64 done, u64 total)
{
	struct dialog_wait *wait = context;
	s64 now = g_get_monotonic_time();
	g_autofree char *activity = NULL;

	if (now < wait->next_look)
		return true;
	wait->next_look = now + WAIT_STEP_US;
	activity = total ? g_strdup_printf("%s, %" PRIu64 "%%", wait->activity,
					   MIN(100 * done / total, 100))
			 : g_strdup(wait->activity);
	show_bottom_row(activity, "...  Ctrl-C stops");
	return !terminal_interrupted();
}

bool dialog_wait_goes_on(struct dialog_wait *wait)
{
	return update_wait(wait, 0, 0, 0);
}

struct progress dialog_wait_progress(struct dialog_wait *wait)
{
	return (struct progress){ update_wait, wait };
}
