/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a recording holds waits. Many times a second the recorder looks at threads, whether they run
 * or not. A look says what the thread did at that moment, and how the kernel has accounted for its
 * time since the look before.
 */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/perfdata/facts.h"

/* Recordings hold the numbers of both enums. */
enum look_state {
	LOOK_UNSEEN,  /* nothing is known of the moment: the thread is gone, or may not be read */
	LOOK_RUNNING, /* or waiting for a CPU */
	LOOK_ASLEEP,
	LOOK_ON_WORD, /* asleep on a futex */
	NR_LOOK_STATES
};

/* What a thread that sleeps on a word waits for. */
enum wait_kind {
	WAIT_UNKNOWN,
	WAIT_MUTEX,
	WAIT_READ_WRITE_LOCK,
	WAIT_SEMAPHORE,
	WAIT_MONITOR,
	WAIT_CONDITION,
	WAIT_IDLE,   /* a thread's end, a timer, or work for a runtime's own threads */
	WAIT_PARKED, /* a task to run: the runtime puts its tasks to sleep by itself */
	NR_WAIT_KINDS
};

static inline bool wait_is_for_lock(enum wait_kind kind)
{
	return kind >= WAIT_MUTEX && kind <= WAIT_MONITOR;
}

#define NO_CALL (-1)
#define UNKNOWN_TIME UINT64_MAX

/* In this order. Times are in nanoseconds. The id 0 stands for all threads that ended unseen. */
struct look {
	s32 pid, tid;
	u64 span;	       /* since the last look at the thread, or its start */
	u64 running, runnable; /* of that, on a CPU and waiting for one; or both UNKNOWN_TIME */
	u32 state;	       /* enum look_state */
	s32 call;	       /* the number of the system call that it sleeps in, or NO_CALL */
	u64 word;	       /* with LOOK_ON_WORD: the futex, or the lock that a runtime names */
	u32 stack;	       /* the id of an ATTACHMENT_STACK, or 0 */
	s32 owner;	       /* the thread that the lock says it is held by, or 0 */
	/*
	 * Threads may be too many or too short-lived for all to be seen, so some looks are a random
	 * draw of them. This is the time of all threads that such a look stands for; else 0.
	 */
	u64 stands_for;
};

/* An ATTACHMENT_LOOKS is one round: a u64 with the size of a look, and then the looks. */
void put_looks(struct bytes *out, const struct look *looks, size_t count);
/* Appends them to @looks. */
void take_looks(struct cursor data, GArray *looks);

#define MAX_STACK_FRAMES 24

/* Code in a file has an address. A runtime gives names in its place. */
struct stack_frame {
	u64 address; /* to return to, but for the first frame's; 0 if it is named */
	struct runtime_frame named;
	bool takes_lock; /* the named function has code that does */
};

/*
 * A u32 each for the first three, the two names, and the frames. A frame is its address. If that is
 * 0, its function and path follow, and a u32 each for its line and for takes_lock.
 */
struct attached_stack {
	u32 id;
	u32 kind; /* enum wait_kind, if a runtime tells */
	u32 nr_frames;
	const char *language, *lock; /* that runtime's, and its name for the lock; else empty */
	struct stack_frame frames[MAX_STACK_FRAMES]; /* the innermost first */
};

void put_stack(struct bytes *out, const struct attached_stack *stack);
/* Its names are escaped and interned. */
bool take_stack(struct cursor data, struct attached_stack *stack);
