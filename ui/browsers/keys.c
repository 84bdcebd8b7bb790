/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/keys.h"

#include "ui/browsers/terminal.h"
#include "util/text.h"

G_STATIC_ASSERT(REQUEST_NONE < 64);

#define HELP_KEYS_WIDTH 16

/* Documentation/browser-keys.adoc lists the same. */
static const struct binding {
	int keys[6]; /* a 0 ends them */
	const char *help;
	const char *hint; /* for the status line; or NULL */
} bindings[REQUEST_NONE] = {
	[REQUEST_DETAILS] = { { 'd' }, "Show the details of the selected cache line", "details" },
	[REQUEST_ANNOTATE] = { { 'a' }, "Disassemble the selected code", "annotate" },
	[REQUEST_SHOW_FUNCTIONS] = { { KEY_TAB }, "Switch to the function view", "functions" },
	[REQUEST_SHOW_LINES] = { { KEY_TAB, KEY_ESCAPE, 'q', CONTROL('c') },
				 "Return to the cacheline view",
				 "cachelines" },
	[REQUEST_GO_TO_FUNCTION] = { { 'f' },
				     "Find the row's function, or top reader, in the function view" },
	[REQUEST_GO_TO_LINE] = { { 'c' }, "Find the row's cache line in the cacheline view" },
	[REQUEST_SHOW_PROFILE] = { { 'p' },
				   "Find the row's function in the profile of the whole run",
				   "profile" },
	[REQUEST_NEXT_EVENT] = { { KEY_TAB }, "Switch to the next event or group", "event" },
	[REQUEST_BRANCH_KINDS] = { { 'b' }, "Show the branch statistics", "branches" },
	[REQUEST_EXPLAIN] = { { 'x' },
			      "Explain the cache line, and say what to change",
			      "explain" },
	[REQUEST_PICTURE] = { { 'b' }, "Hide or show the picture of the line's bytes" },
	[REQUEST_NODE_INFO] = { { 'n' }, "Cycle the node information: ids, shares, CPUs" },
	[REQUEST_FOLLOW] = { { KEY_ENTER }, "Follow the selected jump or call" },
	[REQUEST_HOTTEST] = { { 'H' }, "Go to the most contended instruction", "hottest" },
	[REQUEST_NEXT_SAMPLED] = { { KEY_TAB }, "Go to the next sampled instruction", "next" },
	[REQUEST_PREVIOUS_SAMPLED] = { { KEY_BACK_TAB }, "Go to the previous sampled instruction" },
	[REQUEST_SOURCE] = { { 's' }, "Hide or show the source lines", "source" },
	[REQUEST_FULL_PATHS] = { { 'l' }, "Show source files with or without their paths" },
	[REQUEST_FILTER] = { { 'F' }, "Filter by process or object" },
	[REQUEST_CHOOSE] = { { KEY_ENTER }, "Choose the selected item", "choose" },
	[REQUEST_CLOSE] = { { 'q', KEY_ESCAPE, CONTROL('c'), KEY_ENTER, '?' },
			    "Close this page",
			    "close" },
	[REQUEST_BACK] = { { 'q', KEY_ESCAPE, CONTROL('c') }, "Go back", "back" },
	[REQUEST_QUIT] = { { 'q', CONTROL('c') }, "Quit", "quit" },

	[REQUEST_FULL_NAMES] = { { 's' }, "Show names in full, or cut them to fit the screen" },
	[REQUEST_OPEN] = { { KEY_ENTER }, "Fold or unfold the row; open it if it does not fold" },
	[REQUEST_FOLD] = { { 'e', '+' }, "Fold or unfold the row" },
	[REQUEST_COLLAPSE] = { { 'c', '-' }, "Fold the row, or the one that holds it" },
	[REQUEST_UNFOLD_ALL] = { { 'E' }, "Unfold all rows" },
	[REQUEST_FOLD_ALL] = { { 'C' }, "Fold all rows" },
	[REQUEST_SEARCH] = { { '/' }, "Search names and addresses, in folded rows too", "search" },
	[REQUEST_NEXT_MATCH] = { { 'n', CONTROL('n') }, "Go to the next match" },
	[REQUEST_PREVIOUS_MATCH] = { { 'N', CONTROL('p') }, "Go to the previous match" },
	[REQUEST_SORT_MENU] = { { 'o' }, "Choose the column to sort by", "sort" },
	[REQUEST_SORT_LEFT] = { { '<' }, "Sort by the column to the left" },
	[REQUEST_SORT_RIGHT] = { { '>' }, "Sort by the column to the right" },
	[REQUEST_REVERSE] = { { 'r' }, "Reverse the order" },
	[REQUEST_UP] = { { KEY_UP, 'k' }, "Move up" },
	[REQUEST_DOWN] = { { KEY_DOWN, 'j' }, "Move down" },
	[REQUEST_PAGE_UP] = { { KEY_PAGE_UP }, "Move up a page" },
	[REQUEST_PAGE_DOWN] = { { KEY_PAGE_DOWN, ' ' }, "Move down a page" },
	[REQUEST_FIRST] = { { KEY_HOME, 'g' }, "Go to the first row" },
	[REQUEST_LAST] = { { KEY_END, 'G' }, "Go to the last row" },
	[REQUEST_LEFT] = { { KEY_LEFT }, "Scroll left" },
	[REQUEST_RIGHT] = { { KEY_RIGHT }, "Scroll right" },
	[REQUEST_HEADINGS] = { { 'H' }, "Hide or show the column headings" },
	[REQUEST_NOTES] = { { '!' }, "Show the notes on this recording" },
	[REQUEST_HELP] = { { '?', 'h', KEY_F1 }, "List the keys" },
	[REQUEST_REDRAW] = { { CONTROL('l') }, "Redraw the screen" },
	[REQUEST_SUSPEND] = { { CONTROL('z') }, "Suspend" },
	[REQUEST_QUIT_ALL] = { { 'Q' }, "Quit from any view" },
};

