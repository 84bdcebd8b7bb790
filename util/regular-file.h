/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading files whose paths come from a recording or a binary, and so may name anything. */
#pragma once

#include "util/base.h"

/* Opens @path if it is a regular file that is not empty. Else -1, with errno set. Never blocks. */
int file_open_regular(const char *path);

/*
 * All of @fd, which it closes, as a string with @filler for each null byte. NULL with errno set if
 * it is binary or over @limit.
 */
char *file_read_text(int fd, size_t limit, char filler);
