/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/table.h"

#include "util/base/memory.h"

#define FIRST_SIZE 64
/* Most searches are for keys that are not there, and those end soonest in a sparse table. */
#define SLOTS_PER_KEY 3

static size_t capacity(size_t mask)
{
	return mask / SLOTS_PER_KEY;
}

static void grow(struct table *table)
{
	struct table old = *table;
	size_t size = old.slots ? 2 * (old.mask + 1) : FIRST_SIZE;

	table->mask = size - 1;
	table->slots = allocate_large(1, size * sizeof(*old.slots) +
						 capacity(table->mask) * sizeof(*old.keys));
	table->keys = (struct table_key *)(table->slots + size);
	/* Not calloc(): a page that is searched before it is written would fault twice. */
	memset(table->slots, 0, size * sizeof(*old.slots));
	if (!old.slots)
		return;
	memcpy(table->keys, old.keys, old.count * sizeof(*old.keys));
	for (size_t i = 0; i <= old.mask; i++) {
		size_t at = table_start(table, old.slots[i].hash);

		if (!old.slots[i].number)
			continue;
		while (table->slots[at & table->mask].number)
			at++;
		table->slots[at & table->mask] = old.slots[i];
	}
	free(old.slots);
}

u32 table_add(struct table *table, struct table_key key)
{
	struct table_slot *slot;

	if (table->count >= capacity(table->mask))
		grow(table);
	slot = table_slot(table, key);
	if (!slot->number) {
		table->keys[table->count] = key;
		*slot = (struct table_slot){ table_hash(key), ++table->count };
	}
	return slot->number - 1;
}

void table_empty(struct table *table)
{
	if (table->count)
		memset(table->slots, 0, (table->mask + 1) * sizeof(*table->slots));
	table->count = 0;
}

void table_clear(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
