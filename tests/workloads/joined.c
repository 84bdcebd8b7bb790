/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each update can be skipped, so the samples that wait for it fall where two paths join. */
#include "workload.h"

struct lookups {
	atomic_long found;
	atomic_long missed APART;
} LINE_ALIGNED;

struct lookups lookups;

static SEPARATE void count_found(int thread)
{
	for (int i = 0; i < ROUND; i++) {
		if (__builtin_expect(i % 8 != thread, 1))
			lookups.found++;
	}
}

static SEPARATE void count_missed(int thread)
{
	for (int i = 0; i < ROUND; i++) {
		if (__builtin_expect(i % 8 != thread, 1))
			lookups.missed++;
	}
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, count_found, count_missed);
}
