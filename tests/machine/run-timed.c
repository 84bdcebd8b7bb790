/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * usage: run-timed FILE COMMAND...
 *
 * Runs the command, and writes its wall time and its CPU time to FILE, in microseconds. Unlike a
 * shell's `time`, it adds hardly a sample to a recording that it runs in.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000LL + time.tv_usec;
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	long long start, wall;
	FILE *times;
	pid_t child;
	int status;

	if (argc < 3)
		errx(2, "usage: run-timed FILE COMMAND...");
	start = now();
	child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(1, "%s", argv[2]);
	wall = now() - start;

	times = fopen(argv[1], "w");
	if (!times)
		err(1, "%s", argv[1]);
	fprintf(times, "%lld %lld\n", wall,
		microseconds(usage.ru_utime) + microseconds(usage.ru_stime));
	if (fclose(times))
		err(1, "%s", argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
