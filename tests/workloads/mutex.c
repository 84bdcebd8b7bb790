/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A mutex and the data that it guards: true sharing. */
#include "workload.h"

struct account {
	pthread_mutex_t lock;
	long balance;
} LINE_ALIGNED;

struct account account = { .lock = PTHREAD_MUTEX_INITIALIZER };

static SEPARATE void deposit(long amount)
{
	pthread_mutex_lock(&account.lock);
	account.balance += amount;
	pthread_mutex_unlock(&account.lock);
}

static void pay(int thread)
{
	for (int i = 0; i < ROUND; i++)
		deposit(i);
}

int main(int argc, char **argv)
{
	return run_workload(argc, argv, pay, pay);
}
