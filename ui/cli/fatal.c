/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/cli/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "ui/cli/output.h"

static void (*_Atomic cleanup_first)(void);

void fatal_set_cleanup(void (*cleanup)(void))
{
	cleanup_first = cleanup;
}

/* Several threads may fail at once. The first speaks, and the others wait for the end. */
static void begin_dying(void)
{
	static atomic_flag dying = ATOMIC_FLAG_INIT;
	void (*cleanup)(void) = cleanup_first;

	while (atomic_flag_test_and_set(&dying))
		pause();
	if (cleanup)
		cleanup();
}

static void print(const char *text)
{
	G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

static G_GNUC_NORETURN void die(const char *subject, const char *message)
{
	print("perf-c2c: ");
	print(subject);
	print(message);
	_exit(STATUS_FAILED);
}

/* Without stdio, and with control characters made harmless. False at the end. */
static bool read_line(int fd, char *line, size_t size)
{
	size_t length = 0;
	char c = 0;

	while (read(fd, &c, 1) == 1 && c != '\n') {
		if (length + 1 < size)
			line[length++] = g_ascii_isprint(c) ? c : '?';
	}
	line[length] = '\0';
	return length;
}

/* The path of the file that is mapped at @address, or NULL. libdw maps some that we never see. */
static const char *file_mapped_at(uintptr_t address)
{
	static char line[PATH_MAX];
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	while (read_line(fd, line, sizeof(line))) {
		char *dash;

		if (strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16))
			return strchr(line, '/');
	}
	return NULL;
}

static void on_bus_error(int number, siginfo_t *cause, G_GNUC_UNUSED void *context)
{
	const char *path;

	begin_dying();
	path = cause->si_code == BUS_ADRERR ? file_mapped_at((uintptr_t)cause->si_addr) : NULL;
	if (path)
		die(path,
		    " shrank while it was being read; run this again when nothing writes to it\n");
	signal(number, SIG_DFL);
	raise(number);
}

static G_GNUC_NORETURN void die_for_memory(void)
{
	begin_dying();
	die("out of memory", "; raise 'ulimit -v', free some, or make a shorter recording\n");
}

/* GLib reports a failed allocation with g_error(), and so do we. */
static void on_log(const char *domain, GLogLevelFlags level, const char *message, void *context)
{
	if (level & G_LOG_LEVEL_ERROR && strstr(message, "allocat"))
		die_for_memory();
	g_log_default_handler(domain, level, message, context);
}

/* With no memory left even for that report, GLib aborts. */
static void on_abort(int number)
{
	if (errno == ENOMEM)
		die_for_memory();
	signal(number, SIG_DFL);
	raise(number);
}

void fatal_catch_failures(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct sigaction aborting = { .sa_handler = on_abort };

	sigaction(SIGBUS, &action, NULL);
	sigaction(SIGABRT, &aborting, NULL);
	g_log_set_default_handler(on_log, NULL);
	json_set_alloc_funcs(g_malloc, g_free); /* or it would leave things out */
}
