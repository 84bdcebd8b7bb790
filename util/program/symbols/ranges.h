/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address ranges that may overlap, and the search for those that hold an address. */
#pragma once

#include "util/base/base.h"

struct range {
	u64 start, end;
	const void *what;
	u32 flags; /* the owner's */
	u32 back;  /* how far back the nearest range is that reaches past start; 0 if none does */
};

GArray *ranges_new(void);
void ranges_add(GArray *ranges, u64 start, u64 end, const void *what, u32 flags);

/* Orders by start. Ranges with the same start stay in the order in which they were added. */
void ranges_sort(GArray *ranges);

/* Sorts @ranges and makes them ready for ranges_find(). */
void ranges_index(GArray *ranges);

/* Of the sorted ranges that hold @address, the last, and the one before @range; or NULL. */
const struct range *ranges_find(const GArray *ranges, u64 address);
const struct range *ranges_find_next(const struct range *range, u64 address);

#define for_each_range_at(each, ranges, address)                              \
	for (const struct range *each = ranges_find(ranges, address); (each); \
	     (each) = ranges_find_next(each, address))

static inline struct range *range_at(const GArray *ranges, size_t index)
{
	return &g_array_index(ranges, struct range, index);
}
