/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* Left alone, glibc raises the first with each large block that is freed, up to 32 MB. */
void memory_tune(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE / 2);
	mallopt(M_TRIM_THRESHOLD, HUGE_PAGE_SIZE);
#endif
}

void *allocated(void *memory)
{
	if (!memory)
		g_error("failed to allocate memory");
	return memory;
}

void *allocate_aligned(size_t size, size_t alignment)
{
	return allocated(aligned_alloc(alignment, size));
}

void *allocate_large(size_t count, size_t size)
{
	size_t whole = (count * size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
	void *memory;

	if (count * size < HUGE_PAGE_SIZE / 2)
		return g_malloc(MAX(count * size, 1));
	memory = allocate_aligned(whole, HUGE_PAGE_SIZE);
	madvise(memory, whole, MADV_HUGEPAGE);
	return memory;
}

void memory_discard(const void *memory, size_t size)
{
	size_t page = (size_t)getpagesize(), before = -(uintptr_t)memory % page;

	if (size > before)
		madvise((u8 *)memory + before, (size - before) / page * page, MADV_DONTNEED);
}

/* realloc() moves a large block without a copy, as long as all of it has the same advice. */
void pile_enlarge(struct pile *pile, size_t size)
{
	size_t before;

	pile->room = 2 * pile->room + 64;
	pile->items = g_realloc_n(pile->items, pile->room, size);
	before = (uintptr_t)pile->items % (size_t)getpagesize();
	if (pile->room * size >= 2 * HUGE_PAGE_SIZE)
		madvise((u8 *)pile->items - before, before + malloc_usable_size(pile->items),
			MADV_HUGEPAGE);
}

void *arena_allocate(struct arena *arena, size_t size)
{
	size = (MAX(size, 1) + sizeof(u64) - 1) & ~(sizeof(u64) - 1);
	/* What is left of the chunk at hand is not given up for it. */
	if (size > arena->left && size >= HUGE_PAGE_SIZE / 2) {
		arena->chunks = g_slist_prepend(arena->chunks, allocate_large(1, size));
		return arena->chunks->data;
	}
	if (size > arena->left) {
		arena->left = MAX(size, CLAMP(arena->total, SMALLEST_PAGE, HUGE_PAGE_SIZE));
		arena->total += arena->left;
		arena->next = allocate_large(1, arena->left);
		arena->chunks = g_slist_prepend(arena->chunks, arena->next);
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	return size ? memcpy(arena_allocate(arena, size), data, size) : NULL;
}

void arena_clear(struct arena *arena)
{
	g_slist_free_full(arena->chunks, free);
	*arena = (struct arena){ 0 };
}
