/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An array with a slot for each thread, updated without atomics. */
#include "workload.h"

struct thread_stats {
	long hits APART;
};

struct thread_stats stats[LINE_SIZE / sizeof(long)] LINE_ALIGNED;

static SEPARATE void record_hit(int thread)
{
	stats[thread].hits++;
}

static void look_up(int thread)
{
	for (int i = 0; i < ROUND; i++)
		record_hit(thread);
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, look_up, look_up);
}
