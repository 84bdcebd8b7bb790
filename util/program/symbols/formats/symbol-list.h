/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Symbol lists in text: kallsyms and JIT maps. The parsers take over @text, a string from
 * g_malloc(). They pass over lines that they cannot read, and never fail.
 */
#pragma once

#include "util/program/symbols/symtab.h"

struct symbol_list {
	char *text;	     /* the names point into it */
	GArray *symtab;	     /* the kernel's own symbols, or the JIT's */
	GHashTable *modules; /* kallsyms: "[ext4]" -> symtab */
};

/* The text of the file @fd, which it closes. NULL, with errno set, if that fails or @fd is -1. */
char *symbol_list_read(int fd);

/* Lines of "ADDRESS TYPE NAME [MODULE]". Addresses that the kernel hid (zeros) are left out. */
struct symbol_list *kallsyms_parse(char *text);

/* Lines of "ADDRESS SIZE NAME". */
struct symbol_list *jit_map_parse(char *text);

/* The last line that covers @address, since a runtime reuses the memory of dead code; or NULL. */
const struct range *jit_map_find(const struct symbol_list *map, u64 address);

void symbol_list_free(struct symbol_list *list);
DEFINE_AUTO(struct symbol_list, symbol_list_free)
