/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What aligning data costs, and what it asks of its allocation. */
#pragma once

#include "util/naming/naming.h"

/* False for a variable, be it global or on a stack. */
bool may_be_on_heap(const struct data_object *object);

/* The sentence on how to allocate a type that needs @line_size alignment. */
char *allocation_reminder(bool is_cxx, u32 line_size);

static inline u64 align_up(u64 number, u64 alignment)
{
	return (number + alignment - 1) / alignment * alignment;
}
