/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a thread's stack says of locks: which one it waits for, and which it has. Not thread-safe.
 */
#pragma once

#include "util/evidence/waits.h"
#include "util/naming/locks/sections.h"
#include "util/naming/naming.h"

/* A place in the program's own code. Equal names are one pointer. */
struct user_call {
	const char *function; /* NULL if the stack does not reach any */
	struct source_line source;
};

/* Of a thread that sleeps on a word. */
struct waiting {
	enum wait_kind kind;
	const struct wait_rule *rule; /* where in its lock the word lies */
	struct user_call call;
	/*
	 * The library's function that the program called there, and the lock is a part of; or NULL.
	 */
	const char *library;
	const struct language *language; /* of the call */

	/* Only for a lock. */
	bool ends_condition;	       /* it is taken again, at the end of a wait for a condition */
	const struct section *section; /* that it is about to enter; NULL if unknown */
};

/* A lock that a thread has, or may have. */
struct holding {
	const struct section *section; /* NULL in a runtime's code, and where `is_guess` */
	bool is_guess;		       /* nothing shows a lock: it is just where the thread is */
	struct user_call call;	       /* that took it */
	/* The functions that have been called from there, down to the first of a library. */
	const char **callees;
	size_t nr_callees;
};

/* Results last as long as the readings do. @session and @naming must outlive them. */
struct readings *readings_new(struct session *session, struct naming *naming);
void readings_free(struct readings *readings);

/* This needs no debug information. */
enum wait_kind readings_kind(struct readings *readings, const struct wait_stack *stack);

const struct waiting *readings_waiting(struct readings *readings, const struct wait_stack *stack);

/*
 * The struct holding of @stack, the innermost first, and last a guess. Waiters teach where locks
 * are taken, so read those first.
 */
const GArray *readings_holdings(struct readings *readings, const struct wait_stack *stack);

/* Names the lock that starts at @address, for which the thread with @stack waits in @look. */
const struct data_field *readings_name_lock(struct readings *readings,
					    const struct thread_look *look, u64 address);
