/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every record but the sample. */
#include <sys/mman.h>

#include "tests/generator/internal.h"

#define MISC_BUILD_ID_SIZE BIT(15)

static void put_trailer(struct bytes *out, const struct gen *gen, struct gen_origin origin)
{
	const struct gen_event *event = event_at(gen, 0);
	u64 type = event->flags & ATTR_SAMPLE_ID_ALL ? event->sample_type : 0;
	u64 id = sample_id(gen, event, origin.cpu);

	if (type & PERF_SAMPLE_TID) {
		put_u32(out, origin.pid);
		put_u32(out, origin.tid);
	}
	if (type & PERF_SAMPLE_TIME)
		put_u64(out, origin.time);
	if (type & PERF_SAMPLE_ID)
		put_u64(out, id);
	if (type & PERF_SAMPLE_STREAM_ID)
		put_u64(out, id);
	if (type & PERF_SAMPLE_CPU) {
		put_u32(out, origin.cpu);
		put_u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, id);
}

void gen_record(struct gen *gen, struct gen_origin origin, u32 type, u16 misc,
		const struct bytes *body)
{
	BYTES(direct, gen->container.big_endian);
	bool from_kernel = type < RECORD_USER_TYPES;
	struct bytes *out;
	size_t start;

	gen_start(gen);
	out = from_kernel ? output_buffer(gen, origin.cpu) : &direct;
	start = begin_record(out, type, misc);
	put_data(out, body->data, body->size);
	if (from_kernel && type != PERF_RECORD_SAMPLE) {
		origin.time = gen_time(gen, origin);
		put_trailer(out, gen, origin);
	}
	end_record(out, start);
	if (from_kernel)
		output_added(gen);
	else
		output_direct(gen, out);
}

void gen_comm(struct gen *gen, struct gen_origin task, const char *name, bool exec)
{
	BYTES(body, gen->container.big_endian);

	put_u32(&body, task.pid);
	put_u32(&body, task.tid);
	put_text(&body, name, 8);
	gen_record(gen, task, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0, &body);
}

static void add_task_record(struct gen *gen, u32 type, struct gen_origin task, s32 parent_pid,
			    s32 parent_tid)
{
	BYTES(body, gen->container.big_endian);

	task.time = gen_time(gen, task);
	put_u32(&body, task.pid);
	put_u32(&body, parent_pid);
	put_u32(&body, task.tid);
	put_u32(&body, parent_tid);
	put_u64(&body, task.time);
	gen_record(gen, task, type, 0, &body);
}

void gen_fork(struct gen *gen, struct gen_origin child, s32 parent_pid, s32 parent_tid)
{
	add_task_record(gen, PERF_RECORD_FORK, child, parent_pid, parent_tid);
}

void gen_exit(struct gen *gen, struct gen_origin task)
{
	add_task_record(gen, PERF_RECORD_EXIT, task, 1, 1);
}

static void put_file_identity(struct bytes *body, const struct gen_map *map)
{
	if (map->build_id.size) {
		put_number(body, map->build_id.size, 1);
		put_zeros(body, 3);
		put_data(body, map->build_id.bytes, MAX_BUILD_ID_SIZE);
		return;
	}
	put_u32(body, map->inode ? 8 : 0); /* the device's major and minor */
	put_u32(body, map->inode ? 1 : 0);
	put_u64(body, map->inode);
	put_u64(body, 0);
}

void gen_mmap(struct gen *gen, struct gen_origin task, const struct gen_map *map)
{
	BYTES(body, gen->container.big_endian);
	u16 misc = map->mode ?: PERF_RECORD_MISC_USER;

	if (!(map->prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	put_u32(&body, task.pid);
	put_u32(&body, task.tid);
	put_u64(&body, map->start);
	put_u64(&body, map->size);
	put_u64(&body, map->offset);
	if (!map->old) {
		misc |= map->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
		put_file_identity(&body, map);
		put_u32(&body, map->prot);
		put_u32(&body, map->shared ? MAP_SHARED : MAP_PRIVATE);
	}
	put_text(&body, map->name, 8);
	gen_record(gen, task, map->old ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, misc, &body);
}

void gen_lost(struct gen *gen, struct gen_origin origin, u32 type, u64 count)
{
	BYTES(body, gen->container.big_endian);

	gen_start(gen);
	if (type == PERF_RECORD_LOST)
		put_u64(&body, sample_id(gen, event_at(gen, 0), origin.cpu));
	put_u64(&body, count);
	gen_record(gen, origin, type, 0, &body);
}

void gen_auxtrace(struct gen *gen, struct gen_origin origin, const struct bytes *trace)
{
	BYTES(out, gen->container.big_endian);
	size_t padding = -trace->size % 8;

	gen_start(gen);
	begin_record(&out, RECORD_AUXTRACE, 0);
	put_u64(&out, trace->size + padding);
	put_u64(&out, gen->trace_offset);
	put_u64(&out, gen_time(gen, origin));
	put_u32(&out, origin.cpu == UINT32_MAX ? 0 : origin.cpu); /* the buffer's index */
	put_u32(&out, origin.tid);
	put_u32(&out, origin.cpu);
	put_u32(&out, 0);
	end_record(&out, 0);
	put_data(&out, trace->data, trace->size);
	put_zeros(&out, padding);
	gen->trace_offset += trace->size + padding;
	output_direct(gen, &out);
}

void gen_build_id(struct gen *gen, const char *path, const struct build_id *id, u8 mode)
{
	bool in_pipe = gen->container.layout == GEN_PIPE;
	struct bytes *out = &gen->build_ids;
	size_t start;

	gen_start(gen);
	if (!g_hash_table_add(gen->build_id_paths, g_strdup(path)))
		return;
	start = begin_record(out, in_pipe ? RECORD_HEADER_BUILD_ID : 0, mode | MISC_BUILD_ID_SIZE);
	put_u32(out, -1); /* the host, not a guest */
	put_data(out, id->bytes, MAX_BUILD_ID_SIZE);
	put_number(out, id->size, 1);
	put_zeros(out, 3);
	put_text(out, path, 64);
	if (in_pipe)
		put_zeros(out, -out->size % 8);
	end_record(out, start);
	if (in_pipe) {
		output_direct(gen, out);
		out->size = 0;
	}
}
