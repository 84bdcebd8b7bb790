/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `gains NAME`: programs with a fixed amount of work, on which no rule of `record --cost` was
 * tuned. Built with -DPADDED, each has its fix. Without a name, it lists them.
 */
#include "../workloads/workload.h"

#define KEYS 4096

static struct {
	struct {
		atomic_long APART events;
	} counted[NR_THREADS] LINE_ALIGNED;
	struct {
		volatile double APART sum;
		volatile double squares, count;
	} moments[NR_THREADS] LINE_ALIGNED;
	struct {
		volatile unsigned int APART bins[8];
	} histograms[NR_THREADS] LINE_ALIGNED;
	struct {
		atomic_int APART held;
		long balance;
	} accounts[NR_THREADS] LINE_ALIGNED;
	struct {
		volatile long mask;
		atomic_long APART inserts;
	} table LINE_ALIGNED;
	int keys[KEYS] LINE_ALIGNED;
	pthread_barrier_t barrier LINE_ALIGNED;
} shared;

static void count_between_sums(long thread, long times, int nr_steps)
{
	for (long i = 0; i < times; i++)
		shared.counted[thread].events += (long)compute(nr_steps) & 1;
}

static void heavy(long thread)
{
	count_between_sums(thread, 40000000, 4);
}

static void middling(long thread)
{
	count_between_sums(thread, 12000000, 40);
}

static void slight(long thread)
{
	count_between_sums(thread, 600000, 1200);
}

static void moments(long thread)
{
	for (int round = 0; round < 20000; round++) {
		for (int i = 0; i < KEYS; i++) {
			shared.moments[thread].sum += shared.keys[i];
			shared.moments[thread].squares += shared.keys[i] * 0.5;
			shared.moments[thread].count++;
		}
	}
}

static void histogram(long thread)
{
	for (long i = 0; i < 250000000; i++)
		shared.histograms[thread].bins[shared.keys[i % KEYS] % 8]++;
}

static void own_locks(long thread)
{
	for (long i = 0; i < 40000000; i++) {
		while (atomic_exchange(&shared.accounts[thread].held, 1))
			continue;
		shared.accounts[thread].balance += i;
		atomic_store_explicit(&shared.accounts[thread].held, 0, memory_order_release);
	}
}

static void lookups(long thread)
{
	volatile long found = 0;

	for (long i = 0; i < 50000000; i++) {
		if (thread)
			shared.table.inserts++;
		else
			found += shared.keys[(i + (long)compute(3)) & shared.table.mask];
	}
}

static void stages(long thread)
{
	for (int stage = 0; stage < 30; stage++) {
		count_between_sums(thread, 800000, 2);
		pthread_barrier_wait(&shared.barrier);
		compute(5000000);
		pthread_barrier_wait(&shared.barrier);
	}
}

static void batch(long thread)
{
	count_between_sums(thread, 2000000, 2);
}

static void streaming(long thread)
{
	size_t count = 1 << 24;
	volatile int *out = calloc(count, sizeof(*out));

	for (size_t i = 0; out && i < 100 * count; i++) {
		out[i % count] = (int)i;
		if (!(i % 2048))
			shared.histograms[thread].bins[0]++;
	}
	free((void *)out);
}

static const struct program {
	const char *name;
	void (*work)(long thread);
	int nr_starts;
} programs[] = {
	{ "heavy", heavy, 1 },	       { "middling", middling, 1 },   { "slight", slight, 1 },
	{ "moments", moments, 1 },     { "histogram", histogram, 1 }, { "own-locks", own_locks, 1 },
	{ "lookups", lookups, 1 },     { "stages", stages, 1 },	      { "batches", batch, 20 },
	{ "streaming", streaming, 1 },
}, *chosen;

static void *run_second(void *nothing)
{
	chosen->work(1);
	return nothing;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < sizeof(programs) / sizeof(*programs); i++) {
		if (argc < 2)
			puts(programs[i].name);
		else if (!strcmp(argv[1], programs[i].name))
			chosen = &programs[i];
	}
	for (int i = 0; i < KEYS; i++)
		shared.keys[i] = (int)(next_random(i + 1) % 1000);
	shared.table.mask = KEYS - 1;
	pthread_barrier_init(&shared.barrier, NULL, NR_THREADS);
	for (int i = 0; chosen && i < chosen->nr_starts; i++) {
		pthread_t second;

		check_status(pthread_create(&second, NULL, run_second, NULL), "start a thread");
		chosen->work(0);
		pthread_join(second, NULL);
	}
	return 0;
}
