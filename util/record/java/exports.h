/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The symbols that a loaded library exports. They are read from memory, because the file may be in
 * a container, or may have been replaced by an update.
 */
#pragma once

#include "util/record/java/memory.h"

struct jvm_exports {
	struct jvm_memory *memory;
	u64 base;
	u64 hashes, symbols, strings; /* the addresses of .gnu.hash, .dynsym and .dynstr */
};

/* False unless a 64-bit library with a GNU hash table has its ELF header at @base. */
bool jvm_exports_open(struct jvm_exports *exports, struct jvm_memory *memory, u64 base);

/* The address of the symbol @name, or 0. */
u64 jvm_exports_find(const struct jvm_exports *exports, const char *name);
