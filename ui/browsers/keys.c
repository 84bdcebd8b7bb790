/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/keys.h"

#include "ui/browsers/terminal.h"
#include "util/base/text.h"

G_STATIC_ASSERT(NR_REQUESTS < 64);

#define HELP_KEYS_WIDTH 16

/* Documentation/perf-c2c-report.adoc lists the same. */
static const struct binding {
	int keys[6];	  /* a 0 ends them */
	const char *hint; /* for the status line; or NULL */
	const char *help;
} bindings[NR_REQUESTS] = {
	[REQUEST_DETAILS] = { { 'd' }, "details", "Show the details of the selected cache line" },
	[REQUEST_ANNOTATE] = { { 'a' }, "annotate", "Disassemble the selected code" },
	[REQUEST_SHOW_FUNCTIONS] = { { KEY_TAB }, "functions", "Switch to the function view" },
	[REQUEST_SHOW_LINES] = { { KEY_TAB, KEY_ESCAPE, 'q', CONTROL('c') },
				 "cachelines",
				 "Return to the cacheline view" },
	[REQUEST_GO_TO_FUNCTION] = { { 'f' },
				     .help = "Find the row's function, or top reader, in the function view" },
	[REQUEST_GO_TO_LINE] = { { 'c' },
				 .help = "Find the row's cache line in the cacheline view" },
	[REQUEST_LOCK_CALLERS] = { { 'l' },
				   .help = "Show the callers of locks in place of their own code" },
	[REQUEST_SHOW_WAITS] = { { 'w' },
				 "waits",
				 "Show who sleeps on which lock, and who holds it" },
	[REQUEST_SHOW_PROFILE] = { { 'p' },
				   "profile",
				   "Find the row's function in the profile of the whole run" },
	[REQUEST_NEXT_EVENT] = { { KEY_TAB }, "event", "Switch to the next event or group" },
	[REQUEST_BRANCH_KINDS] = { { 'b' }, "branches", "Show the branch statistics" },
	[REQUEST_EXPLAIN] = { { 'x' },
			      "explain",
			      "Explain the cache line, and say what to change" },
	[REQUEST_PICTURE] = { { 'b' }, .help = "Hide or show the picture of the line's bytes" },
	[REQUEST_NODE_INFO] = { { 'n' }, .help = "Cycle the node information: ids, shares, CPUs" },
	[REQUEST_FOLLOW] = { { KEY_ENTER }, .help = "Follow the selected jump or call" },
	[REQUEST_HOTTEST] = { { 'H' }, "hottest", "Go to the most contended instruction" },
	[REQUEST_NEXT_SAMPLED] = { { KEY_TAB }, "next", "Go to the next sampled instruction" },
	[REQUEST_PREVIOUS_SAMPLED] = { { KEY_BACK_TAB },
				       .help = "Go to the previous sampled instruction" },
	[REQUEST_SOURCE] = { { 's' }, "source", "Hide or show the source lines" },
	[REQUEST_FULL_PATHS] = { { 'l' }, .help = "Show source files with or without their paths" },
	[REQUEST_FILTER] = { { 'F' }, .help = "Filter by process or object" },
	[REQUEST_CHOOSE] = { { KEY_ENTER }, "choose", "Choose the selected item" },
	[REQUEST_CLOSE] = { { 'q', KEY_ESCAPE, CONTROL('c'), KEY_ENTER, '?' },
			    "close",
			    "Close this page" },
	[REQUEST_BACK] = { { 'q', KEY_ESCAPE, CONTROL('c') }, "back", "Go back" },
	[REQUEST_QUIT] = { { 'q', CONTROL('c') }, "quit", "Quit" },

	[REQUEST_FULL_NAMES] = { { 's' },
				 .help = "Show names in full, or cut them to fit the screen" },
	[REQUEST_OPEN] = { { KEY_ENTER },
			   .help = "Fold or unfold the row; open it if it does not fold" },
	[REQUEST_FOLD] = { { 'e', '+' }, .help = "Fold or unfold the row" },
	[REQUEST_COLLAPSE] = { { 'c', '-' }, .help = "Fold the row, or the one that holds it" },
	[REQUEST_UNFOLD_ALL] = { { 'E' }, .help = "Unfold all rows" },
	[REQUEST_FOLD_ALL] = { { 'C' }, .help = "Fold all rows" },
	[REQUEST_SEARCH] = { { '/' }, "search", "Search names and addresses, in folded rows too" },
	[REQUEST_NEXT_MATCH] = { { 'n', CONTROL('n') }, .help = "Go to the next match" },
	[REQUEST_PREVIOUS_MATCH] = { { 'N', CONTROL('p') }, .help = "Go to the previous match" },
	[REQUEST_SORT_MENU] = { { 'o' }, "sort", "Choose the column to sort by" },
	[REQUEST_SORT_LEFT] = { { '<' }, .help = "Sort by the column to the left" },
	[REQUEST_SORT_RIGHT] = { { '>' }, .help = "Sort by the column to the right" },
	[REQUEST_REVERSE] = { { 'r' }, .help = "Reverse the order" },
	[REQUEST_UP] = { { KEY_UP, 'k' }, .help = "Move up" },
	[REQUEST_DOWN] = { { KEY_DOWN, 'j' }, .help = "Move down" },
	[REQUEST_PAGE_UP] = { { KEY_PAGE_UP }, .help = "Move up a page" },
	[REQUEST_PAGE_DOWN] = { { KEY_PAGE_DOWN, ' ' }, .help = "Move down a page" },
	[REQUEST_FIRST] = { { KEY_HOME, 'g' }, .help = "Go to the first row" },
	[REQUEST_LAST] = { { KEY_END, 'G' }, .help = "Go to the last row" },
	[REQUEST_LEFT] = { { KEY_LEFT }, .help = "Scroll left" },
	[REQUEST_RIGHT] = { { KEY_RIGHT }, .help = "Scroll right" },
	[REQUEST_HEADINGS] = { { 'H' }, .help = "Hide or show the column headings" },
	[REQUEST_NOTES] = { { '!' }, .help = "Show the notes on this recording" },
	[REQUEST_HELP] = { { '?', 'h', KEY_F1 }, .help = "List the keys" },
	[REQUEST_REDRAW] = { { CONTROL('l') }, .help = "Redraw the screen" },
	[REQUEST_SUSPEND] = { { CONTROL('z') }, .help = "Suspend" },
	[REQUEST_QUIT_ALL] = { { 'Q' }, .help = "Quit from any view" },
};

enum request keys_request(u64 offered, int key)
{
	for (enum request request = 0; request < NR_REQUESTS; request++) {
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

	for (enum request request = 0; request < NR_REQUESTS; request++) {
		g_autofree char *names = key_names(offered, request, SIZE_MAX);

		if (*names)
			g_string_append_printf(help, " %-*s%s\n", HELP_KEYS_WIDTH, names,
					       bindings[request].help);
	}
	return g_string_free(help, false);
}

void keys_append_hints(u64 offered, GString *line, size_t width)
{
	for (enum request request = 0; request < NR_REQUESTS; request++) {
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
