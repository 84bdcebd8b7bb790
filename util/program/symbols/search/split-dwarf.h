/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the .dwo files of -gsplit-dwarf, or their package, may be. libdw checks their ids. */
#pragma once

#include "util/program/symbols/formats/dwarf-file.h"
#include "util/program/symbols/object.h"

/* Leads libdw to the split units of @opened, which is the DWARF of the object's @file. */
void split_dwarf_locate(struct object *object, const struct elf_file *file,
			struct dwarf_file *opened);

/* Makes the file that @skeleton's unit should have come from the object's debug problem. */
void split_dwarf_blame(struct object *object, Dwarf_Die *skeleton);
