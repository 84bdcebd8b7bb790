/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the writer share. */
#pragma once

#include "tests/generator/writer.h"
#include "util/perfdata/writer.h"

#define MEMORY_BLOCK_SIZE BIT(27)
#define NODE_MEMORY BIT(33)
#define ATTR_PRECISE (BIT(15) | BIT(16)) /* precise_ip = 3 */

struct gen_node {
	u32 id;
	char *cpus;
	u64 start, end;
};

struct gen_pmu {
	char *name;
	u32 type;
};

static inline struct gen_event *event_at(const struct gen *gen, unsigned int index)
{
	return g_ptr_array_index(gen->events, index);
}

static inline u64 gen_time(struct gen *gen, struct gen_origin origin)
{
	return origin.time ?: (gen->clock += gen->tick);
}

/* writer.c */

/* Fixes the machine and the events, and opens the output, unless that is done. */
void gen_start(struct gen *gen);
/* The events in the group that @leader leads, itself included. */
unsigned int group_size(const struct gen *gen, const struct gen_event *leader);
unsigned int ids_per_event(const struct gen *gen);
u64 sample_id(const struct gen *gen, const struct gen_event *event, u32 cpu);
void put_attr(struct bytes *out, const struct gen *gen, const struct gen_event *event);
void put_ids(struct bytes *out, const struct gen *gen, const struct gen_event *event);

/* features.c and tracepoints.c: false if the recording does not have the feature. */
bool put_feature(struct bytes *out, const struct gen *gen, unsigned int number);
bool put_tracing_data(struct bytes *out, const struct gen *gen);

/* output.c */
void output_open(struct gen *gen);
/* What all files of the open output have in common. */
struct writer_options output_options(const struct gen *gen);
/* The buffer of @cpu: add one record to it, then call output_added(). */
struct bytes *output_buffer(struct gen *gen, u32 cpu);
void output_added(struct gen *gen);
/* Writes @records as they are, after all that came before. */
void output_direct(struct gen *gen, const struct bytes *records);
void output_close(struct gen *gen);

/* objects.c: writes the kernel's symbols to the cache, and frees gen->kernel. */
void kernel_finish(struct gen *gen);

/* elf-file.c: frees a struct gen_object. */
void object_free(void *data);
