/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The locks on which threads slept: which they are, who waited for whom, and which of them matter.
 */
#pragma once

#include "util/naming/locks/readings.h"
#include "util/verdict/verdict.h"

/* A call that waits for a lock, or that took it. */
struct lock_site {
	struct user_call call;
	double share; /* of the time asleep */

	/* Only of a holder. */
	const char *doing; /* the deepest of its callees that has most of that; or NULL */
	bool sleeps;	   /* mostly, while it has the lock */
	bool is_guess;	   /* the owner was here, but no call here takes the lock */
};

struct lock_pair {
	const char *waiter, *holder; /* functions; the second may be NULL */
	double share;
};

/* One lock; or several of one name that the same code takes, as the elements of an array are. */
struct contended_lock {
	enum wait_kind kind;
	enum strength strength;
	const struct waiting *waiting; /* the commonest way to wait for it */

	/* Of the one that was slept on most. */
	u64 address;
	const char *name, *key;		/* as in struct data_field */
	const struct data_field *field; /* NULL if a runtime gave the name */
	double top_share;		/* of the time asleep */

	u32 nr_locks, nr_threads, nr_processes;
	double seconds;		   /* asleep */
	double kernel_seconds;	   /* NAN if unknown */
	GArray *waiters, *holders; /* struct lock_site, the largest first */
	GArray *pairs;		   /* struct lock_pair, the same */
};

/* Sleeps at one call that are not laid to a lock. */
struct other_wait {
	struct user_call call;
	enum wait_kind kind;
	double seconds;
	double of_workers; /* the part of threads that also work */
	u32 nr_threads;
};

struct lock_study {
	struct waits *waits;
	GPtrArray *locks; /* struct contended_lock: those that matter, the longest slept on first */
	GArray *others;	  /* struct other_wait: those of workers first, and then the longest */
	double on_locks, on_others; /* seconds; the second only of workers */
	bool has_parked_tasks;	    /* a runtime's tasks wait for locks unseen */

	struct readings *readings; /* private */
};

/* NULL if the recording has no waits. @session and @naming must outlive the result. */
struct lock_study *lock_study_new(struct session *session, struct naming *naming);
void lock_study_free(struct lock_study *study);
