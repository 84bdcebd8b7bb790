/* SPDX-License-Identifier: GPL-2.0-or-later */
/* machine_find_map() for those who call it once a sample: one thread's recent answers. */
#pragma once

#include "util/program/machine/machine.h"

#define MAP_CACHE_BITS 11
#define MAP_CACHE_REGION_SHIFT 21

/* A zeroed cache is empty. Code and data are close together, so give each a cache of its own. */
struct map_cache {
	struct map_cache_slot {
		u64 owner; /* see map_cache_owner() */
		struct map_extent extent;
	} slots[1 << MAP_CACHE_BITS];
};

/* Whose addresses a slot is for. Never 0. */
static inline u64 map_cache_owner(u8 mode, s32 pid)
{
	return (u64)(u32)pid << 32 | (mode + 1);
}

static inline size_t map_cache_index(u64 owner, u64 address)
{
	return hash_quickly(owner + (address >> MAP_CACHE_REGION_SHIFT), MAP_CACHE_BITS);
}

static inline bool map_extent_has(const struct map_extent *extent, u64 time, u64 address)
{
	return address >= extent->first_address && address <= extent->last_address &&
	       time >= extent->first_time && time <= extent->last_time;
}

static inline bool map_slot_has(const struct map_cache_slot *slot, u8 mode, s32 pid, u64 time,
				u64 address)
{
	return slot->owner == map_cache_owner(mode, pid) &&
	       map_extent_has(&slot->extent, time, address);
}

/* A cache of one answer. A zeroed @slot is empty. */
static inline const struct map *map_slot_find(struct map_cache_slot *slot,
					      const struct machine *machine, u8 mode, s32 pid,
					      u64 time, u64 address)
{
	if (G_UNLIKELY(!map_slot_has(slot, mode, pid, time, address))) {
		slot->owner = map_cache_owner(mode, pid);
		slot->extent = machine_find_extent(machine, mode, pid, time, address);
	}
	return slot->extent.map;
}

static inline const struct map_cache_slot *map_cache_slot_of(struct map_cache *cache,
							     const struct machine *machine, u8 mode,
							     s32 pid, u64 time, u64 address)
{
	struct map_cache_slot *slot =
		&cache->slots[map_cache_index(map_cache_owner(mode, pid), address)];

	map_slot_find(slot, machine, mode, pid, time, address);
	return slot;
}

static inline const struct map *map_cache_find(struct map_cache *cache,
					       const struct machine *machine, u8 mode, s32 pid,
					       u64 time, u64 address)
{
	return map_cache_slot_of(cache, machine, mode, pid, time, address)->extent.map;
}
