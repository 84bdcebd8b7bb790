/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `report` and its browsers share. The functions exist only with HAVE_SLANG. */
#pragma once

#include "ui/c2c-columns.h"
#include "util/views/annotate/annotation.h"

struct c2c_browser_args {
	/* How the tables look at first. */
	struct c2c_view view;
	struct annotate_options annotate;
	struct analysis *analysis; /* whether or not the view shows its columns */
	struct session *session;   /* for its notes, and the profile of the whole run */
};

/*
 * Shows the cacheline view until the user quits, and leaves the terminal as it was. It fails if
 * there is no terminal to use. The notes are on a key, but not marked as shown: print them after.
 */
bool c2c_browse(const struct c2c_browser_args *args, GError **error);

enum c2c_screen {
	SCREEN_CALLER, /* the view that opened this one; with none, the user has quit */
	SCREEN_LINES,
	SCREEN_FUNCTIONS,
	SCREEN_LOCK_CALLERS, /* the function view, with a lock's callers in place of its own code */
	SCREEN_WAITS,
};

/* Where the user goes from a view. */
struct c2c_jump {
	enum c2c_screen screen;
	const struct c2c_line *line; /* what to select there; NULL leaves the cursor where it was */
	const struct code *code;     /* a function on that line, or NULL for its top reader */
};

/* All that the function view knows of the rest of the program. */
struct c2c_function_view_args {
	const struct c2c_hists *hists;
	bool of_lock_callers; /* @hists are from c2c_hists_recode() */
	bool has_waits;	      /* the recording has */
	bool *full_symbols;   /* every view can toggle it */
	struct c2c_filter *filter;
	struct analysis *analysis;
	struct notes *notes;

	/* Shows the details of @line until the user leaves them. */
	struct c2c_jump (*browse_line)(void *context, const struct c2c_line *line);
	/* The same for the profile of the whole run, at the function of @code, if any. */
	void (*browse_profile)(void *context, const struct code *code);
	void *context;
};

/* It keeps its cursor and folds between runs. @args is copied. */
struct c2c_function_view *c2c_function_view_new(const struct c2c_function_view_args *args);
void c2c_function_view_free(struct c2c_function_view *view);

/* Shows the view, at the place that @arrival names, until the user leaves it. */
struct c2c_jump c2c_function_view_run(struct c2c_function_view *view, struct c2c_jump arrival);
