/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tallies by key: a table numbers the keys as they come, and an array grows with it. */
#pragma once

#include "util/base/table.h"

static inline u32 number_of(struct table *table, u64 a, u64 b)
{
	return table_number(table, (struct table_key){ a, b });
}

DEFINE_AUTO(struct table, table_clear)

/* Declares a pointer to an empty table, which is cleared when it leaves scope. */
#define SCOPED_TABLE(name)                                     \
	AUTO(table_clear) struct table *name = &(struct table) \
	{                                                      \
		0                                              \
	}

#define cleared_array_new(type) g_array_new(false, true, sizeof(type))

static inline void *grow_to_item(GArray *array, u32 number, size_t size)
{
	if (number >= array->len)
		g_array_set_size(array, number + 1);
	return array->data + number * size;
}

/* The item @number of an array from cleared_array_new(), which grows to hold it. */
#define numbered_item(array, type, number) ((type *)grow_to_item(array, number, sizeof(type)))
