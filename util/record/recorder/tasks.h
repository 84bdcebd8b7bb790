/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorded threads and processes as they are now, kept from the kernel's records and /proc. */
#pragma once

#include "util/perfdata/sample.h"
#include "util/program/machine/space.h"
#include "util/record/recorder/binaries.h"

struct live_process {
	s32 pid;
	u64 program; /* a number that no other process has, and that changes with each exec */
	struct space *space; /* a live one */
	unsigned int nr_threads;
	bool has_runtime_reader; /* which saves its generated code, with names */
	u64 arguments;		 /* where they lie on the first stack; 0 until it is known */

	/* Private. */
	u64 stray_time; /* of the first sample since the last look that pointed outside the maps */
	u64 next_look, look_interval;
	char *executable; /* its path, when tasks_set_running() added it; else NULL */
	s32 stray_tid;
	bool sampled, has_maps;
};

struct live_thread {
	s32 tid;
	struct live_process *process;
	bool existed;	 /* before the recording began */
	u64 born, ended; /* by the kernel's records; 0 if there was none */

	/* Set by thread-pointers.c. */
	u64 thread_pointer; /* the base of its thread-local storage; 0 if unknown */
	u64 pointer_program, next_pointer_search;
};

/* The first four are as in observer.h. The last stores a record that was made up from /proc. */
struct task_hooks {
	void *context;
	void (*thread)(void *context, struct live_thread *thread);
	void (*thread_exit)(void *context, struct live_thread *thread);
	void (*exec)(void *context, struct live_process *process);
	void (*map)(void *context, struct live_process *process, const struct map *map);
	void (*record)(void *context, u32 type, u16 misc, const struct bytes *body, s32 pid,
		       s32 tid, u64 time);
};

struct tasks {
	GHashTable *threads;   /* GINT_TO_POINTER(tid) -> struct live_thread */
	GHashTable *processes; /* GINT_TO_POINTER(pid) -> struct live_process */
	struct binaries *binaries;

	/* Private. */
	struct task_hooks hooks;
	struct dsos *dsos;
	struct mappings *mappings;
	u64 nr_programs;
	s32 awaited;
	bool keeps_to_family;
};

static inline struct live_thread *tasks_find_thread(const struct tasks *tasks, s32 tid)
{
	return g_hash_table_lookup(tasks->threads, GINT_TO_POINTER(tid));
}

static inline struct live_process *tasks_find_process(const struct tasks *tasks, s32 pid)
{
	return g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));
}

/* Records that anonymous memory of the process of @thread is a copy of @map of @binary. */
void tasks_add_copy(struct tasks *tasks, struct live_thread *thread, const struct map_record *map,
		    struct binary *binary, u64 time);

/* The rest is the recorder's own. */

/* @recording has the events, and must outlive the tasks. */
struct tasks *tasks_new(const struct task_hooks *hooks, const struct recording *recording);
void tasks_free(struct tasks *tasks);

/* Learns from /proc of a thread that runs already, and with the first of a process of its maps. */
void tasks_add_running(struct tasks *tasks, s32 pid, s32 tid);

/* The process @pid is recorded from its exec on. */
void tasks_await_command(struct tasks *tasks, s32 pid);

/* Records come of all processes, but only the known ones and their new children are recorded. */
void tasks_keep_to_family(struct tasks *tasks);

/*
 * Without the kernel's records: @tids (s32) are the threads that there are at @time. A process that
 * now runs another program ends, and starts anew.
 */
void tasks_set_running(struct tasks *tasks, const GArray *tids, u64 time);

/* After records were lost: learns from /proc which of that family have gone or come by @time. */
void tasks_catch_up(struct tasks *tasks, u64 time);

/*
 * Takes a record of the kernel's that is no sample, without its trailer. In the map of an ELF file
 * it writes the build id over the device and inode, so the record's memory must be writable.
 * Returns false if it is about a process that is not recorded.
 */
bool tasks_take_record(struct tasks *tasks, struct record *record, u64 time);

/* Has the maps of the process of @thread read again, if it has none at @address. */
void tasks_expect_map(struct live_thread *thread, u64 address, u64 time);

/* Notes the binaries that @sample needs. Returns its thread, or NULL. */
struct live_thread *tasks_take_sample(struct tasks *tasks, const struct sample *sample);

/*
 * Reads the maps of processes again whose samples pointed outside them: mremap() makes no record.
 */
void tasks_look_for_maps(struct tasks *tasks);

/* Whether tasks_look_for_maps() may yet make a record that is dated back to before @time. */
bool tasks_may_predate(const struct tasks *tasks, u64 time);
