/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The global offset table: what the dynamic linker puts in each of its words. */
#pragma once

#include "util/symbols/formats/elf-file.h"

struct got_slot {
	u64 address;
	const char *name; /* NULL if the function at @resolver chooses */
	u64 resolver;
	bool is_variable; /* on x86-64: it gets the address of a variable */
};

/* The struct got_slot of the PLT, and on x86-64 all others with a name; by address. */
GArray *elf_got_slots(const struct elf_file *file);

/* The one of @slots at the link address @address, or NULL. */
const struct got_slot *got_find_slot(GArray *slots, u64 address);
