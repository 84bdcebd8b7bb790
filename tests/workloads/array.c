/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sharing spread over an array: a thousand lines, none of them hot. */
#include "workload.h"

#define NR_CONNECTIONS 4096

struct connection {
	atomic_long received;
	atomic_long sent APART;
};

struct connection connections[NR_CONNECTIONS] LINE_ALIGNED;

static SEPARATE void count_received(struct connection *connection)
{
	atomic_fetch_add(&connection->received, 1);
}

static SEPARATE void count_sent(struct connection *connection)
{
	atomic_fetch_add(&connection->sent, 1);
}

static struct connection *pick_connection(int thread)
{
	static __thread unsigned long state = 1;

	state = next_random(state + thread);
	return &connections[state % NR_CONNECTIONS];
}

static void receive(int thread)
{
	for (int i = 0; i < ROUND; i++)
		count_received(pick_connection(thread));
}

static void transmit(int thread)
{
	for (int i = 0; i < ROUND; i++)
		count_sent(pick_connection(thread));
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, receive, transmit);
}
