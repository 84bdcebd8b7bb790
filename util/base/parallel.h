/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spreads work over threads. Locks are pthread's: ThreadSanitizer cannot see GLib's. */
#pragma once

#include <pthread.h>

#include "util/base/base.h"

#define MAX_WORKERS 256

/* For a struct that each worker has one of: keeps us from the false sharing that we report. */
#define WORKER_ALIGNMENT 128
#define WORKER_LOCAL __attribute__((aligned(WORKER_ALIGNMENT)))
/* A zeroed array of such structs, to be freed with free(). */
#define workers_new(type, count) ((type *)workers_allocate((count) * sizeof(type)))
void *workers_allocate(size_t size);

/* How many CPUs this process may run on. */
unsigned int parallel_nr_cpus(void);

/* Calls @work once for each worker below @nr_workers, side by side, and waits for them all. */
void parallel_run(unsigned int nr_workers, void (*work)(void *context, unsigned int worker),
		  void *context);

/* Calls @work for each item below @count. One worker number never runs twice at a time. */
void parallel_for(unsigned int nr_workers, size_t count,
		  void (*work)(void *context, unsigned int worker, size_t item), void *context);

/* The same, but then @finish is called for each item too: one at a time, and in their order. */
void parallel_for_in_order(unsigned int nr_workers, size_t count,
			   void (*work)(void *context, unsigned int worker, size_t item),
			   void (*finish)(void *context, unsigned int worker, size_t item),
			   void *context);

/* Lets workers do one part of their work in the order of its numbers, which run from 0 up. */
struct turns {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	_Atomic size_t now;
	size_t awaited; /* no sleeper waits for an earlier one: waking a CPU takes microseconds */
};

#define TURNS_INIT                                                               \
	{                                                                        \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, SIZE_MAX \
	}

/* Until @number turns have passed. */
void turns_wait(struct turns *turns, size_t number);
void turns_pass(struct turns *turns);
