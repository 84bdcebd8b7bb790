/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc says of one thread at this moment. Reading it neither stops nor wakes the thread. */
#pragma once

#include "util/perfdata/looks.h"

struct peek {
	s32 pid, tid;
	bool keeps_files; /* open from one reading to the next, which makes it four times as fast */
	int times_fd, call_fd; /* private */
};

#define PEEK_AT(process, thread) ((struct peek){ process, thread, false, -1, -1 })

/* Closes the files that it keeps. */
void peek_close(struct peek *peek);

/* The scheduler's sums since the thread's start. They grow as it leaves or gets a CPU. */
struct thread_times {
	u64 running, runnable; /* nanoseconds */
	u64 nr_turns;
};

/* False if the thread is gone, or the kernel keeps no such sums. */
bool peek_times(struct peek *peek, struct thread_times *times);

struct thread_call {
	enum look_state state;
	bool is_refused; /* LOOK_UNSEEN, for want of the right to read its memory */

	/* As in struct look. */
	s32 number, owner;
	u64 word;
	u64 stack_pointer, pc; /* of a thread that sleeps */
};

struct thread_call peek_call(struct peek *peek);
