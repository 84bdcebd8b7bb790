/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plain stores: each thread publishes how far it has come, and never reads the line. */
#include "workload.h"

struct progress {
	volatile long parsed;
	volatile long emitted APART;
} LINE_ALIGNED;

struct progress progress;

static SEPARATE void parse(int thread)
{
	for (long i = 0; i < ROUND; i++)
		progress.parsed = i;
}

static SEPARATE void emit(int thread)
{
	for (long i = 0; i < ROUND; i++)
		progress.emitted = i;
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, parse, emit);
}
