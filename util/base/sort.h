/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorting for arrays with an entry for every sample, where calling a comparison costs too much. */
#pragma once

#include "util/base/base.h"

struct keyed {
	u64 key;
	const void *item;
};

/*
 * Sorts under 2^32 @entries by rising key; equal keys keep their order. @spare has room for @count
 * entries.
 */
void sort_keyed(struct keyed *entries, struct keyed *spare, size_t count);

/* After sort_keyed(): orders the entries that have one key. @compare gets two of them. */
void sort_keyed_ties(struct keyed *entries, size_t count,
		     int (*compare)(const void *a, const void *b, void *context), void *context);

/* qsort() on several threads. The result does not depend on how many. */
void sort_in_parallel(unsigned int nr_workers, void *items, size_t count, size_t size,
		      int (*compare)(const void *a, const void *b));

/* The key that sorts @value as a signed number. */
static inline u64 signed_key(s64 value)
{
	return (u64)value ^ BIT(63);
}

/* How many of the rising @values are at most @value. */
static inline size_t count_up_to(const u64 *values, size_t count, u64 value)
{
	const u64 *base = values;

	if (!count)
		return 0;
	/* No branch depends on the values: samples come in no order that could be predicted. */
	for (; count > 1; count -= count / 2)
		base += base[count / 2] <= value ? count / 2 : 0;
	return (size_t)(base - values) + (*base <= value);
}
