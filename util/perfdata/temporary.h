/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Temporary files for what can be read only once, or only slowly. */
#pragma once

#include "util/base/base.h"

/* A file in $TMPDIR that has no name, and so goes with its descriptor. -1 on failure. */
int temporary_open(GError **error);

/* Writes all of @data at @offset, or sets errno. */
bool temporary_write(int fd, u64 offset, const void *data, size_t size);

/* How large @fd may grow without crowding the disk, or the memory that caches it. */
u64 temporary_room(int fd);

/* dup(), but never to stdout's number: where that is closed, the report would go into the file. */
int duplicate_descriptor(int fd);
