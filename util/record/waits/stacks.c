/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/waits/stacks.h"

#include <sys/mman.h>

#include "util/record/recorder/proc.h"
#include "util/record/runtime/reader.h"

/* When this many are known, all are forgotten, and stored again as they come. */
#define MAX_KNOWN_STACKS 65536

struct look_stacks {
	struct recorder *recorder;
	struct live_unwinder *unwinder;
	GHashTable *ids; /* GBytes of the program's number and the stack -> its id */
	u32 last_id;
	u8 copy[STACK_COPY_SIZE];
};

struct look_stacks *look_stacks_new(struct recorder *recorder)
{
	struct look_stacks *stacks = g_new0(struct look_stacks, 1);

	stacks->recorder = recorder;
	stacks->unwinder = live_unwinder_new();
	stacks->ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					    (GDestroyNotify)g_bytes_unref, NULL);
	return stacks;
}

void look_stacks_free(struct look_stacks *stacks)
{
	g_hash_table_unref(stacks->ids);
	live_unwinder_free(stacks->unwinder);
	g_free(stacks);
}

static u32 store(struct look_stacks *stacks, const struct live_thread *thread,
		 struct attached_stack *stack)
{
	g_autoptr(GBytes) key = NULL;
	NATIVE_BYTES(data);

	put_u64(&data, thread->process->program);
	put_stack(&data, stack);
	key = g_bytes_new(data.data, data.size);
	stack->id = GPOINTER_TO_UINT(g_hash_table_lookup(stacks->ids, key));
	if (stack->id)
		return stack->id;
	if (g_hash_table_size(stacks->ids) == MAX_KNOWN_STACKS)
		g_hash_table_remove_all(stacks->ids);
	stack->id = ++stacks->last_id;
	g_hash_table_insert(stacks->ids, g_steal_pointer(&key), GUINT_TO_POINTER(stack->id));
	data.size = 0;
	put_stack(&data, stack);
	recorder_attach(stacks->recorder, ATTACHMENT_STACK, thread->process->pid, -1,
			recorder_now(), &data);
	return stack->id;
}

/* Returns whether the process has a runtime that knows the thread. */
static bool ask_runtime(struct look_stacks *stacks, const struct live_thread *thread,
			const struct cfi_frame *frame, struct look *look)
{
	struct runtime_thread known = { frame->registers[arch_host()->stack_pointer],
					.frame = look->state == LOOK_RUNNING ? frame : NULL };

	if (!runtime_describe_thread(stacks->recorder, thread->process->pid, &known))
		return false;
	look->stack = known.stack.language ? store(stacks, thread, &known.stack) : 0;
	if (known.lock && look->state == LOOK_ON_WORD) {
		look->word = known.lock;
		look->owner = known.owner;
	}
	return true;
}

/*
 * Unwinding ends at the first address that is in no file. If that is not code at all, it may be the
 * program's data, and is dropped. Or else its map is new: beside perf, maps are read only when one
 * is missed. Returns whether the rest of the stack is worth storing.
 */
static bool check_last_frame(const struct look_stacks *stacks, struct live_thread *thread,
			     struct attached_stack *stack)
{
	u64 last = stack->nr_frames ? stack->frames[stack->nr_frames - 1].address : 0;
	const struct map *map = space_map_at(thread->process->space, last);
	bool is_beside_perf = stacks->recorder->take_attachment;

	if (is_beside_perf && last)
		tasks_expect_map(thread, last, recorder_now());
	if (stack->nr_frames > 1 && !(map && map->protection & PROT_EXEC))
		stack->nr_frames--;
	return !is_beside_perf || stack->nr_frames > 1;
}

void look_stacks_add_sleeping(struct look_stacks *stacks, struct live_thread *thread,
			      const struct thread_call *call, struct look *look)
{
	const struct map *map = space_map_at(thread->process->space, call->stack_pointer);
	struct cfi_frame frame = { .pc = call->pc, .stack_address = call->stack_pointer };
	struct attached_stack stack = { 0 };

	cfi_set(&frame, arch_host()->stack_pointer, call->stack_pointer);
	if (ask_runtime(stacks, thread, &frame, look))
		return;
	frame.stack = cursor_over(
		stacks->copy,
		proc_read_used_memory(
			thread->tid, call->stack_pointer, stacks->copy,
			MIN(STACK_COPY_SIZE, map ? map->end - call->stack_pointer : UINT64_MAX)),
		false);
	live_unwind(stacks->unwinder, thread, &frame, &stack);
	if (check_last_frame(stacks, thread, &stack))
		look->stack = store(stacks, thread, &stack);
}

void look_stacks_add_running(struct look_stacks *stacks, struct live_thread *thread,
			     struct cfi_frame *frame, struct look *look)
{
	struct attached_stack stack = { 0 };

	live_unwind(stacks->unwinder, thread, frame, &stack);
	if (!ask_runtime(stacks, thread, frame, look) && check_last_frame(stacks, thread, &stack))
		look->stack = store(stacks, thread, &stack);
}
