/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays out single records and header features, for a writer (writer.h) to store; and reads maps. */
#pragma once

#include "util/perfdata/block.h"
#include "util/perfdata/bytes.h"
#include "util/perfdata/format.h"

#define MISC_MADE_UP_FORK BIT(13) /* the task ran before the recording began */

/* What sample_id_all adds to each of the kernel's records but the sample. */
struct record_trailer {
	u64 sample_type; /* of the event; 0 without sample_id_all */
	u64 id, time;
	s32 pid, tid;
	u32 cpu;
};

void put_trailer(struct bytes *out, const struct record_trailer *trailer);

/* The body of a COMM record, and that of a FORK or an EXIT. */
void put_name_body(struct bytes *body, s32 pid, s32 tid, const char *name);
void put_task_body(struct bytes *body, s32 pid, s32 tid, s32 parent_pid, s32 parent_tid, u64 time);

struct map_record {
	u64 start, size, offset;
	u64 inode, generation;
	u32 major, minor;
	const char *name;
	u32 prot; /* PROT_* */
	bool shared;
	bool huge;		  /* MAP_HUGETLB; only read */
	bool old;		  /* PERF_RECORD_MMAP, not MMAP2 */
	u8 mode;		  /* 0: PERF_RECORD_MISC_USER */
	struct build_id build_id; /* in place of the device and inode, if it has a size */
};

/* The body of an MMAP or MMAP2 record. Returns the `misc` of its header. */
u16 put_map_body(struct bytes *body, s32 pid, s32 tid, const struct map_record *map);

/* The reverse. False if @record is cut short. Free map->name, whatever it returns. */
bool take_map_body(struct record *record, s32 *pid, s32 *tid, struct map_record *map);

/* A record for a pipe, or else an entry of FEATURE_BUILD_ID. False if @path is too long. */
bool put_build_id(struct bytes *out, bool in_pipe, const char *path, const struct build_id *id,
		  u8 mode);

/* One of the nodes that follow their count in FEATURE_NUMA_TOPOLOGY. Sizes are in bytes. */
void put_numa_node(struct bytes *out, u32 id, u64 total, u64 unused, const char *cpus);
