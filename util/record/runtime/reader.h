/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A reader learns the facts of facts.h from one kind of runtime, while its process runs. It only
 * reads the process, and trusts nothing there. To add one, list it in observer.c, and give its
 * language a struct language. Times are nanoseconds on the samples' clock.
 */
#pragma once

#include "util/arch/arch.h"
#include "util/perfdata/looks.h"
#include "util/program/callchain/cfi.h"
#include "util/record/runtime/log.h"

/* A process, or a test's imitation of one. */
struct runtime_process {
	/* False, with errno set, unless all @size bytes were read. */
	bool (*read)(struct runtime_process *process, u64 address, void *buffer, size_t size);
	u64 (*now)(struct runtime_process *process);
	u64 library;	  /* where the reader's library has its ELF header */
	u64 library_time; /* since when */
};

#define RUNTIME_MAX_CALLERS 16

/* A thread in user code, some milliseconds ago. */
struct runtime_sample {
	u64 time, ip;
	u64 registers[MAX_REGISTERS];
	u64 callers[RUNTIME_MAX_CALLERS]; /* the addresses to return to */
	u32 nr_callers;
	s32 tid;
};

/* A thread at this moment. The reader is given the first two, and fills in the rest. */
struct runtime_thread {
	u64 stack_pointer;
	/* NULL if it sleeps. If it runs: its innermost frame that is not in the code of a file. */
	const struct cfi_frame *frame;

	struct attached_stack stack; /* its names last until the next question */
	u64 lock;		     /* the address of what it waits for, or 0 */
	s32 owner;		     /* the thread that has that, or 0 */
};

struct runtime_reader {
	const char *library; /* the file that the runtime's processes map: "libjvm.so" */
	const char *title;   /* "JVM" */

	/* Returns the others' @state. It fails until the runtime has started, so try again. */
	void *(*open)(struct runtime_process *process, struct runtime_log *log, GError **error);
	/*
	 * Takes the samples since the last call, if any. Returns how soon to call again, or 0 if it
	 * reads no more.
	 */
	u64 (*examine)(void *state, const struct runtime_sample *samples, size_t count);
	/* False if it cannot tell. */
	bool (*describe_thread)(void *state, struct runtime_thread *thread);
	/* Logs what it has held back, and frees @state. */
	void (*close)(void *state);
};

extern const struct runtime_reader java_reader;
