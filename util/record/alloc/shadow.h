/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table in which the preloaded library notes each block of the heap, and in which the recorder
 * looks up the few that samples hit. A log of all allocations would cost the program far more.
 *
 * A block has one entry, chosen by its address. Small blocks are in level 0, with an entry for each
 * 16 bytes; each further level takes blocks 64 times as large. A newer block may take an entry
 * over.
 */
#pragma once

#include <stdint.h>

#define SHADOW_SYMBOL "perf_c2c_shadow"

#define SHADOW_LEVELS 5
#define SHADOW_STEP 6 /* bits from one level to the next */
#define SHADOW_SMALL_ENTRIES (UINT64_C(1) << 20)
#define SHADOW_LARGE_ENTRIES (UINT64_C(1) << 16)
#define SHADOW_ENTRIES (SHADOW_SMALL_ENTRIES + (SHADOW_LEVELS - 1) * SHADOW_LARGE_ENTRIES)

#define SHADOW_ADDRESS_BITS 48
#define SHADOW_ADDRESS_MASK ((UINT64_C(1) << SHADOW_ADDRESS_BITS) - 1)

/* Each has 16 bits of the size above its address. */
struct shadow_entry {
	uint64_t block, caller;
};

static inline unsigned int shadow_shift(unsigned int level)
{
	return 4 + SHADOW_STEP * level;
}

/* Arenas lie 64 MB apart, and must not all use the same entries. */
static inline uint64_t shadow_offset(uint64_t address, unsigned int level)
{
	const uint64_t size = sizeof(struct shadow_entry);
	uint64_t offset = (address >> SHADOW_STEP * level) +
			  (level < 2 ? (address >> 26) * (0x9e377 * size) : 0);

	if (!level)
		return offset & (SHADOW_SMALL_ENTRIES - 1) * size;
	return (SHADOW_SMALL_ENTRIES + (level - 1) * SHADOW_LARGE_ENTRIES) * size +
	       (offset & (SHADOW_LARGE_ENTRIES - 1) * size);
}

static inline struct shadow_entry *shadow_entry_of(struct shadow_entry *shadow, uint64_t address,
						   unsigned int level)
{
	return (struct shadow_entry *)((char *)shadow + shadow_offset(address, level));
}
