/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packed atomics: each thread has its own counter, and both are on one line. */
#include "workload.h"

struct counters {
	atomic_long requests;
	atomic_long errors APART;
} LINE_ALIGNED;

struct counters counters;

static SEPARATE void count_request(void)
{
	atomic_fetch_add(&counters.requests, 1);
}

static SEPARATE void count_error(void)
{
	atomic_fetch_add(&counters.errors, 1);
}

static void serve(int thread)
{
	for (int i = 0; i < ROUND; i++)
		count_request();
}

static void reject(int thread)
{
	for (int i = 0; i < ROUND; i++)
		count_error();
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, serve, reject);
}
