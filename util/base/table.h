/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hash table from two numbers to an index, for lookups that happen once a sample; everything else
 * uses GLib's. A zeroed table is empty. Any number of threads may search one that is not changing.
 */
#pragma once

#include "util/base/base.h"

#define TABLE_NONE UINT32_MAX

struct table_key {
	u64 a, b;
};

static inline bool table_keys_equal(struct table_key left, struct table_key right)
{
	return left.a == right.a && left.b == right.b;
}

struct table_slot {
	u32 hash;
	u32 number; /* the index plus one; 0 in a free slot */
};

struct table {
	struct table_slot *slots; /* small, so that a search that fails stays in the cache */
	struct table_key *keys;	  /* by index, in the same block */
	size_t mask;
	u32 count;
};

/* Spreads @value over numbers of @bits bits, well enough for a cache. */
static inline u64 hash_quickly(u64 value, unsigned int bits)
{
	return value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* The same, also for values that differ in their top bits alone. */
static inline u64 hash_bits(u64 value, unsigned int bits)
{
	return hash_quickly(value ^ value >> 29, bits);
}

/* Its top bits spread consecutive numbers, such as those of threads, with hardly a collision. */
static inline u32 table_hash(struct table_key key)
{
	return (key.a * UINT64_C(0x9e3779b97f4a7c15) + key.b * UINT64_C(0x6a09e667f3bcc909)) >> 32;
}

/* Where the search for a key with @hash begins. */
static inline size_t table_start(const struct table *table, u32 hash)
{
	return (u64)hash * (table->mask + 1) >> 32;
}

static inline struct table_slot *table_slot(const struct table *table, struct table_key key)
{
	u32 hash = table_hash(key);

	for (size_t at = table_start(table, hash);; at++) {
		struct table_slot *slot = &table->slots[at & table->mask];

		if (!slot->number ||
		    (slot->hash == hash && table_keys_equal(table->keys[slot->number - 1], key)))
			return slot;
	}
}

/* The index of @key, or TABLE_NONE. */
static inline u32 table_find(const struct table *table, struct table_key key)
{
	return table->count ? table_slot(table, key)->number - 1 : TABLE_NONE;
}

/* The index of @key. A new key gets the next one, so indexes run from 0 up to table->count. */
u32 table_add(struct table *table, struct table_key key);

/* table_add(), without the call for a key that is there. */
static inline u32 table_number(struct table *table, struct table_key key)
{
	u32 index = table_find(table, key);

	return G_LIKELY(index != TABLE_NONE) ? index : table_add(table, key);
}

/* Ahead of a search in a table that is too large for the caches. */
static inline void table_prefetch(const struct table *table, struct table_key key)
{
	if (table->count)
		prefetch(&table->slots[table_start(table, table_hash(key))]);
}

/* The step after that. Returns the index that @key most likely has, or TABLE_NONE. */
static inline u32 table_prefetch_key(const struct table *table, struct table_key key)
{
	u32 hash = table_hash(key);
	const struct table_slot *slot =
		table->count ? &table->slots[table_start(table, hash)] : NULL;

	if (!slot || !slot->number || slot->hash != hash)
		return TABLE_NONE;
	prefetch(&table->keys[slot->number - 1]);
	return slot->number - 1;
}

/* Keeps its memory for the next keys. */
void table_empty(struct table *table);
void table_clear(struct table *table);