enum request keys_request(u64 offered, int key)
{
	for (enum request request = 0; request < REQUEST_NONE; request++) {
		for (const int *bound = bindings[request].keys; *bound; bound++) {
			if (*bound == key && (offered & BIT(request)))
				return request;
		}
	}
	return REQUEST_NONE;
}

static void append_key(GString *out, int key)
{
	static const char *const names[KEY_REDRAW] = {
		[KEY_TAB] = "TAB",
		[KEY_ENTER] = "ENTER",
		[KEY_ESCAPE] = "ESC",
		[' '] = "SPACE",
		[KEY_UP] = "Up",
		[KEY_DOWN] = "Down",
		[KEY_LEFT] = "Left",
		[KEY_RIGHT] = "Right",
		[KEY_PAGE_UP] = "PgUp",
		[KEY_PAGE_DOWN] = "PgDn",
		[KEY_HOME] = "Home",
		[KEY_END] = "End",
		[KEY_BACK_TAB] = "Shift-TAB",
		[KEY_F1] = "F1",
	};

	if (names[key])
		g_string_append(out, names[key]);
	else if (key < ' ')
		g_string_append_printf(out, "^%c", key + '@');
	else
		g_string_append_c(out, (char)key);
}

/* The names of the first @limit keys that no earlier request takes from @request. */
static char *key_names(u64 offered, enum request request, size_t limit)
{
	GString *names = g_string_new(NULL);

	for (const int *key = bindings[request].keys; *key && limit; key++) {
		if (keys_request(offered, *key) != request)
			continue;
		if (names->len)
			g_string_append_c(names, ' ');
		append_key(names, *key);
		limit--;
	}
	return g_string_free(names, false);
}

char *keys_name(u64 offered, enum request request)
{
	return key_names(offered, request, 1);
}

char *keys_help(u64 offered)
{
	GString *help = g_string_new(NULL);

	for (enum request request = 0; request < REQUEST_NONE; request++) {
		g_autofree char *names = key_names(offered, request, SIZE_MAX);

		if (*names)
			g_string_append_printf(help, " %-*s%s\n", HELP_KEYS_WIDTH, names,
					       bindings[request].help);
	}
	return g_string_free(help, false);
}

void keys_append_hints(u64 offered, GString *line, size_t width)
{
	for (enum request request = 0; request < REQUEST_NONE; request++) {
		g_autofree char *name = keys_name(offered, request);
		size_t length = line->len;

		if (!*name || !bindings[request].hint)
			continue;
		g_string_append_printf(line, "%s%s %s", length ? "  " : "", name,
				       bindings[request].hint);
		if (text_width(line->str) > width) {
			g_string_truncate(line, length);
			return;
		}
	}
}
