/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Critical sections: the instructions that can run between a call that takes a lock and the code
 * that releases it. A thread whose stack is in one has the lock, whether or not the lock says so.
 */
#pragma once

#include "util/naming/flow/cache.h"
#include "util/program/languages/language.h"

/* An instruction in a function. */
struct code_point {
	struct dso *dso;
	const struct decoded_function *function;
	const struct instruction *instruction;
};

struct section {
	struct code_point start;	   /* the call */
	const struct instruction *release; /* the nearest of those that end it */
	enum wait_kind kind;
	struct value lock; /* the pointer to it, in the terms of that function */
	bool is_paired;	   /* that very lock is released before the call comes round again */
	bool *holds;	   /* for each instruction of the function */
};

/* Results last as long as the sections do. */
struct sections *sections_new(struct flow_cache *flows);
void sections_free(struct sections *sections);

/* The name of the function that @call calls, as far as the file tells; else "". */
const char *sections_callee(const struct code_point *call);

/*
 * The section that starts at @call, which is known to take a lock of this @kind. NULL if its
 * function never releases it, as a wrapper does not.
 */
const struct section *sections_learn(struct sections *sections, const struct code_point *call,
				     enum wait_kind kind);

/* Whether @function is short enough to do no more than take or release a lock. */
bool sections_may_wrap(const struct decoded_function *function);

/* Appends those (const struct section *) that hold @point. Ask once all have been learnt. */
void sections_around(struct sections *sections, const struct code_point *point, GPtrArray *found);

/* The kind of lock that @call is known to take; else WAIT_UNKNOWN. */
enum wait_kind sections_takes_lock(struct sections *sections, const struct code_point *call);

/* The pointer to the lock that @call takes, through any wrappers. */
struct value sections_lock_of(struct sections *sections, const struct code_point *call);

/* What @call passes as its argument @number, from 0. */
struct value sections_argument(struct sections *sections, const struct code_point *call,
			       unsigned int number);

enum sameness {
	MAYBE_SAME,
	SAME, /* the same variable, or the same member of some object */
	NOT_SAME,
};

/* Compares the locks of two sections. */
enum sameness sections_compare(const struct section *a, const struct section *b);
