/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two threads, each on a CPU of its own, that do nothing but call the kernel.
 * usage: kernel-calls SECONDS KIND [FILE FILE]
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct worker {
	void (*round)(const struct worker *worker);
	int number, fd;
	unsigned long request;
};

static atomic_bool is_over;

static void require(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

static void reread(const struct worker *worker)
{
	char byte;

	require(!lseek(worker->fd, 0, SEEK_SET), "lseek");
	require(read(worker->fd, &byte, 1) >= 0, "read");
}

static void remap(const struct worker *worker)
{
	void *memory = mmap(NULL, 4096, worker->number ? PROT_READ : PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED && !munmap(memory, 4096), "mmap");
}

static void ask_by_number(const struct worker *worker)
{
	require(syscall(SYS_getppid) >= -worker->number, "getppid");
}

static void touch_anew(const struct worker *worker)
{
	enum {
		SIZE = 1 << 20
	};
	volatile char *memory =
		mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	for (int at = 0; at < SIZE; at += 4096)
		memory[at] = (char)worker->number;
	require(!munmap((void *)memory, SIZE), "munmap");
}

static void call_module(const struct worker *worker)
{
	require(!ioctl(worker->fd, worker->request, worker->number), "ioctl");
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	cpu_set_t cpus;

	/* Where that CPU is not ours, any will do. */
	CPU_ZERO(&cpus);
	CPU_SET(worker->number, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	while (!is_over)
		worker->round(worker);
	return NULL;
}

int main(int argc, char **argv)
{
	/* The requests are those of tests/guests/sharing.kmod. */
	static const struct {
		const char *name;
		struct worker worker;
	} kinds[] = {
		{ "read", { .round = reread } },
		{ "map", { .round = remap } },
		{ "number", { .round = ask_by_number } },
		{ "fault", { .round = touch_anew } },
		{ "ledger", { call_module, .request = 100 } },
		{ "tickets", { call_module, .request = 101 } },
		{ "mailbox", { call_module, .request = 102 } },
		{ "lock", { call_module, .request = 103 } },
		{ "masked", { call_module, .request = 104 } },
		{ "apart", { call_module, .request = 105 } },
	};
	struct worker workers[2] = { 0 };
	pthread_t threads[2];

	for (size_t i = 0; argc > 2 && i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (!strcmp(argv[2], kinds[i].name))
			workers[0] = workers[1] = kinds[i].worker;
	}
	require(workers->round != NULL, "no such kind");
	for (int i = 0; i < 2; i++) {
		workers[i].number = i;
		/* With one file, both have one descriptor. */
		workers[i].fd = 3 + i < argc ? open(argv[3 + i], O_RDONLY) : workers->fd;
		require(workers[i].fd >= 0 && !pthread_create(&threads[i], NULL, work, &workers[i]),
			"start");
	}
	usleep((useconds_t)(strtod(argv[1], NULL) * 1e6));
	is_over = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}
