// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: locks KIND MILLISECONDS [processes]
 *
 * One worker is slow while it has a lock of this KIND, and two more only visit that lock. With
 * `twin` the slow part is done outside, and with `queue` a semaphore hands out work. Two threads
 * wait for work that never comes. It prints the seconds for which its workers waited.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define NR_WORKERS 3

struct store {
	long total;
	pthread_mutex_t mutex;
	pthread_rwlock_t rwlock;
	sem_t gate, filled, emptied;
	struct {
		pthread_mutex_t mutex;
	} rows[4];
	mtx_t standard;
	double waited[NR_WORKERS];
};

pthread_mutex_t other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static struct store *store;
static __thread double waited;
static double end;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define TIMED(call) (waited -= now(), (call), waited += now())

APART void compute(void)
{
	for (volatile int i = 0; i < 3000000; i++)
		continue;
}

APART void take(struct store *self)
{
	pthread_mutex_lock(&self->mutex);
}

APART void give(struct store *self)
{
	pthread_mutex_unlock(&self->mutex);
}

APART void flush(struct store *self)
{
	TIMED(take(self));
	usleep(20000);
	give(self);
}

APART void flush_outside(struct store *self)
{
	usleep(20000);
	TIMED(take(self));
	give(self);
}

APART void count(struct store *self)
{
	TIMED(take(self));
	self->total++;
	give(self);
}

APART void rebuild(struct store *self)
{
	TIMED(pthread_rwlock_wrlock(&self->rwlock));
	compute();
	pthread_rwlock_unlock(&self->rwlock);
}

APART void look_up(struct store *self)
{
	TIMED(pthread_rwlock_rdlock(&self->rwlock));
	pthread_rwlock_unlock(&self->rwlock);
}

APART void archive(struct store *self)
{
	TIMED(mtx_lock(&self->standard));
	usleep(20000);
	mtx_unlock(&self->standard);
}

APART void stamp(struct store *self)
{
	TIMED(mtx_lock(&self->standard));
	self->total++;
	mtx_unlock(&self->standard);
}

APART void dwell(struct store *self)
{
	TIMED(sem_wait(&self->gate));
	usleep(20000);
	sem_post(&self->gate);
}

APART void pass(struct store *self)
{
	TIMED(sem_wait(&self->gate));
	sem_post(&self->gate);
}

APART void produce(struct store *self)
{
	usleep(20000);
	sem_post(&self->filled);
}

APART void consume(struct store *self)
{
	sem_wait(&self->filled);
	self->total++;
	sem_post(&self->emptied);
}

APART void update_row(struct store *self, int row)
{
	pthread_mutex_lock(&self->rows[row].mutex);
	compute();
	pthread_mutex_unlock(&self->rows[row].mutex);
}

APART void tidy(void)
{
	pthread_mutex_lock(&other_mutex);
	compute();
	pthread_mutex_unlock(&other_mutex);
}

static const struct kind {
	const char *name;
	void (*slow)(struct store *self), (*quick)(struct store *self);
} kinds[] = {
	{ "mutex", flush, count },	{ "twin", flush_outside, count },
	{ "rwlock", rebuild, look_up }, { "semaphore", dwell, pass },
	{ "queue", produce, consume }, { "c11", archive, stamp },
}, *kind = kinds;

static void *work(void *result)
{
	while (now() < end) {
		(result == store->waited ? kind->slow : kind->quick)(store);
		usleep(1000);
	}
	for (int i = 0; result == store->waited && i < NR_WORKERS; i++)
		sem_post(&store->filled);
	*(double *)result = waited;
	return NULL;
}

APART static void *idle(void *unused)
{
	pthread_mutex_lock(&other_mutex);
	while (end)
		pthread_cond_wait(&work_came, &other_mutex);
	return unused;
}

static void open_store(void)
{
	pthread_mutexattr_t shared;

	store = mmap(NULL, sizeof(*store), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&store->mutex, &shared);
	sem_init(&store->gate, 1, 1);
	mtx_init(&store->standard, mtx_plain);
}

int main(int argc, char **argv)
{
	pthread_t threads[NR_WORKERS], idler;

	while (strcmp(kind->name, argv[1]) != 0)
		kind++;
	open_store();
	end = now() + strtod(argv[2], NULL) / 1000;
	for (int i = 0; i < NR_WORKERS; i++) {
		if (argc == 3)
			pthread_create(&threads[i], NULL, work, &store->waited[i]);
		else if (!fork())
			_exit(work(&store->waited[i]) != NULL);
	}
	pthread_create(&idler, NULL, idle, NULL);
	pthread_create(&idler, NULL, idle, NULL);
	for (int i = 0; i < NR_WORKERS; i++) {
		if (argc == 3)
			pthread_join(threads[i], NULL);
		else
			wait(NULL);
	}
	printf("%f\n", store->waited[0] + store->waited[1] + store->waited[2]);
	return 0;
}
