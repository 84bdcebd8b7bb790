/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text made to fit a width: broken into lines, or cut. */
#pragma once

#include "util/base/base.h"

/*
 * Escaped @text as lines (char *) of at most @width columns. They end at its newlines, else at
 * blanks, and inside a word only if it is longer than a line.
 */
GPtrArray *wrap_text(const char *text, size_t width);

/* Shortens escaped @text with an ellipsis, if it is wider than @width columns. */
void cut_end(GString *text, int width);

/* For names, which often differ only at their ends: handler_12, file.c:40. */
void cut_middle(GString *text, int width);
