/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints how many pages came into being that it never used. Two busy threads keep pointers to them,
 * and they lie just above the stack of a thread that sleeps on a mutex.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_SIZE (256 << 10)
#define UNUSED_PAGES 8

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_long counts[2];
static atomic_bool stop;
static char *unused;

static void *count(void *own)
{
	char *pointer = unused;

	while (!stop) {
		__asm__ volatile("" : "+r"(pointer));
		atomic_fetch_add((atomic_long *)own, 1);
	}
	return pointer;
}

static void *wait_at_gate(void *nothing)
{
	pthread_mutex_lock(&gate);
	return nothing;
}

int main(void)
{
	size_t unused_size = UNUSED_PAGES * (size_t)sysconf(_SC_PAGESIZE);
	char *stack = mmap(NULL, STACK_SIZE + unused_size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned char resident[UNUSED_PAGES];
	pthread_attr_t on_stack;
	pthread_t threads[3];
	int nr_resident = 0;

	unused = stack + STACK_SIZE;
	pthread_attr_init(&on_stack);
	pthread_attr_setstack(&on_stack, stack, STACK_SIZE);
	pthread_mutex_lock(&gate);
	pthread_create(&threads[0], &on_stack, wait_at_gate, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[1 + i], NULL, count, &counts[i]);
	usleep(600000);
	stop = 1;
	pthread_mutex_unlock(&gate);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	if (mincore(unused, unused_size, resident))
		return 1;
	for (int i = 0; i < UNUSED_PAGES; i++)
		nr_resident += resident[i] & 1;
	printf("%d\n", nr_resident);
	return 0;
}
