/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A symbol table is an array of ranges, each with its raw name in ->what. These are perf's rules
 * for symbols without a size and for several names of one address.
 */
#pragma once

#include "util/program/symbols/ranges.h"

enum symbol_flags {
	SYMBOL_DATA = 1 << 0,
	SYMBOL_LABEL = 1 << 1, /* neither a function nor data */
	SYMBOL_WEAK = 1 << 2,
	SYMBOL_GLOBAL = 1 << 3,
	SYMBOL_SIZED = 1 << 4,	 /* its end was stated, not inferred */
	SYMBOL_MANGLED = 1 << 5, /* its name is shown demangled */
	SYMBOL_PER_CPU = 1 << 6, /* a variable of the kernel, of which each CPU has a copy */
};

/* Extends empty symbols to the next one, and indexes @symtab. Call it again after adding more. */
void symtab_finish(GArray *symtab);

/* The innermost symbol with all of @flags that holds @address, under its best name; or NULL. */
const struct range *symtab_find(const GArray *symtab, u64 address, u32 flags);

/*
 * Whether several functions start at @address whose names are not forms of one name: the compiler
 * or the linker has folded functions whose code was the same.
 */
bool symtab_is_folded(const GArray *symtab, u64 address);

/* The first symbol called @name, or NULL. */
const struct range *symtab_find_name(const GArray *symtab, const char *name);

/* A table from each name to its symbol, or to NULL where several have it. */
GHashTable *symtab_by_name(const GArray *symtab);

/* The function with the lowest address, or NULL. */
const struct range *symtab_first_function(const GArray *symtab);

/* The name to show, not escaped. Free it. */
char *symtab_name(const struct range *symbol);

/* Whether @name is an assembler's or a live patch's marker, which the kernel's tables leave in. */
bool is_kernel_marker(const char *name);
