/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of struct machine, and the changes that records make to it, in time order. */
#pragma once

#include "util/program/machine/space.h"
#include "util/program/machine/timeline.h"

struct machine {
	struct space *kernel;
	struct timeline spaces;	   /* pid -> struct space */
	struct timeline execs;	   /* pid -> u64: when its program was started */
	struct timeline names;	   /* tid -> struct thread_name */
	struct timeline generated; /* pid -> struct space: saved code, over its executable maps */
	struct timeline thread_pointers; /* tid -> u64 */
	GArray *attachments[NR_ATTACHMENT_KINDS];
	GArray *lifetimes; /* u64: of the threads that both started and ended */
	GPtrArray *all_spaces;
	GPtrArray *allocations;
	GStringChunk *strings;
};

struct machine *machine_new(void);
void machine_free(struct machine *machine);
DEFINE_AUTO(struct machine, machine_free)

/* The space that @pid has now; a new one if it has none. */
struct space *machine_space(struct machine *machine, s32 pid);

/* The space of the generated code of @pid that the recording saved. */
struct space *machine_generated_space(struct machine *machine, s32 pid);

/* Returns the machine's own copy of the data. */
struct cursor machine_add_attachment(struct machine *machine, struct attachment attachment);

/* @pid starts anew, with the maps of @parent unless that is NULL. */
struct space *machine_start_process(struct machine *machine, s32 pid, u64 time,
				    const struct space *parent);

/* From @time on, @pid runs a program that was started at @exec_time, maybe by an ancestor. */
void machine_set_exec_time(struct machine *machine, s32 pid, u64 time, u64 exec_time);
u64 machine_exec_time(const struct machine *machine, s32 pid, u64 time);

void machine_start_thread(struct machine *machine, s32 pid, s32 tid, u64 time, s32 parent_tid);
void machine_name_thread(struct machine *machine, s32 pid, s32 tid, u64 time, const char *raw_name);
void machine_end_thread(struct machine *machine, s32 tid, u64 time);

/* After the last change, and before the first search. */
void machine_index(struct machine *machine, unsigned int nr_workers);
