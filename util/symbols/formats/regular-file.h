/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading files whose paths come from a recording, and so may name anything. */
#pragma once

#include "util/base.h"

/* The most that is read of a text file or unpacked of a compressed one. */
#define MAX_SYMBOL_FILE_SIZE ((size_t)1 << 30)

/* Opens @path if it is a regular file that is not empty. Else -1, with errno set. Never blocks. */
int file_open_regular(const char *path);

/* All of @fd, which it closes, as a string. NULL with errno set if it is binary or too large. */
char *file_read_text(int fd);
