/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "util/base/memory.h"

/* A turn mostly comes sooner than a sleeping thread would wake. */
#define SPIN_MICROSECONDS 30

/* More items than this are tiny, and workers that took them one by one would share their lines. */
#define MAX_STEPS 4096

struct worker {
	void (*work)(void *context, unsigned int worker);
	void *context;
	unsigned int number;
	pthread_t thread;
	bool started;
};

void *workers_allocate(size_t size)
{
	size += WORKER_ALIGNMENT - size % WORKER_ALIGNMENT;
	return memset(allocate_aligned(size, WORKER_ALIGNMENT), 0, size);
}

unsigned int parallel_nr_cpus(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return g_get_num_processors();
	return (unsigned int)CPU_COUNT(&allowed);
}

static void *run_worker(void *data)
{
	struct worker *worker = data;

	worker->work(worker->context, worker->number);
	return NULL;
}

/*
 * Linux often queues a new thread behind its busy parent, for milliseconds, while other CPUs idle.
 * So the thread is born without the parent's CPU, and then gets it back.
 */
static bool start_worker(struct worker *worker)
{
	cpu_set_t allowed, elsewhere;
	pthread_attr_t attributes;
	bool is_started;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
		return !pthread_create(&worker->thread, NULL, run_worker, worker);
	elsewhere = allowed;
	CPU_CLR(sched_getcpu(), &elsewhere);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(elsewhere), &elsewhere);
	is_started = !pthread_create(&worker->thread, &attributes, run_worker, worker);
	pthread_attr_destroy(&attributes);
	if (is_started)
		pthread_setaffinity_np(worker->thread, sizeof(allowed), &allowed);
	return is_started;
}

void parallel_run(unsigned int nr_workers, void (*work)(void *context, unsigned int worker),
		  void *context)
{
	g_autofree struct worker *workers = g_new0(struct worker, nr_workers);

	for (unsigned int i = 0; i < nr_workers; i++) {
		struct worker *worker = &workers[i];

		*worker = (struct worker){ .work = work, .context = context, .number = i };
		worker->started = i && start_worker(worker);
	}
	/* The caller is worker 0, and stands in for any thread that the system refused. */
	for (unsigned int i = 0; i < nr_workers; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		else
			run_worker(&workers[i]);
	}
}

void turns_wait(struct turns *turns, size_t number)
{
	s64 start = g_get_monotonic_time();

	while (turns->now < number && g_get_monotonic_time() - start < SPIN_MICROSECONDS)
		continue;
	pthread_mutex_lock(&turns->lock);
	while (turns->now < number) {
		turns->awaited = MIN(turns->awaited, number);
		pthread_cond_wait(&turns->changed, &turns->lock);
	}
	pthread_mutex_unlock(&turns->lock);
}

void turns_pass(struct turns *turns)
{
	pthread_mutex_lock(&turns->lock);
	if (++turns->now >= turns->awaited) {
		turns->awaited = SIZE_MAX;
		pthread_cond_broadcast(&turns->changed);
	}
	pthread_mutex_unlock(&turns->lock);
}

struct loop {
	void (*work)(void *context, unsigned int worker, size_t item);
	void (*finish)(void *context, unsigned int worker, size_t item);
	void *context;
	size_t count;
	size_t step; /* items that a worker takes at once */
	atomic_size_t next;
	struct turns turns;
};

static void run_loop(void *context, unsigned int worker)
{
	struct loop *loop = context;

	for (size_t first; (first = atomic_fetch_add(&loop->next, loop->step)) < loop->count;) {
		for (size_t item = first; item < MIN(first + loop->step, loop->count); item++)
			loop->work(loop->context, worker, item);
		if (!loop->finish)
			continue;
		turns_wait(&loop->turns, first);
		loop->finish(loop->context, worker, first);
		turns_pass(&loop->turns);
	}
}

void parallel_for(unsigned int nr_workers, size_t count,
		  void (*work)(void *context, unsigned int worker, size_t item), void *context)
{
	struct loop loop = {
		.work = work, .context = context, .count = count, .step = 1 + count / MAX_STEPS
	};

	parallel_run((unsigned int)MIN(nr_workers, count), run_loop, &loop);
}

void parallel_for_in_order(unsigned int nr_workers, size_t count,
			   void (*work)(void *context, unsigned int worker, size_t item),
			   void (*finish)(void *context, unsigned int worker, size_t item),
			   void *context)
{
	struct loop loop = { work, finish, context, count, .step = 1, .turns = TURNS_INIT };

	parallel_run((unsigned int)MIN(nr_workers, count), run_loop, &loop);
}
