/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/line-key.h"

/* The tag of memory that is in no map, which perf takes to be the same in every process. */
#define LINE_UNMAPPED 0xffffff

static struct table_key perf_line_key(const struct map *map, u8 mode, s32 pid, u64 address)
{
	u64 tag = (u64)mode << 56;

	if (!map)
		return (struct table_key){ address, tag | (u64)LINE_UNMAPPED << 32 };
	if (mode != PERF_RECORD_MISC_KERNEL && !map->shared && map->anonymous)
		tag |= (u32)pid;
	return (struct table_key){ map_offset(map, address), tag | (u64)map->object << 32 };
}

/* perf looks for the data's map by the mode of the code. */
struct key_extent perf_line_keys(const struct machine *machine, u8 mode, s32 pid, u64 time,
				 u64 address)
{
	struct map_extent extent = machine_find_extent(machine, mode, pid, time, address);

	return (struct key_extent){ extent, perf_line_key(extent.map, mode, pid, 0) };
}

static int compare_files(const struct dso_origin *a, const struct dso_origin *b)
{
	int order = COMPARE(a->major, b->major) ?: COMPARE(a->minor, b->minor);

	order = order ?: COMPARE(a->inode, b->inode);
	return order ?: COMPARE(a->generation, b->generation);
}

static int compare_objects(const struct dso *a, const struct dso *b)
{
	int order = 0;

	/* A record has either a build id or a device and inode: only what both have can decide. */
	if (!a->origin.build_id.size && !b->origin.build_id.size)
		order = compare_files(&a->origin, &b->origin);
	if (!order && a->build_id.size && b->build_id.size)
		order = COMPARE(b->build_id.size, a->build_id.size)
				?: memcmp(b->build_id.bytes, a->build_id.bytes, a->build_id.size);
	return order;
}

struct line_rank line_rank_of(const struct contention *contention, size_t id, u32 displayed)
{
	const struct contended_line *line = &contention->lines[id];
	const struct access *first = line->stored;
	const struct map *map = machine_find_map(contention->session->machine, first->mode,
						 first->pid, first->time, first->address);
	struct line_rank rank = {
		.key = perf_line_key(map, first->mode, first->pid, line->address),
		.object = map ? map->dso : NULL,
		.id = (u32)id,
		.pid = first->pid,
		.mode = first->mode,
	};

	for (size_t i = 0; i < line->nr_accesses; i++)
		rank.nr_displayed += count_bits(line->stored[i].counters & displayed);
	return rank;
}

int line_rank_compare(const void *a, const void *b)
{
	const struct line_rank *left = a, *right = b;
	int order = COMPARE(right->nr_displayed, left->nr_displayed);

	order = order ?: COMPARE(left->mode, right->mode);
	order = order ?: COMPARE(!left->object, !right->object);
	if (!order && left->object != right->object)
		order = compare_objects(left->object, right->object);
	if (!order && (s32)left->key.b && (s32)right->key.b) /* both are private to a process */
		order = COMPARE(left->pid, right->pid);
	order = order ?: COMPARE(left->key.a, right->key.a);
	order = order ?: COMPARE(left->key.b, right->key.b);
	return order ?: COMPARE(left->pid, right->pid);
}
