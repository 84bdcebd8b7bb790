/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reader beside a writer: a setting that never changes lies next to a busy counter. */
#include "workload.h"

struct config {
	long limit;
	atomic_long hits APART;
} LINE_ALIGNED;

struct config conf = { .limit = ROUND };

static SEPARATE bool check_limit(long size)
{
	return size < conf.limit;
}

static SEPARATE void count_hit(void)
{
	atomic_fetch_add(&conf.hits, 1);
}

static void admit(int thread)
{
	for (int i = 0; i < ROUND; i++)
		if (!check_limit(i))
			abort();
}

static void serve(int thread)
{
	for (int i = 0; i < ROUND; i++)
		count_hit();
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, admit, serve);
}
