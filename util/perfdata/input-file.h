/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that the user names as input. A stream is copied, so that it can be read many times. */
#pragma once

#include <sys/types.h>

#include "util/perfdata/file-kind.h"

#define MAX_SAVED_MIB 256

struct input_file {
	int fd; /* of a regular file; the caller closes it */
	u64 size;
	enum file_kind kind;
	bool is_stream; /* a pipe, a device or standard input */
	uid_t owner;
	s64 written; /* in nanoseconds since 1970; 0 for a pipe */
};

/* For messages: @path, or "standard input" for "-". */
const char *input_file_name(const char *path);

bool input_file_open(struct input_file *file, const char *path, GError **error);

/*
 * Tells what is at @path, which must be opened next. A directory or an empty name is FILE_UNKNOWN.
 * Not thread-safe.
 */
bool input_file_peek(const char *path, enum file_kind *kind, GError **error);
