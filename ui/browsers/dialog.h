/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short exchanges with the user. All text is escaped, newlines apart. */
#pragma once

#include "util/program/session.h"

/* A page of text that scrolls both ways. */
void dialog_show_lines(const char *title, const char *text);

/* The same, wrapped to the screen. */
void dialog_show_prose(const char *title, const char *text);

/* The same for @error, which need not be escaped, unless the user cancelled the work. */
void dialog_show_error(const char *title, const GError *error);

/* A menu of @items (char *) that opens at *@choice. False if the user backs out. */
bool dialog_choose(const char *title, const GPtrArray *items, guint *choice);

/* Edits @line on the bottom row, over what @draw draws. False if the user backs out. */
bool dialog_read_line(const char *prompt, GString *line, void (*draw)(void *context),
		      void *context);

/* Before work that cannot be stopped. The bottom row says so if @nr_rows are enough to wait for. */
void dialog_say_busy(const char *activity, size_t nr_rows);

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
