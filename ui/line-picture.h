/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cache line's bytes, drawn in plain ASCII. */
#pragma once

#include "util/advice/findings.h"

/* The rows above the fields: the ruler and the bar. */
#define LINE_PICTURE_HEAD 2

/*
 * The first line of @finding as rows of text (char *), none wider than @width columns (40 or more):
 * a ruler, a bar with a letter for each field (a capital if it is written), and at most @max_rows
 * (2 or more) rows with the fields, their readers and their writers. The verdict is the caller's.
 */
GPtrArray *line_picture(const struct finding *finding, u64 line_size, size_t width,
			size_t max_rows);
