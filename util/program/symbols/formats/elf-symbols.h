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
