/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/ranges.h"

#include "util/base/sort.h"

GArray *ranges_new(void)
{
	return g_array_new(false, false, sizeof(struct range));
}

void ranges_add(GArray *ranges, u64 start, u64 end, const void *what, u32 flags)
{
	struct range range = { .start = start, .end = end, .what = what, .flags = flags };

	g_array_append_val(ranges, range);
}

static void reorder(GArray *ranges)
{
	g_autofree struct range *old = g_memdup2(ranges->data, ranges->len * sizeof(*old));
	g_autofree struct keyed *order = g_new(struct keyed, 2 * (size_t)ranges->len);

	for (guint i = 0; i < ranges->len; i++)
		order[i] = (struct keyed){ old[i].start, &old[i] };
	sort_keyed(order, order + ranges->len, ranges->len);
	for (guint i = 0; i < ranges->len; i++)
		*range_at(ranges, i) = *(const struct range *)order[i].item;
}

void ranges_sort(GArray *ranges)
{
	/* The largest input, kallsyms, comes sorted. */
	for (guint i = 1; i < ranges->len; i++) {
		if (range_at(ranges, i - 1)->start > range_at(ranges, i)->start) {
			reorder(ranges);
			return;
		}
	}
}

static const struct range *step_back(const struct range *range)
{
	return range->back ? range - range->back : NULL;
}

/* @range, or the nearest one before it, that ends after @address. */
static const struct range *reaching(const struct range *range, u64 address)
{
	while (range && range->end <= address)
		range = step_back(range);
	return range;
}

void ranges_index(GArray *ranges)
{
	ranges_sort(ranges);
	for (guint i = 1; i < ranges->len; i++) {
		struct range *range = range_at(ranges, i);
		const struct range *outer = reaching(range - 1, range->start);

		range->back = outer ? (u32)(range - outer) : 0;
	}
}

const struct range *ranges_find(const GArray *ranges, u64 address)
{
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (range_at(ranges, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? reaching(range_at(ranges, low - 1), address) : NULL;
}

const struct range *ranges_find_next(const struct range *range, u64 address)
{
	return reaching(step_back(range), address);
}
