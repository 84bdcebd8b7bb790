/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/encode.h"

#include <sys/mman.h>

#define MISC_BUILD_ID_SIZE BIT(15)
#define MISC_MAP_HAS_BUILD_ID BIT(14)
#define RECORDED_MAP_SHARED 1
#define RECORDED_MAP_HUGETLB 0x40000

void put_trailer(struct bytes *out, const struct record_trailer *trailer)
{
	u64 type = trailer->sample_type;

	if (type & PERF_SAMPLE_TID) {
		put_u32(out, trailer->pid);
		put_u32(out, trailer->tid);
	}
	if (type & PERF_SAMPLE_TIME)
		put_u64(out, trailer->time);
	if (type & PERF_SAMPLE_ID)
		put_u64(out, trailer->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		put_u64(out, trailer->id);
	if (type & PERF_SAMPLE_CPU) {
		put_u32(out, trailer->cpu);
		put_u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, trailer->id);
}

void put_name_body(struct bytes *body, s32 pid, s32 tid, const char *name)
{
	put_u32(body, pid);
	put_u32(body, tid);
	put_text(body, name, 8);
}

void put_task_body(struct bytes *body, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid, u64 time)
{
	put_u32(body, pid);
	put_u32(body, parent_pid);
	put_u32(body, tid);
	put_u32(body, parent_tid);
	put_u64(body, time);
}

static void put_file_identity(struct bytes *body, const struct map_record *map)
{
	if (map->build_id.size) {
		put_number(body, map->build_id.size, 1);
		put_zeros(body, 3);
		put_data(body, map->build_id.bytes, MAX_BUILD_ID_SIZE);
		return;
	}
	put_u32(body, map->major);
	put_u32(body, map->minor);
	put_u64(body, map->inode);
	put_u64(body, map->generation);
}

u16 put_map_body(struct bytes *body, s32 pid, s32 tid, const struct map_record *map)
{
	u16 misc = map->mode ?: PERF_RECORD_MISC_USER;

	if (!(map->prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	put_u32(body, pid);
	put_u32(body, tid);
	put_u64(body, map->start);
	put_u64(body, map->size);
	put_u64(body, map->offset);
	if (!map->old) {
		misc |= map->build_id.size ? MISC_MAP_HAS_BUILD_ID : 0;
		put_file_identity(body, map);
		put_u32(body, map->prot);
		put_u32(body, map->shared ? MAP_SHARED : MAP_PRIVATE);
	}
	put_text(body, map->name, 8);
	return misc;
}

static void take_file_identity(struct record *record, struct map_record *map)
{
	struct cursor *body = &record->body;

	if (record->misc & MISC_MAP_HAS_BUILD_ID) {
		u8 size = cursor_u8(body);
		const u8 *bytes = cursor_take(body, 3 + MAX_BUILD_ID_SIZE);

		if (bytes && size <= MAX_BUILD_ID_SIZE) {
			memcpy(map->build_id.bytes, bytes + 3, size);
			map->build_id.size = size;
		}
		return;
	}
	map->major = cursor_u32(body);
	map->minor = cursor_u32(body);
	map->inode = cursor_u64(body);
	map->generation = cursor_u64(body);
}

bool take_map_body(struct record *record, s32 *pid, s32 *tid, struct map_record *map)
{
	struct cursor *body = &record->body;
	u32 flags = 0;

	*map = (struct map_record){ .mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
				    .old = record->type == PERF_RECORD_MMAP };
	*pid = (s32)cursor_u32(body);
	*tid = (s32)cursor_u32(body);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->offset = cursor_u64(body);
	map->prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC;
	if (!map->old) {
		take_file_identity(record, map);
		map->prot = cursor_u32(body);
		flags = cursor_u32(body);
	}
	map->shared = flags & RECORDED_MAP_SHARED;
	map->huge = flags & RECORDED_MAP_HUGETLB;
	map->name = cursor_text(body, body->left);
	return !body->overrun;
}

bool put_build_id(struct bytes *out, bool in_pipe, const char *path, const struct build_id *id,
		  u8 mode)
{
	size_t start =
		begin_record(out, in_pipe ? RECORD_HEADER_BUILD_ID : 0, mode | MISC_BUILD_ID_SIZE);

	put_u32(out, -1); /* the host, not a guest */
	put_data(out, id->bytes, MAX_BUILD_ID_SIZE);
	put_number(out, id->size, 1);
	put_zeros(out, 3);
	put_text(out, path, 64);
	if (in_pipe)
		put_zeros(out, -(out->size - start) % 8);
	return end_record(out, start);
}

void put_numa_node(struct bytes *out, u32 id, u64 total, u64 unused, const char *cpus)
{
	put_u32(out, id);
	put_u64(out, total / 1024);
	put_u64(out, unused / 1024);
	put_string(out, cpus);
}
