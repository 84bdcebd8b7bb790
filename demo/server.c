/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The example of `make demo`: two threads that have little to do with each other, and yet fight.
 * The fields of `server` share a cache line by accident, and padding parts them. Both threads
 * really need `next_id`, and no padding helps there.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define LINE_ALIGNED __attribute__((aligned(64)))
#define NOINLINE __attribute__((noinline))
#define BATCH 4

struct server {
	volatile long max_size;
	atomic_long requests;
	atomic_long bytes_sent;
} LINE_ALIGNED;

static struct server server = { .max_size = 4096 };
static atomic_long next_id LINE_ALIGNED;
static atomic_bool stopping LINE_ALIGNED;

static NOINLINE bool size_allowed(long size)
{
	return size <= server.max_size;
}

static NOINLINE void count_request(void)
{
	atomic_fetch_add(&server.requests, 1);
}

static NOINLINE void count_bytes(long size)
{
	atomic_fetch_add(&server.bytes_sent, size);
}

static NOINLINE long take_id(void)
{
	return atomic_fetch_add(&next_id, 1);
}

static void *receive(void *unused)
{
	while (!stopping) {
		take_id();
		for (int i = 0; i < BATCH; i++)
			count_request();
	}
	return unused;
}

static void *reply(void *unused)
{
	while (!stopping) {
		long size = take_id() % 1500;

		for (int i = 0; i < BATCH; i++) {
			if (size_allowed(size))
				count_bytes(size);
		}
	}
	return unused;
}

static void stop(int signal_number)
{
	stopping = signal_number == SIGALRM;
}

int main(void)
{
	pthread_t replier;

	signal(SIGALRM, stop);
	alarm(2);
	if (pthread_create(&replier, NULL, reply, NULL))
		return 1;
	receive(NULL);
	pthread_join(replier, NULL);
	printf("%ld requests in 2 seconds\n", (long)server.requests);
	return 0;
}
