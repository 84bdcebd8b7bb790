/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads that take turns: both run all the time and write one line, but never at once. */
#include "workload.h"

#define TURN_MS 10

struct scores {
	atomic_long of[NR_THREADS];
} LINE_ALIGNED;

struct scores scores;

static SEPARATE void score(int thread)
{
	for (int i = 0; i < ROUND; i++)
		atomic_fetch_add(&scores.of[thread], 1);
}

static void play(int thread)
{
	if ((long)(seconds_now() * 1000) / TURN_MS % NR_THREADS == thread)
		score(thread);
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, play, play);
}
