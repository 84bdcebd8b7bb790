/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sys/mman.h>

#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/program/machine/state.h"

struct thread {
	s32 pid;
	const char *last_name;
	u64 start_time; /* 0 if it ran before the recording */
};

/* A thread from one of its records to the next. */
struct thread_name {
	struct thread *thread;
	const char *name;
	bool exited;
};

struct machine *machine_new(void)
{
	struct machine *machine = g_new0(struct machine, 1);

	timeline_init(&machine->spaces);
	timeline_init(&machine->execs);
	timeline_init(&machine->names);
	timeline_init(&machine->generated);
	timeline_init(&machine->thread_pointers);
	for (size_t kind = 0; kind < NR_ATTACHMENT_KINDS; kind++)
		machine->attachments[kind] = g_array_new(false, false, sizeof(struct attachment));
	machine->lifetimes = g_array_new(false, false, sizeof(u64));
	machine->all_spaces = g_ptr_array_new_with_free_func(space_free);
	machine->allocations = g_ptr_array_new_with_free_func(g_free);
	machine->strings = g_string_chunk_new(4096);
	machine->kernel = space_new(NULL);
	g_ptr_array_add(machine->all_spaces, machine->kernel);
	machine_name_thread(machine, 0, 0, 0, "swapper"); /* no record names the idle task */
	return machine;
}

void machine_free(struct machine *machine)
{
	timeline_clear(&machine->spaces);
	timeline_clear(&machine->execs);
	timeline_clear(&machine->names);
	timeline_clear(&machine->generated);
	timeline_clear(&machine->thread_pointers);
	for (size_t kind = 0; kind < NR_ATTACHMENT_KINDS; kind++)
		g_array_unref(machine->attachments[kind]);
	g_array_unref(machine->lifetimes);
	g_ptr_array_unref(machine->all_spaces);
	g_ptr_array_unref(machine->allocations);
	g_string_chunk_free(machine->strings);
	g_free(machine);
}

struct space *machine_start_process(struct machine *machine, s32 pid, u64 time,
				    const struct space *parent)
{
	struct space *space = space_new(parent);

	g_ptr_array_add(machine->all_spaces, space);
	timeline_set(&machine->spaces, pid, time, space);
	return space;
}

struct space *machine_space(struct machine *machine, s32 pid)
{
	return timeline_latest(&machine->spaces, pid)
		       ?: machine_start_process(machine, pid, 0, NULL);
}

static void *keep_copy(struct machine *machine, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(machine->allocations, copy);
	return copy;
}

void machine_set_exec_time(struct machine *machine, s32 pid, u64 time, u64 exec_time)
{
	timeline_set(&machine->execs, pid, time, keep_copy(machine, &exec_time, sizeof(exec_time)));
}

u64 machine_exec_time(const struct machine *machine, s32 pid, u64 time)
{
	const u64 *exec_time = timeline_get(&machine->execs, pid, time);

	return exec_time ? *exec_time : 0;
}

struct space *machine_generated_space(struct machine *machine, s32 pid)
{
	struct space *space = timeline_latest(&machine->generated, pid);

	if (!space) {
		space = space_new(NULL);
		g_ptr_array_add(machine->all_spaces, space);
		timeline_set(&machine->generated, pid, 0, space);
	}
	return space;
}

struct cursor machine_add_attachment(struct machine *machine, struct attachment attachment)
{
	u64 pointer = cursor_peek_u64(&attachment.data, 0);

	attachment.data.at = keep_copy(machine, attachment.data.at, attachment.data.left);
	g_array_append_val(machine->attachments[attachment.kind], attachment);
	if (attachment.kind == ATTACHMENT_THREAD_POINTER)
		timeline_set(&machine->thread_pointers, attachment.tid, attachment.time,
			     keep_copy(machine, &pointer, sizeof(pointer)));
	return attachment.data;
}

const GArray *machine_attachments(const struct machine *machine, enum attachment_kind kind)
{
	return machine->attachments[kind];
}

bool machine_cpu_time(const struct machine *machine, u64 *user, u64 *system)
{
	const GArray *totals = machine->attachments[ATTACHMENT_CPU_TIME];
	struct cursor last;

	if (!totals->len)
		return false;
	last = g_array_index(totals, struct attachment, totals->len - 1).data;
	*user = cursor_u64(&last);
	*system = cursor_u64(&last);
	return !last.overrun;
}

u64 machine_thread_pointer(const struct machine *machine, s32 tid, u64 time)
{
	const u64 *pointer = timeline_get(&machine->thread_pointers, tid, time);

	return pointer ? *pointer : 0;
}

static struct thread *new_thread(struct machine *machine, s32 pid)
{
	return keep_copy(machine, &(struct thread){ .pid = pid }, sizeof(struct thread));
}

