/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of source lines. Each file is read once. */
#pragma once

#include "util/program/symbols/debug-info.h"

struct source_files *source_files_new(void);
void source_files_free(struct source_files *files);
DEFINE_AUTO(struct source_files, source_files_free)

/* The escaped text of @line without its indent, for the caller to free; empty if there is none. */
char *source_files_text(struct source_files *files, const struct source_line *line);
