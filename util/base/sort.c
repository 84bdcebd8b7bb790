/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/sort.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"

#define PIECE_ITEMS 16384 /* they fit a core's own cache */
#define FEW_ENTRIES 48
#define MAX_DIGIT_BITS 12

static void sort_by_insertion(struct keyed *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed entry = entries[i];
		size_t at = i;

		for (; at && entries[at - 1].key > entry.key; at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
			  unsigned int shift, unsigned int bits)
{
	u32 next[1 << MAX_DIGIT_BITS], mask = BIT(bits) - 1;

	memset(next, 0, sizeof(*next) << bits);
	for (size_t i = 0; i < count; i++)
		next[from[i].key >> shift & mask]++;
	for (u32 digit = 0, start = 0; digit <= mask; digit++) {
		start += next[digit];
		next[digit] = start - next[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[next[from[i].key >> shift & mask]++] = from[i];
}

/* For the fewest passes over @count entries whose keys differ in the @varying bits. */
static unsigned int digit_bits(u64 varying, size_t count)
{
	unsigned int width = g_bit_storage(varying >> __builtin_ctzll(varying));
	unsigned int most = MIN(g_bit_storage(count), MAX_DIGIT_BITS);
	unsigned int nr_passes = (width + most - 1) / most;

	return (width + nr_passes - 1) / nr_passes;
}

/* A radix sort over just the bits in which the keys differ. */
void sort_keyed(struct keyed *entries, struct keyed *spare, size_t count)
{
	struct keyed *from = entries, *to = spare;
	bool is_sorted = true;
	u64 varying = 0;

	if (count <= FEW_ENTRIES) {
		sort_by_insertion(entries, count);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		varying |= entries[i].key ^ entries[0].key;
		is_sorted &= entries[i - 1].key <= entries[i].key;
	}
	while (varying && !is_sorted) {
		unsigned int shift = __builtin_ctzll(varying), bits = digit_bits(varying, count);
		struct keyed *sorted = to;

		sort_by_digit(from, to, count, shift, bits);
		to = from;
		from = sorted;
		varying &= ~((BIT(bits) - 1) << shift);
	}
	if (from != entries)
		memcpy(entries, from, count * sizeof(*entries));
}

void sort_keyed_ties(struct keyed *entries, size_t count,
		     int (*compare)(const void *a, const void *b, void *context), void *context)
{
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && entries[end].key == entries[first].key)
			end++;
		if (end - first > 1)
			qsort_r(entries + first, end - first, sizeof(*entries), compare, context);
	}
}

struct merge_sort {
	u8 *from, *to;
	size_t count, size;
	size_t piece; /* items in each sorted piece */
	int (*compare)(const void *a, const void *b);
};

static u8 *piece_start(const struct merge_sort *sort, size_t piece)
{
	return sort->from + MIN(piece * sort->piece, sort->count) * sort->size;
}

static void sort_piece(void *context, unsigned int worker G_GNUC_UNUSED, size_t piece)
{
	const struct merge_sort *sort = context;

	qsort(piece_start(sort, piece), MIN(sort->piece, sort->count - piece * sort->piece),
	      sort->size, sort->compare);
}

static void merge_pair(void *context, unsigned int worker G_GNUC_UNUSED, size_t pair)
{
	const struct merge_sort *sort = context;
	const u8 *left = piece_start(sort, 2 * pair), *middle = piece_start(sort, 2 * pair + 1);
	const u8 *right = middle, *end = piece_start(sort, 2 * pair + 2);

	for (u8 *to = sort->to + (left - sort->from); left < middle || right < end;
	     to += sort->size) {
		const u8 **next = right == end || (left < middle && sort->compare(left, right) <= 0)
					  ? &left
					  : &right;

		memcpy(to, *next, sort->size);
		*next += sort->size;
	}
}

void sort_in_parallel(unsigned int nr_workers, void *items, size_t count, size_t size,
		      int (*compare)(const void *a, const void *b))
{
	size_t nr_pieces = (count + PIECE_ITEMS - 1) / PIECE_ITEMS;
	void *spare = allocate_large(nr_pieces > 1 ? count : 0, size);
	struct merge_sort sort = { items, spare, count, size, PIECE_ITEMS, compare };

	parallel_for(nr_workers, nr_pieces, sort_piece, &sort);
	for (; nr_pieces > 1; sort.piece *= 2) {
		u8 *merged = sort.to;

		nr_pieces = (nr_pieces + 1) / 2;
		parallel_for(nr_workers, nr_pieces, merge_pair, &sort);
		sort.to = sort.from;
		sort.from = merged;
	}
	if (sort.from != items)
		memcpy(items, sort.from, count * size);
	free(spare);
}
