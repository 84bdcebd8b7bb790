/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/waits/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/record/recorder/proc.h"

#define LOCK_PI2 13 /* FUTEX_LOCK_PI2, of Linux 5.14 */

/* The word of a pthread mutex that is taken, and that others wait for. */
#define MUTEX_HAS_WAITERS 2

static void close_file(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void peek_close(struct peek *peek)
{
	close_file(&peek->times_fd);
	close_file(&peek->call_fd);
	peek->keeps_files = false;
}

/* False with errno. */
static bool read_file(const struct peek *peek, const char *name, int *fd, char *text, size_t size)
{
	ssize_t length;
	int cause;

	if (*fd < 0) {
		snprintf(text, size, "/proc/%d/task/%d/%s", peek->pid, peek->tid, name);
		*fd = open(text, O_RDONLY | O_CLOEXEC);
	}
	length = *fd < 0 ? -1 : pread(*fd, text, size - 1, 0);
	cause = errno;
	if (!peek->keeps_files || length < 0)
		close_file(fd);
	text[MAX(length, 0)] = '\0';
	errno = cause;
	return length >= 0;
}

/* A kernel without the sums has no such file, or one of zeros. */
static bool kernel_keeps_times(void)
{
	static int answer = -1;

	if (answer < 0) {
		g_autofree char *text = proc_read("/proc/self/schedstat");

		answer = text && strcmp(text, "0 0 0") != 0;
	}
	return answer;
}

bool peek_times(struct peek *peek, struct thread_times *times)
{
	char text[80];

	return kernel_keeps_times() &&
	       read_file(peek, "schedstat", &peek->times_fd, text, sizeof(text)) &&
	       sscanf(text, "%" SCNu64 " %" SCNu64 " %" SCNu64, &times->running, &times->runnable,
		      &times->nr_turns) == 3;
}

/* A guess, since the word may be anything: it counts only if it is the id of a recorded thread. */
static s32 read_owner(const struct peek *peek, u64 word, int command, u32 expected)
{
	bool inherits_priority = command == FUTEX_LOCK_PI || command == LOCK_PI2;
	u32 owner;

	if (command == FUTEX_WAIT && expected & FUTEX_WAITERS) /* a robust mutex */
		return (s32)(expected & FUTEX_TID_MASK);
	if (!inherits_priority && expected != MUTEX_HAS_WAITERS)
		return 0;
	if (!inherits_priority)
		word += offsetof(pthread_mutex_t, __data.__owner);
	return proc_read_used_memory(peek->tid, word, &owner, sizeof(owner))
		       ? (s32)(owner & FUTEX_TID_MASK)
		       : 0;
}

static void read_futex(const struct peek *peek, const u64 *arguments, struct thread_call *call)
{
	int command = (int)arguments[1] & FUTEX_CMD_MASK;

	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
	    command != LOCK_PI2 && command != FUTEX_WAIT_REQUEUE_PI)
		return;
	call->state = LOOK_ON_WORD;
	call->word = arguments[0];
	call->owner = read_owner(peek, call->word, command, (u32)arguments[2]);
}

/* The file has "running", or the call's number, its six arguments unless that is -1, sp and pc. */
struct thread_call peek_call(struct peek *peek)
{
	struct thread_call call = { .number = NO_CALL };
	u64 values[8] = { 0 };
	char text[256], *at;
	size_t count = 0;

	if (!read_file(peek, "syscall", &peek->call_fd, text, sizeof(text))) {
		call.is_refused = errno == EPERM || errno == EACCES;
		return call;
	}
	if (g_str_has_prefix(text, "running")) {
		call.state = LOOK_RUNNING;
		return call;
	}
	call.number = (s32)g_ascii_strtoll(text, &at, 10);
	while (*at == ' ' && count < G_N_ELEMENTS(values))
		values[count++] = g_ascii_strtoull(at, &at, 16);
	if (count < 2)
		return call;
	call.state = LOOK_ASLEEP;
	call.stack_pointer = values[count - 2];
	call.pc = values[count - 1];
	if (call.number == SYS_futex)
		read_futex(peek, values, &call);
	return call;
}
