/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the large sections that were unpacked, in $XDG_CACHE_HOME/perf-c2c/dwarf. Unpacking them is
 * most of a small report's time, and takes memory for all of a section where few pages are read.
 * Whatever goes wrong here, the caller just unpacks again. For any thread.
 */
#pragma once

#include "util/program/symbols/formats/elf-file.h"

/*
 * Where @section of @file is kept, whose @size bytes at @packed unpack to @plain_size. NULL if it
 * is not to be. Free it.
 */
char *section_cache_path(const struct elf_file *file, const char *section, const u8 *packed,
			 size_t size, u64 plain_size);

/* A private, writable mapping; or NULL. */
GBytes *section_cache_find(const char *path, u64 plain_size);

/* Makes room by removing what was not used for the longest time. */
void section_cache_add(const char *path, GBytes *plain);
