/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for arrays that may be large. */
#pragma once

#include "util/base/base.h"

/* For what a library has allocated: if that failed, the program ends as it does in g_malloc(). */
void *allocated(void *memory);

/*
 * Call it first. From then on free() gives large blocks back to the system, and does not hoard
 * them.
 */
void memory_tune(void);

#define HUGE_PAGE_SIZE (2 << 20)

/* Not zeroed. @size is a multiple of @alignment. For free(). */
void *allocate_aligned(size_t size, size_t alignment);

/*
 * In huge pages if it is large: faults and TLB misses on small ones cost more than filling it.
 * Not zeroed. For free() or g_free(), which are the same.
 */
void *allocate_large(size_t count, size_t size);

/* Gives the system the pages of @memory, whose contents are done with. */
void memory_discard(const void *memory, size_t size);

/* Many small things that are freed together. A zeroed arena is empty. For one thread at a time. */
struct arena {
	GSList *chunks;
	u8 *next;
	size_t left, total;
};

/* Not zeroed; aligned to 8 bytes. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
void arena_clear(struct arena *arena);

/* A growing array, for where GArray takes longer to append an item than it takes to make it. */
struct pile {
	void *items; /* for g_free() */
	size_t count, room;
};

void pile_enlarge(struct pile *pile, size_t size);

static inline void *pile_grow(struct pile *pile, size_t size)
{
	if (G_UNLIKELY(pile->count == pile->room))
		pile_enlarge(pile, size);
	return (u8 *)pile->items + pile->count++ * size;
}

/* Room for one more item. A zeroed pile is empty. */
#define pile_add(pile, type) ((type *)pile_grow(pile, sizeof(type)))

static inline void pile_clear(struct pile *pile)
{
	g_free(pile->items);
	*pile = (struct pile){ 0 };
}

static inline void *pile_make_room(struct pile *pile, size_t count, size_t size)
{
	if (count > pile->room) {
		pile->room = MAX(count, 2 * pile->room);
		free(pile->items);
		pile->items = allocate_large(pile->room, size);
	}
	return pile->items;
}

/* Uses the pile as scratch space for @count items. What it held may be lost. */
#define pile_reserve(pile, count, type) ((type *)pile_make_room(pile, count, sizeof(type)))
