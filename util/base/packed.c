/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An array is a header, its first record, and then its planes. A plane is one, two or four bytes
 * that vary, of every record in turn.
 */
#include "util/base/packed.h"

#include <stdatomic.h>

#include "util/base/memory.h"

/* A chunk is aligned to its size, so that a piece's address leads to it. */
#define CHUNK_SIZE HUGE_PAGE_SIZE
#define MAX_ARRAYS 8
#define MAX_WORDS (MAX_PACKED_RECORD / sizeof(u64))

/* So many records stay in the innermost cache while all their planes are copied. */
#define RECORDS_AT_ONCE 512

struct chunk {
	atomic_size_t nr_holders; /* its pieces, and the packer while that fills it */
};

struct header {
	u32 count;
	u32 varying; /* BIT(offset) of each byte that is in a plane */
};

static struct chunk *chunk_of(const u8 *piece)
{
	return (struct chunk *)(piece - (uintptr_t)piece % CHUNK_SIZE);
}

void packed_release(const u8 *piece)
{
	struct chunk *chunk = chunk_of(piece);

	if (!--chunk->nr_holders)
		free(chunk);
}

void packer_clear(struct packer *packer)
{
	if (packer->start)
		packed_release(packer->start);
	*packer = (struct packer){ 0 };
}

const u8 *packer_begin(struct packer *packer, size_t size)
{
	size_t most = size + MAX_ARRAYS * (sizeof(struct header) + MAX_PACKED_RECORD);

	g_assert(size <= MAX_PIECE_SIZE);
	if (!packer->start || (size_t)(packer->next - packer->start) + most > CHUNK_SIZE) {
		packer_clear(packer);
		packer->start = allocate_large(1, CHUNK_SIZE);
		packer->next = packer->start + sizeof(struct chunk);
		atomic_init(&chunk_of(packer->start)->nr_holders, 1);
	}
	chunk_of(packer->start)->nr_holders++;
	return packer->next;
}

static u64 word_at(const u8 *bytes)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static ALWAYS_INLINE void add_differences(u64 *differences, const u8 *records, size_t count,
					  size_t size)
{
	for (const u8 *record = records; record < records + count * size; record += size) {
#pragma GCC unroll 4
		for (size_t word = 0; word < size / sizeof(u64); word++)
			differences[word] |= word_at(record + word * sizeof(u64)) ^
					     word_at(records + word * sizeof(u64));
	}
}

static u32 find_varying(const u8 *records, size_t count, size_t size)
{
	u64 differences[MAX_WORDS] = { 0 };
	u32 varying = 0;

	/* With a constant size, the differences stay in registers. */
	if (size == 2 * sizeof(u64))
		add_differences(differences, records, count, 2 * sizeof(u64));
	else if (size == 3 * sizeof(u64))
		add_differences(differences, records, count, 3 * sizeof(u64));
	else
		add_differences(differences, records, count, size);
	for (size_t offset = 0; offset < size; offset++)
		varying |= (u32)(((const u8 *)differences)[offset] != 0) << offset;
	return varying;
}

struct plane {
	size_t offset, width;
};

/* Takes the first plane off @varying, which is not 0. */
static struct plane take_plane(u32 *varying)
{
	struct plane plane = { (size_t)__builtin_ctz(*varying), 4 };

	while (~(*varying >> plane.offset) & (BIT(plane.width) - 1))
		plane.width /= 2;
	*varying &= ~(u32)((BIT(plane.width) - 1) << plane.offset);
	return plane;
}

static ALWAYS_INLINE void copy_each(u8 *restrict to, size_t to_step, const u8 *restrict from,
				    size_t from_step, size_t count, size_t width)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		memcpy(to + i * to_step, from + i * from_step, width);
}

static void copy_plane(u8 *to, size_t to_step, const u8 *from, size_t from_step, size_t count,
		       size_t width)
{
	if (width == 1)
		copy_each(to, to_step, from, from_step, count, 1);
	else if (width == 2)
		copy_each(to, to_step, from, from_step, count, 2);
	else
		copy_each(to, to_step, from, from_step, count, 4);
}

void packer_add(struct packer *packer, const void *records, size_t count, size_t size)
{
	struct header header = { (u32)count, find_varying(records, count, size) };
	u8 *next = mempcpy(packer->next, &header, sizeof(header));

	if (count)
		next = mempcpy(next, records, size);
	for (size_t first = 0; first < count; first += RECORDS_AT_ONCE) {
		size_t length = MIN(count - first, RECORDS_AT_ONCE);

		for (u32 left = header.varying; left;) {
			struct plane plane = take_plane(&left);

			copy_plane(next, plane.width,
				   (const u8 *)records + first * size + plane.offset, size, length,
				   plane.width);
			next += length * plane.width;
		}
	}
	packer->next = next;
}

static struct header header_of(const u8 *array)
{
	struct header header;

	memcpy(&header, array, sizeof(header));
	return header;
}

size_t packed_count(const u8 *array)
{
	return header_of(array).count;
}

static void repeat_record(u8 *records, const u8 *record, size_t count, size_t size)
{
	memcpy(records, record, size);
	for (size_t done = 1; done < count; done *= 2)
		memcpy(records + done * size, records, MIN(done, count - done) * size);
}

const u8 *packed_take(const u8 *array, void *records, size_t size)
{
	struct header header = header_of(array);
	const u8 *record = array + sizeof(header), *next = record + (header.count ? size : 0);

	for (size_t first = 0; first < header.count; first += RECORDS_AT_ONCE) {
		size_t length = MIN(header.count - first, RECORDS_AT_ONCE);
		u8 *to = (u8 *)records + first * size;

		repeat_record(to, record, length, size);
		for (u32 left = header.varying; left;) {
			struct plane plane = take_plane(&left);

			copy_plane(to + plane.offset, size, next, plane.width, length, plane.width);
			next += length * plane.width;
		}
	}
	return next;
}
