/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where functions start and end, from .eh_frame: stripped binaries have it too. */
#pragma once

#include <libelf.h>

#include "util/base.h"

struct function_range {
	u64 start, end; /* link addresses */
};

/* The struct function_range of an x86-64 object, by address; empty if it has no unwind table. */
GArray *unwind_table_read(Elf *elf);

/* The range that holds @address, or NULL. */
const struct function_range *unwind_table_find(const GArray *table, u64 address);
