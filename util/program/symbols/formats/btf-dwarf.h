/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's BTF, restated as the DWARF that all of naming and advice read. */
#pragma once

#include <bpf/btf.h>

#include "util/arch/arch.h"
#include "util/program/symbols/formats/elf-file.h"

/*
 * An ELF file with nothing but DWARF: the types of @btf and its base, and those of its own
 * functions and variables that are in @symbols. That is a table of symtab_by_name(), with link
 * addresses.
 */
struct elf_file *btf_as_dwarf(const struct btf *btf, GHashTable *symbols, const struct arch *arch);

/*
 * A table from the names of the functions and variables of @btf, without its base, to their ids.
 * A name that several have gets 0: BTF does not tell which of them is where.
 */
GHashTable *btf_by_name(const struct btf *btf);
