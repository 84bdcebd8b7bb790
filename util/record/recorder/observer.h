/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Observers work beside the recorded program: they see its samples as they come, may read its
 * memory and open more events, and store what they learn in the recording. recorder.c lists them.
 * All hooks run on the one thread that drains the kernel's buffers, so none may block for long.
 */
#pragma once

#include <sys/resource.h>

#include "util/perfdata/attachments.h"
#include "util/perfdata/sample.h"
#include "util/record/clock.h"
#include "util/record/recorder/recorder.h"
#include "util/record/recorder/tasks.h"
#include "util/record/recorder/timer.h"

struct runtime_thread;

struct recorder {
	const struct record_request *request;
	const struct recorder_options *options;
	struct notes *notes;

	char **environment; /* the command's; create() may change it with g_environ_setenv() */
	s32 command_pid;    /* from start() on; 0 if there is no command */
	struct events *events;
	struct timer *timer;
	struct tasks *tasks; /* after start() */
	struct live_sites *sites;
	struct runtimes *runtimes; /* the runtime observer's */
	/* In finish(): what the command and the children it waited for used; or NULL. */
	const struct rusage *command_usage;

	u64 nr_parallel;   /* timer samples so far that came just after another CPU's */
	u32 last_id;	   /* of code and of types in attachments */
	bool reads_kernel; /* an observer saves its code, and wants its registers */
	/* An observer has breakpoints in the program, and no other may set any. */
	bool is_trapping;
	u64 held_time; /* the CPU time of all threads while --cost held some back */

	/* Set if perf writes the recording. There are no events and no timer then. */
	void (*take_attachment)(struct recorder *recorder, const struct attachment *attachment);

	/* Private. */
	struct output *output;
	struct run *run;
};

/* Only create() is required. What a hook is given lasts until it returns. */
struct observer {
	/* Before the command is forked. Returns the other hooks' @state, or NULL to stay out. */
	void *(*create)(struct recorder *recorder);
	/* The command is forked and waits to exec. The only time for events_declare(). */
	bool (*start)(void *state, GError **error);

	/* These come in time order, some milliseconds after the fact. The task may be gone. */

	/* A sample of any event: see is_timer_sample(). @thread is NULL if it is unknown. */
	void (*sample)(void *state, const struct sample *sample, struct live_thread *thread);
	/* Whether that sample shows only what the observer did to the program. It is not stored. */
	bool (*spoils)(void *state, const struct sample *sample);
	/* A new thread, or one that ran before the recording began. */
	void (*thread)(void *state, struct live_thread *thread);
	void (*thread_exit)(void *state, struct live_thread *thread);
	/* @process runs another program, and its maps are gone. */
	void (*exec)(void *state, struct live_process *process);
	/* A new map, or a change of protection. A forked child has its parent's, with no call. */
	void (*map)(void *state, struct live_process *process, const struct map *map);

	/*
	 * Called once the recording runs, and again at the time that it returns, which may be
	 * NEVER. The buffers are drained just before.
	 */
	u64 (*tick)(void *state, u64 now);
	/*
	 * The timer is off, and the program may go on. It follows each successful start(), even if
	 * the recording failed. Attachments are still stored.
	 */
	void (*finish)(void *state);
	void (*destroy)(void *state);
};

extern const struct observer cpu_time_observer, thread_pointer_observer, code_observer,
	watch_observer, cost_observer, alloc_observer, runtime_observer, wait_observer;
extern const struct observer kernel_entry_observer, kernel_snapshot_observer;

/* Whether the wait observer will take part. */
bool waits_are_recorded(const struct record_request *request,
			const struct recorder_options *options);

#define HOW_TO_READ_MEMORY \
	"let record start it, record as root, or set kernel.yama.ptrace_scope to 0"

/* Tells the user, once, what could not be recorded. The recording keeps the note too. */
void recorder_note(struct recorder *recorder, const char *text);

/* Stores @data, of at most MAX_ATTACHMENT_SIZE bytes, for machine_attachments() to find. */
void recorder_attach(struct recorder *recorder, enum attachment_kind kind, s32 pid, s32 tid,
		     u64 time, const struct bytes *data);

/* Hands over the @records of a ring that an observer has of its own. Their hooks run at once. */
void recorder_take_records(struct recorder *recorder, const struct bytes *records);

/* Cuts out of the @record of @sample what only observers needed. Returns its new size. */
size_t sample_shorten(const struct recorder *recorder, const struct sample *sample, u8 *record,
		      size_t size);

/* Overwrites in the record of @sample what must not be stored. @thread may be NULL. */
void sample_withhold_data(struct recorder *recorder, const struct sample *sample,
			  struct live_thread *thread);

/* Asks the reader of the runtime of process @pid about a @thread. False if none can tell. */
bool runtime_describe_thread(struct recorder *recorder, s32 pid, struct runtime_thread *thread);
