/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds to perf's cache in $PERF_BUILDID_DIR or ~/.debug. An entry is the folder NAME/BUILD-ID, and
 * a link to that in .build-id/.
 */
#pragma once

#include "util/perfdata/format.h"

/* Where the entry for @id has, or would have, the @file: "elf", "vdso" or "kallsyms". */
char *cache_path(const struct build_id *id, const char *file);

/* Stores the binary @name, open as @fd: as a hard link if it can, else as a copy. */
bool cache_add_file(const char *name, const struct build_id *id, int fd, GError **error);

bool cache_add_bytes(const char *name, const struct build_id *id, const char *file,
		     const void *bytes, size_t size, GError **error);
