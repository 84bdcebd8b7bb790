/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user can ask for. One table binds keys to these requests, and gives their help. */
#pragma once

#include "util/base/base.h"

/* Where a view takes two requests with the same key, the earlier has it. Help is in this order. */
enum request {
	REQUEST_NONE,

	/* A view lists those of these that it takes. */
	REQUEST_DETAILS,
	REQUEST_ANNOTATE,
	REQUEST_SHOW_FUNCTIONS,
	REQUEST_SHOW_LINES,
	REQUEST_GO_TO_FUNCTION,
	REQUEST_GO_TO_LINE,
	REQUEST_LOCK_CALLERS,
	REQUEST_SHOW_WAITS,
	REQUEST_SHOW_PROFILE,
	REQUEST_NEXT_EVENT,
	REQUEST_BRANCH_KINDS,
	REQUEST_EXPLAIN,
	REQUEST_PICTURE,
	REQUEST_NODE_INFO,
	REQUEST_FOLLOW,
	REQUEST_HOTTEST,
	REQUEST_NEXT_SAMPLED,
	REQUEST_PREVIOUS_SAMPLED,
	REQUEST_SOURCE,
	REQUEST_FULL_PATHS,
	REQUEST_FILTER,
	REQUEST_CHOOSE,
	REQUEST_CLOSE,
	REQUEST_BACK,
	REQUEST_QUIT,

	/* hist_browser serves the rest, where they make sense. */
	REQUEST_FULL_NAMES,
	REQUEST_OPEN,
	REQUEST_FOLD,
	REQUEST_COLLAPSE,
	REQUEST_UNFOLD_ALL,
	REQUEST_FOLD_ALL,
	REQUEST_SEARCH,
	REQUEST_NEXT_MATCH,
	REQUEST_PREVIOUS_MATCH,
	REQUEST_SORT_MENU,
	REQUEST_SORT_LEFT,
	REQUEST_SORT_RIGHT,
	REQUEST_REVERSE,
	REQUEST_UP,
	REQUEST_DOWN,
	REQUEST_PAGE_UP,
	REQUEST_PAGE_DOWN,
	REQUEST_FIRST,
	REQUEST_LAST,
	REQUEST_LEFT,
	REQUEST_RIGHT,
	REQUEST_HEADINGS,
	REQUEST_NOTES,
	REQUEST_HELP,
	REQUEST_REDRAW,
	REQUEST_SUSPEND,
	REQUEST_QUIT_ALL,
	NR_REQUESTS
};

/* Below, @offered is the set of requests that a view takes, as BIT(request). */

/* What @key asks for, or REQUEST_NONE. */
enum request keys_request(u64 offered, int key);

/* The name of the first key that asks for @request. */
char *keys_name(u64 offered, enum request request);

/* The help screen, a line for each request. */
char *keys_help(u64 offered);

/* Appends the main keys for the status line, as far as @line stays within @width columns. */
void keys_append_hints(u64 offered, GString *line, size_t width);
