/* SPDX-License-Identifier: GPL-2.0-or-later */
/* machine_find_map() for those who call it once a sample: one thread's recent answers. */
#pragma once

#include "util/machine/machine.h"

#define MAP_CACHE_BITS 9
#define MAP_CACHE_REGION_SHIFT 21

/* A zeroed cache is empty. Code and data are close together, so give each a cache of its own. */
struct map_cache {
	struct map_cache_slot {
		u64 owner; /* the mode and the pid; never 0 */
		struct map_extent extent;
	} slots[1 << MAP_CACHE_BITS];
};

static inline const struct map *map_cache_find(struct map_cache *cache,
					       const struct machine *machine, u8 mode, s32 pid,
					       u64 time, u64 address)
{
	u64 owner = (u64)(u32)pid << 32 | (mode + 1);
	struct map_cache_slot *slot = &cache->slots[hash_bits(
		owner + (address >> MAP_CACHE_REGION_SHIFT), MAP_CACHE_BITS)];
	struct map_extent *extent = &slot->extent;

	if (G_UNLIKELY(slot->owner != owner || address < extent->first_address ||
		       address > extent->last_address || time < extent->first_time ||
		       time > extent->last_time)) {
		slot->owner = owner;
		*extent = machine_find_extent(machine, mode, pid, time, address);
	}
	return extent->map;
}
