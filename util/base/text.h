/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names from a recording or a binary are escaped once, where they enter the model. Every front end
 * can then take them for printable UTF-8.
 */
#pragma once

#include "util/base/base.h"

/* A copy of @raw in which control characters and invalid UTF-8 are spelt \xNN. */
char *text_escape(const char *raw);

/* The same of what @format gives. */
char *text_escape_vprintf(const char *format, va_list args) G_GNUC_PRINTF(1, 0);

/* The terminal columns that escaped @text takes. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of escaped @text that fits in @columns. */
size_t text_prefix(const char *text, size_t columns);

/* The length of the byte order mark that an editor may have put before @text; else 0. */
size_t text_mark_length(const char *text);

/* @text as one word of a shell command, in quotes only if it needs them. Free it. */
char *shell_word(const char *text);

/* Appends a sentence. */
void say(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "s" unless @count is 1. */
static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* A share from 0 to 1 as "47%", "3.2%" or "under 0.1%". */
struct share_text {
	char text[16];
};

struct share_text share_text(double share);
