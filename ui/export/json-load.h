/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saved JSON, from a file or a pipe. */
#pragma once

#include "ui/export/json.h"
#include "util/perfdata/input-file.h"

#define SAVE_AGAIN "save it again with 'perf-c2c explain --json'"

/* The one value in @path, which is "-" for standard input. The error says what else is there. */
json_t *json_load_saved(const char *path, GError **error);
