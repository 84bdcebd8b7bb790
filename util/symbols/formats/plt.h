/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stubs in the procedure linkage table have no symbols. Each is named after its relocation. */
#pragma once

#include "util/symbols/formats/elf-file.h"

/*
 * The stubs through which @file calls other objects, as indexed ranges whose ->what is a name from
 * g_malloc() such as "memcpy@plt". The array frees them. @symtab names indirect functions.
 */
GArray *elf_plt_stubs(const struct elf_file *file, const GArray *symtab);
