/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prose broken into lines. */
#pragma once

#include "util/base/base.h"

/*
 * Escaped @text as lines (char *) of at most @width columns. They end at its newlines, else at
 * blanks, and inside a word only if it is longer than a line.
 */
GPtrArray *wrap_text(const char *text, size_t width);
