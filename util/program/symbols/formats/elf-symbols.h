/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an ELF file says about the names and bounds of its code and data, by link address. */
#pragma once

#include "util/program/symbols/formats/elf-file.h"
#include "util/program/symbols/symtab.h"

/* Adds the symbols of the section @table that perf would show, and finishes @symtab. */
void elf_add_symbols(const struct elf_file *file, const char *table, bool kernel, GArray *symtab);

/*
 * From each function to the end of its section, the source file that .symtab puts it in, or "??";
 * as indexed ranges.
 */
GArray *elf_function_files(const struct elf_file *file);

/* The functions that .eh_frame describes, as indexed ranges. */
GArray *elf_unwind_ranges(const struct elf_file *file);

/* What the dynamic linker puts in the global offset table. */

struct got_slot {
	u64 address;
	const char *name; /* or NULL */
	u64 target; /* without a name: the function that chooses what it gets, or a variable */
	bool is_variable; /* it gets the address of a variable */
};

/*
 * The struct got_slot of the PLT, and @with_others those of variables or with a name; by address.
 */
GArray *elf_got_slots(const struct elf_file *file, bool with_others);

/* The one of @slots at the link address @address, or NULL. */
const struct got_slot *got_find_slot(GArray *slots, u64 address);

/*
 * The stubs through which @file calls other objects, as indexed ranges whose ->what is a name from
 * g_malloc() such as "memcpy@plt". The array frees them. @symtab names indirect functions.
 */
GArray *elf_plt_stubs(const struct elf_file *file, const GArray *symtab);
