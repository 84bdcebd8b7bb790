/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints a line for each command: its median wall time in seconds, its peak resident memory in KiB,
 * and its output's file. The commands take turns, because the speed of a shared machine drifts.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/base.h"

#define SEPARATOR "--and"
#define MAX_COMMANDS 2
#define NR_TURNS 3
#define MAX_RUNS_A_TURN 7
/* No further run starts in a turn after so many microseconds. */
#define PATIENCE 3000000

struct subject {
	const char *output;
	char **command;
	s64 times[NR_TURNS * MAX_RUNS_A_TURN];
	size_t nr_runs;
	long peak_memory;
};

static s64 time_one_run(struct subject *subject, const char *output)
{
	int fd = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), status;
	s64 start = g_get_monotonic_time();
	struct rusage usage;
	pid_t child;

	if (fd < 0)
		err(1, "%s", output);
	child = fork();
	if (!child) {
		dup2(fd, STDOUT_FILENO);
		execvp(subject->command[0], subject->command);
		err(1, "%s", subject->command[0]);
	}
	close(fd);
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", subject->command[0]);
	subject->peak_memory = MAX(subject->peak_memory, usage.ru_maxrss);
	return g_get_monotonic_time() - start;
}

static void take_turn(struct subject *subject)
{
	s64 total = 0;

	for (int run = 0; run < MAX_RUNS_A_TURN && total < PATIENCE; run++)
		total += subject->times[subject->nr_runs++] = time_one_run(subject, "/dev/null");
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const s64 *)a, *(const s64 *)b);
}

static void print_result(struct subject *subject)
{
	size_t middle = (subject->nr_runs - 1) / 2;

	qsort(subject->times, subject->nr_runs, sizeof(*subject->times), compare_times);
	printf("%.6f %ld %s\n", (double)subject->times[middle] / G_USEC_PER_SEC,
	       subject->peak_memory, subject->output);
}

/* Ends each command in @words with NULL. Returns how many there are. */
static size_t split_commands(char **words, struct subject *subjects)
{
	size_t count = 0;

	do {
		if (count == MAX_COMMANDS || !words[0] || !words[1])
			errx(2,
			     "usage: measure OUTPUT COMMAND... [" SEPARATOR " OUTPUT COMMAND...]");
		subjects[count++] = (struct subject){ .output = words[0], .command = words + 1 };
		for (words += 2; *words && !g_str_equal(*words, SEPARATOR);)
			words++;
	} while (g_steal_pointer(words++));
	return count;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
	struct subject subjects[MAX_COMMANDS];
	size_t count = split_commands(argv + 1, subjects);

	/* Not counted: the caches are cold, and writing the output can outlast the work. */
	for (size_t i = 0; i < count; i++)
		time_one_run(&subjects[i], subjects[i].output);
	for (int turn = 0; turn < NR_TURNS; turn++) {
		for (size_t i = 0; i < count; i++)
			take_turn(&subjects[i]);
	}
	for (size_t i = 0; i < count; i++)
		print_result(&subjects[i]);
	return 0;
}
