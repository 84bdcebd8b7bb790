/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An address space over time. perf records no unmapping, so the map that holds an address is the
 * latest that covers it. A forked space points to its parent's maps and does not copy them.
 */
#pragma once

#include "util/program/machine/machine.h"

/* @parent, if not NULL, hands down the maps that it has so far. */
struct space *space_new(const struct space *parent);
/*
 * A space for the recorder: it can be searched while it grows, but forgets the past. It starts with
 * the maps of @other, which is NULL or such a space too.
 */
struct space *space_new_live(const struct space *other);
void space_free(void *data);

/* How many ancestors a search may have to visit. */
u32 space_depth(const struct space *space);

/* Maps must come in time order. One without a dso is a hole. */
void space_add_map(struct space *space, const struct map *map);

/* After the last map of any space, and before the first search. */
void space_index(struct space *space);

/* Sets extent->map, and narrows @extent to where that holds. @space may be NULL. */
void space_find(const struct space *space, u64 time, u64 address, struct map_extent *extent);

/* Of a live space. The maps that these give last until it next changes. */

static inline struct map_extent space_extent_at(const struct space *space, u64 address)
{
	struct map_extent extent = { NULL, 0, UINT64_MAX, 0, UINT64_MAX };

	space_find(space, UINT64_MAX, address, &extent);
	return extent;
}

static inline const struct map *space_map_at(const struct space *space, u64 address)
{
	return space_extent_at(space, address).map;
}

/* Goes through the stretches of addresses from @from up, but for the empty one at the top. */
#define for_each_extent(extent, space, from)                          \
	for (struct map_extent extent = space_extent_at(space, from); \
	     (extent).last_address != UINT64_MAX;                     \
	     (extent) = space_extent_at(space, (extent).last_address + 1))
