/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading files whose paths come from a recording or a binary, and so may name anything. */
#pragma once

#include <time.h>

#include "util/base/base.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

/* A file's time as one number. Those after the year 2262 count as that year. */
static inline s64 nanoseconds_of(struct timespec time)
{
	s64 seconds = CLAMP(time.tv_sec, 0, INT64_MAX / NANOSECONDS_PER_SECOND - 2);

	return seconds * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

/* What tells a file from another at its path, and from its own earlier contents. 0: unknown. */
struct file_stamp {
	u32 major, minor;
	u64 inode;
	u32 generation; /* differs each time that an inode's number is reused */
	u32 nr_links;
	s64 born, modified, changed; /* as nanoseconds_of() gives them */
};

struct file_stamp file_stamp_of(int fd);

/* Whether the file at @path is still that of @stamp, but has been written to since. */
bool file_was_rewritten(const char *path, const struct file_stamp *stamp);

/* Opens @path if it is a regular file that is not empty. Else -1, with errno set. Never blocks. */
int file_open_regular(const char *path);

/*
 * All of @fd, which it closes, as a string with @filler for each null byte. NULL with errno set if
 * it is binary or over @limit.
 */
char *file_read_text(int fd, size_t limit, char filler);
