/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a function keeps its variables, and those of the functions inlined in it. */
#pragma once

#include "util/program/types/catalog.h"

enum local_place {
	LOCAL_IN_REGISTER, /* its value is the register plus the displacement */
	LOCAL_AT_ENTRY,	   /* the same, with the value that the register had on entry */
	LOCAL_IN_MEMORY,   /* its address is the register plus the displacement */
};

/* One variable in one place. A variable in a register is a pointer, or a pointer in a struct. */
struct local {
	u64 start, end; /* the link addresses of the code for which this holds */
	enum local_place place;
	unsigned int reg; /* as DWARF numbers it */
	s64 displacement;
	const struct type *type;
	u64 offset, size; /* the part of the variable that is there */
	Dwarf_Die die;
};

/* The struct local of @function, for its code from @start up to @end. */
GArray *locals_read(struct catalog *catalog, const Dwarf_Die *function, u64 start, u64 end);
