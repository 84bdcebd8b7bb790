/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table that both threads only read: shared, but not contended. */
#include "workload.h"

#define TABLE_SIZE 32

unsigned int table[TABLE_SIZE] LINE_ALIGNED;

static SEPARATE unsigned int follow(unsigned int index)
{
	for (int i = 0; i < ROUND; i++)
		index = table[index];
	return index;
}

static void search(int thread)
{
	if (follow(thread) >= TABLE_SIZE)
		abort();
}

int main(int argc, char **argv)
{
	for (int i = 0; i < TABLE_SIZE; i++)
		table[i] = (i * 5 + 1) % TABLE_SIZE;
	return run_workload(argc, argv, search, search);
}
