/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `crowd SECONDS BUSY [IDLE [LIFE]]`: BUSY threads share a line falsely while IDLE threads sleep.
 * With LIFE, each busy one hands over to a new thread after so many microseconds.
 *
 * It prints how long the idle ones took to start. At the end, which SIGTERM brings on early, it
 * prints the rounds made, the most CPU time that one took, and how often a thread found its CPUs
 * changed. A thread that is made to trap spends CPU time; one that waits for a CPU does not.
 */
#include <signal.h>
#include <unistd.h>

#include "../workloads/workload.h"

#define MOST_BUSY 64

static atomic_long counters[LINE_SIZE / sizeof(long)] LINE_ALIGNED;

static struct tally {
	long nr_rounds, nr_moved, slowest;
} LINE_ALIGNED tallies[MOST_BUSY];

static struct {
	pthread_attr_t small;
	cpu_set_t cpus;
	double life;
} LINE_ALIGNED settings;

static long cpu_microseconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

/* An emulator's timer lands only after a jump. */
static SEPARATE void count(atomic_long *counter, int times)
{
	while (times--) {
		++*counter;
		__asm__ volatile("jmp 1f\n1:");
	}
}

static void start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	check_status(pthread_create(&thread, &settings.small, run, argument), "start a thread");
}

static void *work(void *argument)
{
	struct tally *tally = argument;

	for (double end = seconds_now() + settings.life; !settings.life || seconds_now() < end;) {
		long before = cpu_microseconds(), time;
		cpu_set_t cpus;

		count(&counters[(tally - tallies) % 8], settings.life ? 4 * ROUND : 50 * ROUND);
		time = cpu_microseconds() - before;
		sched_getaffinity(0, sizeof(cpus), &cpus);
		tally->nr_moved += !CPU_EQUAL(&cpus, &settings.cpus);
		tally->slowest = time > tally->slowest ? time : tally->slowest;
		tally->nr_rounds++;
	}
	start(work, tally);
	return NULL;
}

static void *sleep_for_ever(void *nothing)
{
	pause();
	return nothing;
}

static long number(int argc, char **argv, int index)
{
	return index < argc ? strtol(argv[index], NULL, 10) : 0;
}

int main(int argc, char **argv)
{
	double seconds = parse_seconds(2, argv), begin = seconds_now();
	struct timespec wait = { (time_t)seconds, (long)(seconds * 1e9) % 1000000000 };
	struct tally sum = { 0 };
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	pthread_attr_init(&settings.small);
	pthread_attr_setstacksize(&settings.small, 64 << 10);
	pthread_attr_setdetachstate(&settings.small, PTHREAD_CREATE_DETACHED);
	sched_getaffinity(0, sizeof(settings.cpus), &settings.cpus);
	settings.life = (double)number(argc, argv, 4) / 1e6;
	for (long i = number(argc, argv, 3); i > 0; i--)
		start(sleep_for_ever, NULL);
	printf("started in %.0f ms\n", 1e3 * (seconds_now() - begin));
	fflush(stdout);
	for (long i = 0; i < number(argc, argv, 2) && i < MOST_BUSY; i++)
		start(work, &tallies[i]);
	sigtimedwait(&ending, NULL, &wait);
	for (int i = 0; i < MOST_BUSY; i++) {
		sum.nr_rounds += tallies[i].nr_rounds;
		sum.nr_moved += tallies[i].nr_moved;
		sum.slowest = tallies[i].slowest > sum.slowest ? tallies[i].slowest : sum.slowest;
	}
	printf("rounds %ld slowest %ld ms moved %ld\n", sum.nr_rounds, sum.slowest / 1000,
	       sum.nr_moved);
	return 0;
}
