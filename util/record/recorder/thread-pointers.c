/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stores the base of each thread's thread-local storage, which no sample has. */
#include <sys/syscall.h>
#include <unistd.h>

#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

/* A thread may be sampled before its library has set it up, and Go's never are. */
#define RETRY_INTERVAL (20 * MILLISECOND)

static u64 find_thread_pointer(s32 tid)
{
	u64 list = 0;
	size_t size;

	if (syscall(SYS_get_robust_list, tid, &list, &size))
		return 0;
	return arch_host()->find_thread_pointer(tid, list, proc_read_memory);
}

static void *create(struct recorder *recorder)
{
	return recorder;
}

static void on_sample(void *recorder, const struct sample *sample, struct live_thread *thread)
{
	NATIVE_BYTES(data);

	if (!thread || sample->mode != PERF_RECORD_MISC_USER)
		return;
	if (thread->pointer_program != thread->process->program) {
		thread->pointer_program = thread->process->program;
		thread->thread_pointer = thread->next_pointer_search = 0;
	}
	if (thread->thread_pointer || sample->time < thread->next_pointer_search)
		return;
	thread->thread_pointer = find_thread_pointer(thread->tid);
	/*
	 * The first failure is stored too, or the pointer of an earlier thread of this id would
	 * hold.
	 */
	if (thread->thread_pointer || !thread->next_pointer_search) {
		put_u64(&data, thread->thread_pointer);
		recorder_attach(recorder, ATTACHMENT_THREAD_POINTER, thread->process->pid,
				thread->tid, sample->time, &data);
	}
	thread->next_pointer_search = sample->time + RETRY_INTERVAL;
}

const struct observer thread_pointer_observer = { .create = create, .sample = on_sample };
