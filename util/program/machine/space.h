/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An address space over time. perf records no unmapping, so the map that holds an address is the
 * latest that covers it. A forked space points to its parent's maps and does not copy them.
 */
#pragma once

#include "util/program/machine/machine.h"

/* @parent, if not NULL, hands down the maps that it has so far. */
struct space *space_new(const struct space *parent);
void space_free(void *data);

/* How many ancestors a search may have to visit. */
u32 space_depth(const struct space *space);

/* Maps must come in time order. One without a dso is a hole. */
void space_add_map(struct space *space, const struct map *map);

/* After the last map of any space, and before the first search. */
void space_index(struct space *space);

/* Sets extent->map, and narrows @extent to where that holds. @space may be NULL. */
void space_find(const struct space *space, u64 time, u64 address, struct map_extent *extent);
