/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Thread-local data and stacks: the same code and the same offsets, but other memory. */
#include "workload.h"

static __thread long nr_events;

static SEPARATE void count_event(long *on_stack)
{
	nr_events++;
	++*on_stack;
}

static void tally(int thread)
{
	long before = nr_events, in_round = 0;

	for (int i = 0; i < ROUND; i++)
		count_event(&in_round);
	if (nr_events - before != in_round)
		abort();
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, tally, tally);
}
