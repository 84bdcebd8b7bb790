/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `report` and its browsers share. The functions exist only with HAVE_SLANG. */
#pragma once

#include "ui/c2c-columns.h"
#include "util/annotate/annotation.h"

struct c2c_browser_args {
	/* How the tables look at first. The stacks, with -g, and the notes come with its lines. */
	struct c2c_view view;
	struct annotate_options annotate;
};

/*
 * Shows the cacheline view until the user quits, and leaves the terminal as it was. It fails if
 * there is no terminal to use. The notes are on a key, but not marked as shown: print them after.
 */
bool c2c_browse(const struct c2c_browser_args *args, GError **error);

struct hist_browser;
struct terminal;

/* All that the function view knows of the rest of the program. */
struct c2c_function_view_args {
	const struct c2c_hists *hists;
	const struct c2c_coalesce *coalesce;
	const bool *full_symbols;

	/* Shows the details of @line, and returns when the user leaves them. */
	void (*browse_line)(void *context, const struct c2c_line *line);
	void *context;
};
