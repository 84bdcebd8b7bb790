/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cache line's bytes, drawn in plain ASCII. */
#pragma once

#include "util/c2c/findings.h"

/*
 * The first line of @finding as rows of text (char *), none wider than @width columns (40 or more):
 * a ruler, a bar with a letter for each field, and in at most @max_fields further rows the fields
 * with their threads, readers and writers. The verdict is left to the caller.
 */
GPtrArray *line_picture(const struct finding *finding, u64 line_size, size_t width,
			size_t max_fields);
