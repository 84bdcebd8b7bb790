/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes perf.data recordings. Describe the container, the machine and the events, then add
 * records, then call gen_finish(). Any error ends the process.
 */
#pragma once

#include "tests/generator/die.h"
#include "util/perfdata/encode.h"

#define GEN_NONE UINT64_MAX
#define GEN_MAX_GROUP 16

enum gen_layout {
	GEN_FILE,
	GEN_PIPE,
	GEN_DIRECTORY
};

struct gen_container {
	enum gen_layout layout;
	unsigned int zstd; /* 0, or the kind of compressed record: 1 or 2 */
	bool big_endian;
	bool killed; /* as a recorder leaves it that never got to finish the header */
	u32 attr_size;
	u32 round_size; /* records between two FINISHED_ROUND */
	u32 interleave; /* seeds the order of the CPUs' records in a round; 0: CPU after CPU */
};

/* Strings are not copied. */
struct gen_machine {
	const char *arch, *cpuid, *hostname, *release;
	u32 nr_cpus;
	u32 nr_online;	  /* 0: all */
	u32 nr_nodes;	  /* that share the CPUs evenly, unless gen_node() is called */
	u32 line_size;	  /* 0: no cache feature */
	u32 max_branches; /* 0: not recorded */
};

struct gen_field {
	char *declaration; /* "unsigned long ptr" */
	u32 size;
};

struct gen_event {
	char *name;
	unsigned int index;
	u32 type;
	u64 config, period, sample_type, read_format, branch_sample_type, user_registers;
	u64 flags; /* ATTR_* */
	u32 user_stack_size;
	bool is_member;		/* of the group that the event before it leads or is in */
	const char *group_name; /* of a leader; not copied */
	GArray *fields;		/* of a tracepoint: struct gen_field */
};

/* Who made a record, and when. */
struct gen_origin {
	s32 pid, tid;
	u32 cpu;
	u64 time; /* 0: the clock's next tick */
};

struct gen_branch {
	u64 from, to;
	u16 cycles;
	u8 type, new_type;
	bool mispredicted, in_transaction, aborted;
};

struct gen_sample {
	struct gen_origin origin;
	const struct gen_event *event; /* NULL: the first, or gen_memory_events()'s for stores */
	u64 ip, addr, source, weight;
	u64 period;   /* 0: the event's */
	u64 physical; /* 0: a page on some node, chosen by @addr; GEN_NONE: zero */
	u8 mode;      /* 0: by the top bit of @ip */

	const u64 *callers; /* the call chain above @ip; context marks are added */
	size_t nr_callers;
	const struct gen_branch *branches; /* newest first */
	size_t nr_branches;
	const u64 *registers; /* 64 of them by number, or NULL if the task has none */
	bool registers_32_bit;
	const u64 *counts; /* GEN_MAX_GROUP increments of the group's counters; NULL: the period */
	struct bytes stack, raw;
};

struct gen {
	struct gen_container container;
	struct gen_machine machine;
	char *cache; /* the build-id cache: .debug beside the recording */
	u64 clock, tick;
	GRand *random;

	/* The rest is private to tests/generator. */
	char *path;
	GPtrArray *events;
	unsigned int store_event; /* the index of the event that takes stores */
	GArray *nodes, *pmus;
	GHashTable *features; /* number -> struct bytes that replaces it, or NULL to leave it out */
	GHashTable *symbols;  /* name -> u64 */
	GHashTable *objects;  /* path -> struct gen_object */
	GHashTable *build_id_paths;
	struct bytes build_ids;
	struct gen_kernel *kernel;
	u64 *counters; /* running totals, by sample id */
	u64 trace_offset;
	struct gen_output *output;
};

/* By default an x86-64 machine of eight CPUs on two nodes, with a load and a store event. */
struct gen *gen_new(const char *path);
/* Completes the recording, and frees @gen. */
void gen_finish(struct gen *gen);

/* Adds an event laid out as `perf c2c record` does it; change it before the first record. */
struct gen_event *gen_event(struct gen *gen, const char *name);
/* Adds the load and the store event, with the PERF_SAMPLE_* bits of @toggled the other way. */
void gen_memory_events(struct gen *gen, u64 toggled);
/* Makes @event a tracepoint, and adds a field after its common ones. */
void gen_event_field(struct gen_event *event, const char *declaration, u32 size);
/* A tracepoint's raw data with one of @values for each field. */
void gen_put_fields(struct bytes *raw, const struct gen_event *event, s32 tid, const u64 *values);
/* A node with the CPUs in a list such as "0-3,8", and physical memory from @start up to @end. */
void gen_node(struct gen *gen, u32 id, const char *cpus, u64 start, u64 end);
void gen_pmu(struct gen *gen, const char *name, u32 type);
/* Sets the content of a header feature; NULL leaves the feature out. */
void gen_feature(struct gen *gen, unsigned int number, const struct bytes *content);
void gen_build_id(struct gen *gen, const char *path, const struct build_id *id, u8 mode);

void gen_comm(struct gen *gen, struct gen_origin task, const char *name, bool exec);
void gen_fork(struct gen *gen, struct gen_origin child, s32 parent_pid, s32 parent_tid);
void gen_exit(struct gen *gen, struct gen_origin task);
void gen_mmap(struct gen *gen, struct gen_origin task, const struct map_record *map);
void gen_sample(struct gen *gen, const struct gen_sample *sample);
/* @type is PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. */
void gen_lost(struct gen *gen, struct gen_origin origin, u32 type, u64 count);
/* Any record. One of the kernel's, other than a sample, gets its sample_id_all trailer. */
void gen_record(struct gen *gen, struct gen_origin origin, u32 type, u16 misc,
		const struct bytes *body);
/* An AUXTRACE record for the CPU of @origin, and @trace after it, padded to eight bytes. */
void gen_auxtrace(struct gen *gen, struct gen_origin origin, const struct bytes *trace);
/* Writes the records that the CPUs hold, and a FINISHED_ROUND. */
void gen_round(struct gen *gen);
