/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `places {local|lock|block} SECONDS`: two threads contend on a thread-local variable, on a lock on
 * the heap that only the C library touches, or on a block without a type.
 */
#include "../workloads/workload.h"

struct gate {
	long id;
	pthread_rwlock_t lock;
};

static __thread struct {
	atomic_long own, lent;
} LINE_ALIGNED visits;

static void *_Atomic shared LINE_ALIGNED;

static SEPARATE void count(void *word)
{
	atomic_fetch_add((atomic_long *)word, 1);
}

static void count_locally(int thread)
{
	void *word = thread ? shared : &visits.own;

	if (!thread && !shared)
		shared = &visits.lent;
	for (int i = 0; word && i < ROUND; i++)
		count(word);
}

static SEPARATE void pass(struct gate *gate)
{
	for (int i = 0; i < ROUND; i++) {
		pthread_rwlock_rdlock(&gate->lock);
		pthread_rwlock_unlock(&gate->lock);
	}
}

static void pass_gate(int thread __attribute__((unused)))
{
	pass(shared);
}

static void count_in_block(int thread)
{
	char *word = (char *)shared + sizeof(long) * thread;

	for (int i = 0; i < ROUND; i++)
		count(word);
}

static SEPARATE void make_block(void)
{
	shared = calloc(1, sizeof(struct gate));
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	if (!strcmp(argv[1], "local"))
		return run_workload(argc - 1, argv + 1, count_locally, count_locally);
	make_block();
	if (!strcmp(argv[1], "block"))
		return run_workload(argc - 1, argv + 1, count_in_block, count_in_block);
	pthread_rwlock_init(&((struct gate *)shared)->lock, NULL);
	return run_workload(argc - 1, argv + 1, pass_gate, pass_gate);
}
