/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `chores {threads|pipe|maps|malloc} SECONDS`: each does only what recording makes dearer. */
#include <sys/mman.h>
#include <unistd.h>

#include "../workloads/workload.h"

#define KEPT_BLOCKS 64

static int pipes[2][2];

static void *do_nothing(void *nothing)
{
	return nothing;
}

static void start_and_join(void)
{
	pthread_t thread;

	check_status(pthread_create(&thread, NULL, do_nothing, NULL), "start a thread");
	pthread_join(thread, NULL);
}

static void *echo(void *nothing)
{
	for (char byte; read(pipes[0][0], &byte, 1) == 1 && write(pipes[1][1], &byte, 1) == 1;)
		continue;
	return nothing;
}

static void ping(void)
{
	char byte = 0;

	if (write(pipes[0][1], &byte, 1) != 1 || read(pipes[1][0], &byte, 1) != 1)
		exit(1);
}

static void map_and_unmap(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		exit(1);
	*(volatile char *)page = 1;
	munmap(page, 1);
}

static void replace_blocks(void)
{
	static void *volatile blocks[KEPT_BLOCKS];

	for (int i = 0; i < ROUND; i++) {
		free(blocks[i % KEPT_BLOCKS]);
		blocks[i % KEPT_BLOCKS] = malloc(16 + i % 200);
	}
}

int main(int argc, char **argv)
{
	double seconds = parse_seconds(argc - 1, argv + 1);
	void (*chore)(void) = !strcmp(argv[1], "pipe")	    ? ping
			      : !strcmp(argv[1], "threads") ? start_and_join
			      : !strcmp(argv[1], "maps")    ? map_and_unmap
							    : replace_blocks;
	long nr_rounds = 0;
	pthread_t other;

	if (pipe(pipes[0]) || pipe(pipes[1]))
		return 1;
	check_status(pthread_create(&other, NULL, echo, NULL), "start a thread");
	control.end = seconds_now() + seconds;
	for (; nr_rounds % ROUNDS_A_LOOK || !stopping(); nr_rounds++)
		chore();
	printf("%.0f rounds a second\n", (double)nr_rounds / seconds);
	return 0;
}
