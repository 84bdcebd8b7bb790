/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which accesses are on the same line, and the order of lines that are equally contended. */
#pragma once

#include "util/c2c/lines.h"
#include "util/machine/map-cache.h"

/* Where an access fell. */
struct line_place {
	struct table_key key;
	const struct map *map; /* as perf looks it up, by the mode of the code; or NULL */
};

/* The tag of memory that is in no map, which perf takes to be the same in every process. */
#define LINE_UNMAPPED 0xffffff

/* perf's key: the offset in the mapped object, and a word of mode, object and owning process. */
static inline struct table_key perf_line_key(const struct map *map, u8 mode, s32 pid, u64 address)
{
	u64 tag = (u64)mode << 56;

	if (!map)
		return (struct table_key){ address, tag | (u64)LINE_UNMAPPED << 32 };
	if (mode != PERF_RECORD_MISC_KERNEL && !map->shared && map->anonymous)
		tag |= (u32)pid;
	return (struct table_key){ map_offset(map, address), tag | (u64)map->object << 32 };
}

static ALWAYS_INLINE struct line_place line_place_of(const struct c2c_lines *lines,
						     struct map_cache *maps, u8 mode, s32 pid,
						     u64 time, u64 address)
{
	const struct machine *machine = lines->session->machine;
	struct line_place place = { .map = map_cache_find(maps, machine, mode, pid, time,
							  address) };

	if (lines->options.identity == IDENTITY_PERF)
		place.key = perf_line_key(place.map, mode, pid, address);
	else if (mode == PERF_RECORD_MISC_USER || address & BIT(63))
		place.key = memory_key(place.map, pid, address);
	else
		place.key = machine_memory_key(machine, pid, time, address);
	place.key.a &= ~(u64)(lines->line_size - 1);
	return place;
}

/* All that ordering a line takes, so that a sort need not visit the lines. */
struct line_rank {
	u64 nr_displayed;
	struct table_key key;
	const struct dso *object; /* NULL if it is in no map */
	struct c2c_line *line;
	s32 pid;
	u8 mode;
};

struct line_rank line_rank_of(struct c2c_line *line, u32 displayed);

/* perf's order: the most displayed first; then by mode, mapped object, process and offset. */
int line_rank_compare(const void *a, const void *b);
