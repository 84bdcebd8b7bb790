/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of a unified diff by kind, so that the text and the page colour them alike. */
#pragma once

#include <stdio.h>

#include "util/base/base.h"

enum patch_line {
	PATCH_CONTEXT,
	PATCH_HEADER, /* a file's name, or the start of a hunk */
	PATCH_REMOVED,
	PATCH_ADDED,
};

enum patch_line patch_line_kind(const char *line);

/* Puts @row, which shows a line of @kind, between the terminal's codes for its colour. */
void patch_colour_row(GString *row, enum patch_line kind);

/* Without @colour, it prints the exact bytes of @diff. */
void patch_print(FILE *out, const char *diff, bool colour);
