/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a file is, by its first bytes, and how to get a recording or saved findings out of it. */
#pragma once

#include "util/base/base.h"

/* Enough to see past the messages that may stand before saved JSON. */
#define FILE_START_SIZE ((size_t)64 * 1024)

enum file_kind {
	FILE_UNKNOWN,
	FILE_RECORDING,
	FILE_JSON,
	FILE_JSON_AMID_TEXT,
	FILE_HTML,
	FILE_ELF,
	FILE_UTF16,
	FILE_UTF16_LITTLE, /* these two have no byte order mark */
	FILE_UTF16_BIG,
	FILE_GZIP,
	FILE_XZ,
	FILE_ZSTD,
	FILE_BZIP2,
	FILE_LZ4,
	FILE_TAR,
	FILE_ZIP,
	FILE_LFS_POINTER,
};

/* @start has @size bytes, and a null byte after them. */
enum file_kind file_kind_of(const char *start, size_t size);

/* Reads the start of the regular file @fd, without moving its offset. */
enum file_kind file_kind_at(int fd);

/* Such as "compressed with gzip", to follow "is". NULL for FILE_UNKNOWN. */
const char *file_kind_name(enum file_kind kind);

/*
 * Fails with what the input @name is, and the command that mends it. @kind is neither unknown nor
 * a recording. A stream has no name that the command could use.
 */
bool file_kind_refuse(enum file_kind kind, const char *name, bool is_stream, GError **error);
