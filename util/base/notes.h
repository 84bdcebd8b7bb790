/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warnings that util/ collects for a front end to show. Not thread-safe. */
#pragma once

#include "util/base/base.h"

struct notes {
	GPtrArray *lines; /* char *, escaped, in the order in which they were added */
	guint nr_shown;	  /* how many of them the user has seen */
};

struct notes *notes_new(void);
void notes_free(struct notes *notes);
DEFINE_AUTO(struct notes, notes_free)

/* Adds one line, unless the same line is there already. */
void notes_add(struct notes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
