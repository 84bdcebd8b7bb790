/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A struct for each thread, side by side on the heap. */
#include "workload.h"

struct worker {
	long sum APART;
	long count;
};

static struct worker *workers;

static SEPARATE void accumulate(struct worker *worker, long value)
{
	worker->sum += value;
	worker->count++;
}

static void add_up(int thread)
{
	struct worker *worker = &workers[thread];

	for (int i = 0; i < ROUND; i++)
		accumulate(worker, i);
}

int main(int argc, char **argv)
{
	size_t size = NR_THREADS * sizeof(*workers);

	check_status(posix_memalign((void **)&workers, LINE_SIZE, size), "allocate the workers");
	memset(workers, 0, size);
	return run_workload(argc, argv, add_up, add_up);
}
