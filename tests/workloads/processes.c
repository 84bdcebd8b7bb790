/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two processes count in shared memory, which each maps at an address of its own. */
#include "workload.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct scoreboard {
	atomic_long accepted;
	atomic_long closed APART;
};

/* At one address in both processes, and yet not shared. */
static long nr_rounds;

static SEPARATE void count_accepted(struct scoreboard *board)
{
	for (int i = 0; i < ROUND; i++)
		atomic_fetch_add(&board->accepted, 1);
}

static SEPARATE void count_closed(struct scoreboard *board)
{
	for (int i = 0; i < ROUND; i++)
		atomic_fetch_add(&board->closed, 1);
}

static struct scoreboard *map_board(int file)
{
	void *board =
		mmap(NULL, sizeof(struct scoreboard), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	check_status(board == MAP_FAILED ? errno : 0, "map the scoreboard");
	return board;
}

int main(int argc, char **argv)
{
	double seconds = parse_seconds(argc, argv);
	int file = memfd_create("scoreboard", 0);
	struct scoreboard *board;
	pid_t child;

	check_status(file < 0 || ftruncate(file, sizeof(*board)) ? errno : 0, "share memory");
	board = map_board(file);
	control.end = seconds_now() + seconds;
	child = fork();
	check_status(child < 0 ? errno : 0, "fork");
	pin(!child);
	if (!child) {
		for (board = map_board(file); !stopping(); nr_rounds++)
			count_closed(board);
		return 0;
	}
	for (; !stopping(); nr_rounds++)
		count_accepted(board);
	wait(NULL);
	printf("%.0f rounds a second\n", (double)nr_rounds / seconds);
	return 0;
}
