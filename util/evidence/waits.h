/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a recording's threads were when the recorder looked, and how much time that stands for. */
#pragma once

#include "util/perfdata/looks.h"
#include "util/program/session.h"

struct wait_stack {
	u32 number; /* from 0 */
	s32 pid;
	u64 time;
	enum wait_kind kind;	     /* these three are as in struct attached_stack */
	const char *language, *lock; /* NULL in place of an empty text */
	u32 nr_frames;
	struct stack_frame frames[];
};

/* One thread at one moment. */
struct thread_look {
	u64 time; /* the same for all of a round */
	s32 pid, tid;
	enum look_state state; /* never LOOK_UNSEEN */
	s32 call, owner;       /* these three are as in struct look */
	u64 word;
	const struct wait_stack *stack; /* or NULL */
	double seconds;			/* asleep, that it stands for; 0 if the thread runs */
	double stands_for;		/* seconds, as in struct look */
	bool is_steady; /* since the last look it has slept throughout, or run nearly so */
	bool is_worker; /* the thread often runs, and has not slept for long */
};

struct waits {
	GArray *looks;	   /* struct thread_look, by time */
	GPtrArray *stacks; /* by number */

	/* Seconds, summed over the threads. */
	double running, asleep;
	double runnable; /* waiting for a CPU; NAN if the kernel did not say */
	double duration; /* from the first round to the last */
};

/* Needs session->machine. */
static inline bool session_has_waits(const struct session *session)
{
	return machine_attachments(session->machine, ATTACHMENT_LOOKS)->len;
}

/* The same. NULL if the recording has no waits. */
struct waits *waits_read(const struct session *session);
void waits_free(struct waits *waits);

/*
 * Sets seconds[i] to the time in the kernel of calls about the futex with the key i of @words,
 * whose keys are those of machine_memory_key(). It scans the recording. False if that does not
 * tell.
 */
bool waits_find_kernel_time(struct session *session, const struct table *words, double *seconds);
