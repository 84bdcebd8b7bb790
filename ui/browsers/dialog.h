/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short exchanges with the user. All text is escaped, newlines apart. */
#pragma once

#include "util/session.h"

/* A page of text that scrolls both ways. */
void dialog_show_lines(const char *title, const char *text);

/* The same, wrapped to the screen. */
void dialog_show_prose(const char *title, const char *text);

/* A menu of @items (char *) that opens at *@choice. False if the user backs out. */
bool dialog_choose(const char *title, const GPtrArray *items, guint *choice);

/* Edits @line on the bottom row, over what @draw draws. False if the user backs out. */
bool dialog_read_line(const char *prompt, GString *line, void (*draw)(void *context),
		      void *context);

/* Work that may take long. Once it has, the bottom row says so, and Ctrl-C stops it. */
struct dialog_wait {
	const char *activity; /* "Searching" */
	s64 next_look;	      /* monotonic time */
};

struct dialog_wait dialog_wait_start(const char *activity);

/* Call it often. False if the work must stop. */
bool dialog_wait_goes_on(struct dialog_wait *wait);

/* The same for work in util/. */
struct progress dialog_wait_progress(struct dialog_wait *wait);
