/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compressed files and sections. None unpacks to more than MAX_SYMBOL_FILE_SIZE. */
#pragma once

#include "util/base/base.h"

/* Lists of symbols have the same limit. */
#define MAX_SYMBOL_FILE_SIZE ((size_t)1 << 30)

/* Unpacks xz, gzip or zstd data. NULL if it is none of them, damaged, or too large. */
GBytes *unpack(const void *data, size_t size);

/* The same for zlib data, which does not say how large it becomes. */
GBytes *unpack_zlib(const void *data, size_t size, u64 plain_size);
