/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes out of each sample, before it is stored, the program's data that no analysis needs. */
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

/*
 * Addresses stay too. They give nothing away, unwinding needs them, and so may a reader that sees
 * more of a function than we did.
 */
static void withhold_registers(struct recorder *recorder, const struct sample *sample,
			       const struct live_thread *thread)
{
	bool in_user_code = thread && sample->mode == PERF_RECORD_MISC_USER;
	u64 used = sample_site_registers(
		arch_host(),
		in_user_code ? live_sites_find(recorder->sites, thread, sample) : NULL);
	size_t count = sample->user_regs.left / sizeof(u64);
	u64 *value = (u64 *)sample->user_regs.at;

	for (u64 left = sample->event->attr.sample_regs_user; count--; left &= left - 1, value++) {
		if (!(used & left & -left) &&
		    !(thread && space_map_at(thread->process->space, *value)))
			*value = WITHHELD_REGISTER;
	}
}

/* In code without frame pointers, the kernel follows any pointer, and takes data for callers. */
static void withhold_false_callers(const struct sample *sample, const struct live_thread *thread)
{
	u64 *entry = (u64 *)sample->callchain.at;
	bool in_user_code = false;

	for (size_t left = sample->callchain.left / sizeof(u64); left--; entry++) {
		const struct map *map =
			thread ? space_map_at(thread->process->space, *entry) : NULL;

		if (in_user_code && !map)
			*entry = 0;
		in_user_code |= *entry == PERF_CONTEXT_USER;
	}
}

/* How much of the stack, from @pointer up, lies below the arguments and the environment. */
static u64 size_of_frames(struct live_thread *thread, u64 pointer)
{
	struct live_process *process = thread->process;
	struct task_status status;

	/* The process may have ended, or run another program, since the sample. */
	if (!process->arguments && proc_status(process->pid, thread->tid, &status) &&
	    space_map_at(process->space, status.arguments))
		process->arguments = status.arguments;
	if (process->arguments)
		return process->arguments - pointer; /* on a stack above them, it wraps */
	return thread->tid == process->pid ? 0 : UINT64_MAX;
}

/*
 * A sample has the size of the room for the stack, that room, and how much of it was copied. The
 * kernel does not clear the rest of the room, so bytes of older records are still there.
 */
static void cut_stack(const struct sample *sample, struct live_thread *thread)
{
	u64 *copy = (u64 *)sample->user_stack.at, pointer = 0, length;

	if (!copy || !copy[-1])
		return;
	sample_user_register(sample, arch_host()->sampled_as[arch_host()->stack_pointer], &pointer);
	length = MIN(sample->user_stack.left, thread ? size_of_frames(thread, pointer) : 0);
	memset((u8 *)copy + length, 0, copy[-1] - length);
	copy[copy[-1] / sizeof(u64)] = length;
}

void sample_withhold_data(struct recorder *recorder, const struct sample *sample,
			  struct live_thread *thread)
{
	withhold_registers(recorder, sample, thread);
	withhold_false_callers(sample, thread);
	cut_stack(sample, thread);
}

/* A record ends in the user's registers, the copy of the stack, and the kernel's registers. */
size_t sample_shorten(const struct recorder *recorder, const struct sample *sample, u8 *record,
		      size_t size)
{
	u8 *stack = (u8 *)sample->user_regs.at + sample->user_regs.left, *rest;
	u64 room;

	/* In user code, the kernel's registers only repeat the user's. Their ABI comes first. */
	if (sample->kernel_regs.left && sample->mode != PERF_RECORD_MISC_KERNEL) {
		((u64 *)sample->kernel_regs.at)[-1] = PERF_SAMPLE_REGS_ABI_NONE;
		size -= sample->kernel_regs.left;
	}
	if (!sample->event->index && !recorder->options->stack_size) {
		memcpy(&room, stack, sizeof(room));
		rest = stack + sizeof(u64) + (room ? room + sizeof(u64) : 0);
		memmove(stack, rest, (size_t)(record + size - rest));
		size -= (size_t)(rest - stack);
	}
	((struct perf_event_header *)record)->size = size;
	return size;
}
