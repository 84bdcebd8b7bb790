/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorded machine's threads and address maps, as they were at any time. */
#pragma once

#include "util/base/table.h"
#include "util/perfdata/attachments.h"
#include "util/program/symbols/dsos.h"

struct map {
	u64 start, end;
	u64 file_offset; /* of start; equal to start where offsets are addresses */
	u64 time;	 /* when it was mapped */
	u64 page_offset; /* the file offset as it was recorded */
	struct dso *dso;
	u32 object;	/* equal for maps of one device, inode and build id; 0 if it has none */
	u32 protection; /* PROT_* */
	u32 memory; /* of a private map: differs from that of other memory that was there before */
	bool shared;
	bool anonymous; /* it has neither a device nor a build id */
};

/* The place in map->dso that @address maps. */
static inline u64 map_offset(const struct map *map, u64 address)
{
	return address - map->start + map->file_offset;
}

/*
 * A key for the byte at @address in the user @map of @pid, or in none: equal wherever it is the
 * same memory. Its `a` is an address or an offset, so masking that gives a key for the cache line.
 */
static inline struct table_key memory_key(const struct map *map, s32 pid, u64 address)
{
	if (address & BIT(63)) /* the kernel's half */
		return (struct table_key){ .a = address };
	if (!map || !map->shared)
		return (struct table_key){ address, (map ? (u64)map->memory << 34 : 0) | BIT(32) |
							    (u32)pid };
	/* Shared memory that has no name can only have been inherited, and so has one address. */
	return (struct table_key){ map->object ? address - map->start + map->page_offset : address,
				   BIT(33) | map->object };
}

/* The addresses and the times, both ends included, for which a search has one answer. */
struct map_extent {
	const struct map *map; /* or NULL */
	u64 first_address, last_address;
	u64 first_time, last_time;
};

struct machine;

/* Once the machine is built, the functions below only read it: any thread may call them. */

/* The map that held @address. @mode is PERF_RECORD_MISC_KERNEL or _USER; other modes have none. */
const struct map *machine_find_map(const struct machine *machine, u8 mode, s32 pid, u64 time,
				   u64 address);

/* The same, with some of the extent around @address and @time. */
struct map_extent machine_find_extent(const struct machine *machine, u8 mode, s32 pid, u64 time,
				      u64 address);

/*
 * The same, but without the maps from before the process's last exec, which perf and the functions
 * above keep. Whoever looks at the neighbours of a sampled address needs this one.
 */
struct map_extent machine_find_live_extent(const struct machine *machine, u8 mode, s32 pid,
					   u64 time, u64 address);

/* memory_key() for whatever was mapped there. */
struct table_key machine_memory_key(const struct machine *machine, s32 pid, u64 time, u64 address);

/* What our own recorder stored of @kind (struct attachment), by time. */
const GArray *machine_attachments(const struct machine *machine, enum attachment_kind kind);

/* The user and system time of the recorded tasks, in nanoseconds. False if it was not stored. */
bool machine_cpu_time(const struct machine *machine, u64 *user, u64 *system);

/* The base of the thread-local storage of @tid; 0 if it was not stored. */
u64 machine_thread_pointer(const struct machine *machine, s32 tid, u64 time);

/* How many threads ended less than @lifetime nanoseconds after they had started. */
u64 machine_count_brief_threads(const struct machine *machine, u64 lifetime);

/* The process of the thread that was @tid at @time; -1 if the recording does not say. */
s32 machine_thread_process(const struct machine *machine, s32 tid, u64 time);

/* The escaped name that thread @tid had at @time; NULL if the recording gives none. */
const char *machine_thread_name(const struct machine *machine, s32 tid, u64 time);

/* The last name of the thread that was @tid at @time, which perf's tables show; or NULL. */
const char *machine_last_thread_name(const struct machine *machine, s32 tid, u64 time);
