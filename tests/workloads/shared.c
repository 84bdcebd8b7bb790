/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One atomic that both threads update: true sharing, which no padding helps. */
#include "workload.h"

struct tickets {
	atomic_long next;
} LINE_ALIGNED;

struct tickets tickets;

static SEPARATE long take_ticket(void)
{
	return atomic_fetch_add(&tickets.next, 1);
}

static void issue(int thread)
{
	for (int i = 0; i < ROUND; i++)
		take_ticket();
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, issue, issue);
}
