/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds records to a recording that perf has finished on this machine. */
#pragma once

#include "util/perfdata/bytes.h"

/* Whether @path is such a recording: one regular file, not in the format of a pipe. */
bool recording_can_be_amended(const char *path);

/* Puts the whole @records after the last of those in @path. If it fails, the file is as it was. */
bool recording_amend(const char *path, const struct bytes *records, GError **error);
