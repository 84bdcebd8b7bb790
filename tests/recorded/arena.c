// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two threads allocate and free. With MALLOC_ARENA_MAX=1 they sleep on one lock, for microseconds
 * at a time. It prints the seconds that they spent off their CPUs.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Too large for a thread's own cache. */
#define BLOCK_SIZE 2000

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *churn(void *off_cpu)
{
	double start = seconds(CLOCK_MONOTONIC);
	void *blocks[100] = { 0 };

	while (seconds(CLOCK_MONOTONIC) < start + 1) {
		for (int i = 0; i < 100; i++) {
			free(blocks[i * 37 % 100]);
			blocks[i * 37 % 100] = malloc(BLOCK_SIZE + 16 * i);
		}
	}
	*(double *)off_cpu = seconds(CLOCK_MONOTONIC) - start - seconds(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < 100; i++)
		free(blocks[i]);
	return NULL;
}

int main(void)
{
	pthread_t threads[2];
	double off_cpu[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, churn, &off_cpu[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	printf("%f\n", off_cpu[0] + off_cpu[1]);
	return 0;
}
