// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: batches THREADS BATCHES MICROSECONDS
 *
 * Each thread of a batch takes one mutex once, sleeps that long while it has it, and ends. It
 * prints the seconds for which they waited.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 4000
#define STACK_SIZE (128 << 10)

static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;
static useconds_t hold;
static double waited;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *pass(void *unused)
{
	double start = now();

	pthread_mutex_lock(&turnstile);
	waited += now() - start;
	usleep(hold);
	pthread_mutex_unlock(&turnstile);
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MAX_THREADS];
	long count = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
	pthread_attr_t small;

	if (count < 1 || count > MAX_THREADS)
		return 2;
	hold = (useconds_t)strtoul(argv[3], NULL, 10);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	for (long left = strtol(argv[2], NULL, 10); left; left--) {
		for (long i = 0; i < count; i++) {
			if (pthread_create(&threads[i], &small, pass, NULL))
				return 1;
		}
		for (long i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
	printf("%f\n", waited);
	return 0;
}