static void set_name(struct machine *machine, s32 tid, u64 time, struct thread_name name)
{
	name.thread->last_name = name.name;
	timeline_set(&machine->names, tid, time, keep_copy(machine, &name, sizeof(name)));
}

void machine_start_thread(struct machine *machine, s32 pid, s32 tid, u64 time, s32 parent_tid)
{
	const struct thread_name *parent = timeline_latest(&machine->names, parent_tid);
	struct thread_name name = { .thread = new_thread(machine, pid) };

	name.thread->start_time = time;
	if (parent && !parent->exited)
		name.name = parent->name;
	set_name(machine, tid, time, name);
}

void machine_name_thread(struct machine *machine, s32 pid, s32 tid, u64 time, const char *raw_name)
{
	struct thread_name *current = timeline_latest(&machine->names, tid);
	g_autofree char *escaped = text_escape(raw_name);
	struct thread_name name = { .name = g_string_chunk_insert_const(machine->strings,
									escaped) };

	name.thread = current && !current->exited ? current->thread : new_thread(machine, pid);
	/* A thread's first name also stands for the time before it. */
	if (current && !current->exited && !current->name)
		current->name = name.name;
	set_name(machine, tid, current ? time : 0, name);
}

void machine_end_thread(struct machine *machine, s32 tid, u64 time)
{
	const struct thread_name *current = timeline_latest(&machine->names, tid);

	if (!current)
		return;
	if (current->thread->start_time && !current->exited)
		g_array_append_vals(machine->lifetimes,
				    &(u64){ time - current->thread->start_time }, 1);
	set_name(machine, tid, time, (struct thread_name){ current->thread, current->name, true });
}

u64 machine_count_brief_threads(const struct machine *machine, u64 lifetime)
{
	u64 count = 0;

	for (guint i = 0; i < machine->lifetimes->len; i++)
		count += g_array_index(machine->lifetimes, u64, i) < lifetime;
	return count;
}

static void index_space(void *context, G_GNUC_UNUSED unsigned int worker, size_t item)
{
	space_index(((struct machine *)context)->all_spaces->pdata[item]);
}

void machine_index(struct machine *machine, unsigned int nr_workers)
{
	parallel_for(nr_workers, machine->all_spaces->len, index_space, machine);
}

static struct timeline_span find_space(const struct machine *machine, u8 mode, s32 pid, u64 time)
{
	if (mode == PERF_RECORD_MISC_USER)
		return timeline_find(&machine->spaces, pid, time);
	return (struct timeline_span){ mode == PERF_RECORD_MISC_KERNEL ? machine->kernel : NULL, 0,
				       UINT64_MAX };
}

static bool may_hold_generated_code(const struct map *map)
{
	return map &&
	       (map->dso->origin.kind == DSO_JIT || (map->shared && map->protection & PROT_EXEC));
}

struct map_extent machine_find_extent(const struct machine *machine, u8 mode, s32 pid, u64 time,
				      u64 address)
{
	struct timeline_span space = find_space(machine, mode, pid, time);
	struct map_extent extent = { NULL, 0, UINT64_MAX, space.first_time, space.last_time };

	space_find(space.value, time, address, &extent);
	if (may_hold_generated_code(extent.map)) {
		const struct map *memory = extent.map;

		space_find(timeline_get(&machine->generated, pid, time), time, address, &extent);
		extent.map = extent.map ?: memory;
	}
	return extent;
}

struct map_extent machine_find_live_extent(const struct machine *machine, u8 mode, s32 pid,
					   u64 time, u64 address)
{
	struct map_extent extent = machine_find_extent(machine, mode, pid, time, address);

	if (extent.map && mode == PERF_RECORD_MISC_USER &&
	    extent.map->time < machine_exec_time(machine, pid, time))
		extent.map = NULL;
	return extent;
}

const struct map *machine_find_map(const struct machine *machine, u8 mode, s32 pid, u64 time,
				   u64 address)
{
	return machine_find_extent(machine, mode, pid, time, address).map;
}

struct table_key machine_memory_key(const struct machine *machine, s32 pid, u64 time, u64 address)
{
	return memory_key(machine_find_map(machine, PERF_RECORD_MISC_USER, pid, time, address), pid,
			  address);
}

s32 machine_thread_process(const struct machine *machine, s32 tid, u64 time)
{
	const struct thread_name *name = timeline_get(&machine->names, tid, time);

	return name ? name->thread->pid : -1;
}

const char *machine_thread_name(const struct machine *machine, s32 tid, u64 time)
{
	const struct thread_name *name = timeline_get(&machine->names, tid, time);

	return name ? name->name : NULL;
}

const char *machine_last_thread_name(const struct machine *machine, s32 tid, u64 time)
{
	const struct thread_name *name = timeline_get(&machine->names, tid, time);

	return name && !name->exited ? name->thread->last_name : NULL;
}
