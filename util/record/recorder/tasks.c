/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/tasks.h"

#include <sys/mman.h>

#include "util/arch/arch.h"
#include "util/program/machine/mapping.h"
#include "util/record/clock.h"
#include "util/record/recorder/proc.h"

/* Where mmap() and mremap() put memory unless told otherwise. Few plain numbers lie there. */
#define FIRST_MAPPED_ADDRESS BIT(40)

/* A look that finds nothing doubles the wait, and looking takes at most 1/200 of the time. */
#define MIN_LOOK_INTERVAL (20 * MILLISECOND)
#define MAX_LOOK_INTERVAL (1000 * MILLISECOND)
#define LOOK_COST_FACTOR 200

static void process_free(void *element)
{
	struct live_process *process = element;

	space_free(process->space);
	g_free(process->executable);
	g_free(process);
}

struct tasks *tasks_new(const struct task_hooks *hooks, const struct recording *recording)
{
	struct tasks *tasks = g_new0(struct tasks, 1);

	tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tasks->processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
	tasks->binaries = binaries_new();
	tasks->hooks = *hooks;
	tasks->dsos = dsos_new(recording, &(struct symbol_options){ 0 });
	tasks->mappings = mappings_new(NULL, tasks->dsos, recording);
	return tasks;
}

void tasks_free(struct tasks *tasks)
{
	g_hash_table_unref(tasks->threads);
	g_hash_table_unref(tasks->processes);
	binaries_free(tasks->binaries);
	mappings_free(tasks->mappings);
	dsos_free(tasks->dsos);
	g_free(tasks);
}

static void end_thread(struct tasks *tasks, s32 tid)
{
	struct live_thread *thread = tasks_find_thread(tasks, tid);

	if (!thread)
		return;
	tasks->hooks.thread_exit(tasks->hooks.context, thread);
	if (!--thread->process->nr_threads)
		g_hash_table_remove(tasks->processes, GINT_TO_POINTER(thread->process->pid));
	g_hash_table_remove(tasks->threads, GINT_TO_POINTER(tid));
}

/* If the process is new, it starts with the maps of @parent, which may be NULL. */
static struct live_thread *add_thread(struct tasks *tasks, s32 pid, s32 tid,
				      const struct live_process *parent, bool existed)
{
	struct live_process *process = tasks_find_process(tasks, pid);
	struct live_thread *thread = g_new(struct live_thread, 1);

	if (!process) {
		process = g_new0(struct live_process, 1);
		process->pid = pid;
		process->program = ++tasks->nr_programs;
		process->arguments = parent ? parent->arguments : 0;
		process->space = space_new_live(parent ? parent->space : NULL);
		process->has_maps = parent;
		g_hash_table_insert(tasks->processes, GINT_TO_POINTER(pid), process);
	}
	process->nr_threads++;
	*thread = (struct live_thread){ tid, process, .existed = existed };
	g_hash_table_insert(tasks->threads, GINT_TO_POINTER(tid), thread);
	tasks->hooks.thread(tasks->hooks.context, thread);
	return thread;
}

static struct map make_map(struct tasks *tasks, const struct live_process *process,
			   const struct map_record *record, struct binary *binary, u64 time)
{
	struct map map = mappings_user_map(tasks->mappings, record, process->pid, time);

	if (binary)
		map.dso->held = binary;
	return map;
}

static void add_map(struct tasks *tasks, struct live_process *process, s32 tid,
		    struct map_record *record, u64 time)
{
	struct binary *binary = binaries_find(tasks->binaries, tid, record);
	struct map map;

	if (binary)
		record->build_id = binary->build_id;
	map = make_map(tasks, process, record, binary, time);
	space_add_map(process->space, &map);
	process->has_maps = true;
	tasks->hooks.map(tasks->hooks.context, process, &map);
}

static void record_map(struct tasks *tasks, s32 pid, s32 tid, const struct map_record *map,
		       u64 time)
{
	NATIVE_BYTES(body);
	u16 misc = put_map_body(&body, pid, pid, map);

	tasks->hooks.record(tasks->hooks.context, PERF_RECORD_MMAP2, misc, &body, pid, tid, time);
}

void tasks_add_copy(struct tasks *tasks, struct live_thread *thread, const struct map_record *map,
		    struct binary *binary, u64 time)
{
	struct map copy = make_map(tasks, thread->process, map, binary, time);

	copy.anonymous = true; /* as the kernel knows it */
	space_add_map(thread->process->space, &copy);
	record_map(tasks, thread->process->pid, thread->tid, map, time);
}

struct map_search {
	struct tasks *tasks;
	struct live_process *process;
	s32 tid;
	u64 since; /* a map in a gap is dated back to then */
	bool found;
};

static bool is_same_memory(const struct map *map, const struct map_record *record)
{
	if (map->anonymous && binary_of(map))
		return !record->inode;
	return (binary_of(map) ? binary_of(map)->inode : map->dso->origin.inode) == record->inode &&
	       map->shared == record->shared && map->protection == record->prot &&
	       (!record->inode || map->start - map->page_offset == record->start - record->offset);
}

static void add_listed_map(void *context, struct map_record *map)
{
	struct map_search *search = context;
	u64 end = map->start + map->size, covered = 0, time = search->since;

	for_each_extent(known, search->process->space, map->start) {
		if (known.first_address >= end)
			break;
		if (known.map && is_same_memory(known.map, map))
			covered += MIN(known.last_address + 1, end) -
				   MAX(known.first_address, map->start);
		else if (known.map)
			time = recorder_now();
	}
	if (covered == map->size)
		return;
	search->found = true;
	add_map(search->tasks, search->process, search->tid, map, time);
	record_map(search->tasks, search->process->pid, search->tid, map, time);
}

static bool look_at_maps(struct tasks *tasks, struct live_process *process, s32 tid, u64 since)
{
	struct map_search search = { tasks, process, tid, since, false };

	proc_visit_maps(tid, add_listed_map, &search);
	return search.found;
}

static void add_from_proc(struct tasks *tasks, s32 pid, s32 tid, u64 time)
{
	const struct task_hooks *hooks = &tasks->hooks;
	struct task_status status;
	struct live_thread *thread;
	NATIVE_BYTES(fork_body);
	NATIVE_BYTES(name_body);

	if (tasks_find_thread(tasks, tid) || !proc_status(pid, tid, &status))
		return;
	put_task_body(&fork_body, pid, tid, pid == tid ? status.parent : pid,
		      pid == tid ? status.parent : pid, time);
	hooks->record(hooks->context, PERF_RECORD_FORK, MISC_MADE_UP_FORK, &fork_body, pid, tid,
		      time);
	put_name_body(&name_body, pid, tid, status.name);
	hooks->record(hooks->context, PERF_RECORD_COMM, 0, &name_body, pid, tid, time);
	if (status.has_exited) /* a first thread is listed until the last has ended */
		return;
	thread = add_thread(tasks, pid, tid, NULL, !time);
	if (!thread->process->has_maps)
		look_at_maps(tasks, thread->process, tid, time);
}

void tasks_add_running(struct tasks *tasks, s32 pid, s32 tid)
{
	add_from_proc(tasks, pid, tid, 0);
}

void tasks_await_command(struct tasks *tasks, s32 pid)
{
	tasks->awaited = pid;
}

void tasks_keep_to_family(struct tasks *tasks)
{
	tasks->keeps_to_family = true;
}

/* Ends each thread for which @is_gone, which gets @pid too, says so. */
static void end_threads(struct tasks *tasks, bool (*is_gone)(const struct live_thread *, s32),
			s32 pid)
{
	g_autoptr(GList) threads = g_hash_table_get_values(tasks->threads);

	for (const GList *at = threads; at; at = at->next) {
		if (is_gone(at->data, pid))
			end_thread(tasks, ((struct live_thread *)at->data)->tid);
	}
}

static bool has_exited(const struct live_thread *thread, G_GNUC_UNUSED s32 pid)
{
	struct task_status status;

	return !proc_status(thread->process->pid, thread->tid, &status) || status.has_exited;
}

void tasks_catch_up(struct tasks *tasks, u64 time)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(s32));
	struct live_process *process;
	GHashTableIter all;

	if (!tasks->keeps_to_family || !proc_is_ours())
		return;
	end_threads(tasks, has_exited, 0);
	g_hash_table_iter_init(&all, tasks->processes);
	while (g_hash_table_iter_next(&all, NULL, (void **)&process))
		g_array_append_val(pids, process->pid);
	proc_add_descendants(pids);
	for (guint i = 0; i < pids->len; i++) {
		s32 pid = g_array_index(pids, s32, i);

		if (!tasks_find_process(tasks, pid))
			add_from_proc(tasks, pid, pid, time);
	}
}

static bool is_thread_of(const struct live_thread *thread, s32 pid)
{
	return thread->process->pid == pid;
}

/* Without the kernel's records, only the path of its program shows that a process has exec'd. */
static void end_replaced_processes(struct tasks *tasks)
{
	g_autoptr(GList) processes = g_hash_table_get_values(tasks->processes);

	for (const GList *at = processes; at; at = at->next) {
		const struct live_process *process = at->data;
		g_autofree char *path = proc_executable(process->pid);

		if (path && g_strcmp0(path, process->executable) != 0)
			end_threads(tasks, is_thread_of, process->pid);
	}
}

/* The path is read before the maps, so that an exec between the two is noticed the next time. */
static void add_with_executable(struct tasks *tasks, s32 tid, u64 time)
{
	s32 pid = proc_process_of(tid);
	g_autofree char *path = tasks_find_process(tasks, pid) ? NULL : proc_executable(pid);

	add_from_proc(tasks, pid, tid, time);
	if (path && tasks_find_process(tasks, pid))
		tasks_find_process(tasks, pid)->executable = g_steal_pointer(&path);
}

void tasks_set_running(struct tasks *tasks, const GArray *tids, u64 time)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autoptr(GList) known = g_hash_table_get_keys(tasks->threads);

	end_replaced_processes(tasks);
	for (guint i = 0; i < tids->len; i++) {
		s32 tid = g_array_index(tids, s32, i);

		g_hash_table_add(listed, GINT_TO_POINTER(tid));
		if (!tasks_find_thread(tasks, tid))
			add_with_executable(tasks, tid, time);
	}
	for (const GList *at = known; at; at = at->next) {
		if (!g_hash_table_contains(listed, at->data))
			end_thread(tasks, GPOINTER_TO_INT(at->data));
	}
}

void tasks_expect_map(struct live_thread *thread, u64 address, u64 time)
{
	struct live_process *process = thread->process;

	if (!process->stray_time && !space_map_at(process->space, address)) {
		process->stray_time = time;
		process->stray_tid = thread->tid;
	}
}

static bool is_recorded(const struct tasks *tasks, s32 pid)
{
	return !tasks->keeps_to_family || tasks_find_process(tasks, pid);
}

static bool take_task(struct tasks *tasks, struct record *record, u64 time)
{
	s32 pid = (s32)cursor_u32(&record->body);
	s32 parent = (s32)cursor_u32(&record->body);
	s32 tid = (s32)cursor_u32(&record->body);
	bool is_fork = record->type == PERF_RECORD_FORK;
	bool recorded = is_recorded(tasks, is_fork ? parent : pid);
	struct live_thread *ending = is_fork ? NULL : tasks_find_thread(tasks, tid);

	if (ending)
		ending->ended = time;
	end_thread(tasks, tid); /* before a fork too: an exit may have been lost */
	if (recorded && is_fork && tid > 0)
		add_thread(tasks, pid, tid, tasks_find_process(tasks, parent), false)->born = time;
	return recorded;
}

static bool is_other_thread_of(const struct live_thread *thread, s32 pid)
{
	return thread->process->pid == pid && thread->tid != pid;
}

static bool take_comm(struct tasks *tasks, struct record *record)
{
	s32 pid = (s32)cursor_u32(&record->body);
	struct live_process *process;

	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return is_recorded(tasks, pid);
	if (pid && pid == tasks->awaited) /* a task of another pid namespace has the id 0 */
		tasks->awaited = 0;
	else if (!is_recorded(tasks, pid))
		return false;
	/* If another thread than the first execs, it takes the first's place and number. */
	process = (tasks_find_thread(tasks, pid) ?: add_thread(tasks, pid, pid, NULL, false))
			  ->process;
	if (process->nr_threads > 1)
		end_threads(tasks, is_other_thread_of, pid);
	process->program = ++tasks->nr_programs;
	process->sampled = process->has_runtime_reader = false;
	process->stray_time = process->arguments = 0;
	space_free(process->space);
	process->space = space_new_live(NULL);
	tasks->hooks.exec(tasks->hooks.context, process);
	return true;
}

static bool take_map(struct tasks *tasks, struct record *record, u64 time)
{
	struct perf_event_header *header = (struct perf_event_header *)record->body.at - 1;
	struct live_process *process;
	struct map_record map;
	NATIVE_BYTES(with_id);
	s32 pid, tid;

	take_map_body(record, &pid, &tid, &map);
	process = tasks_find_process(tasks, pid);
	if (process)
		add_map(tasks, process, tasks_find_thread(tasks, tid) ? tid : pid, &map, time);
	if (map.build_id.size) {
		header->misc = put_map_body(&with_id, pid, tid, &map);
		memcpy(header + 1, with_id.data, MIN(with_id.size, header->size - sizeof(*header)));
	}
	g_free((char *)map.name);
	return is_recorded(tasks, pid);
}

bool tasks_take_record(struct tasks *tasks, struct record *record, u64 time)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_task(tasks, record, time);
	case PERF_RECORD_COMM:
		return take_comm(tasks, record);
	case PERF_RECORD_MMAP2:
		return take_map(tasks, record, time);
	default:
		return true;
	}
}

static void use_map(const struct map *map, s32 tid)
{
	if (map && binary_of(map))
		binary_use(binary_of(map), tid, map->start, map->end);
}

/* The program comes first in memory. Its variables may be contended by a library's code alone. */
static void use_program(const struct live_process *process, s32 tid)
{
	for_each_extent(extent, process->space, 0) {
		if (extent.map && binary_of(extent.map)) {
			use_map(extent.map, tid);
			return;
		}
	}
}

/* Whether a register points to no known map. That is cheaper than decoding what was touched. */
static bool points_outside(const struct live_process *process, const struct sample *sample)
{
	const struct arch *arch = arch_host();

	for (unsigned int reg = 0; reg < arch->nr_registers; reg++) {
		u64 value;

		if (sample_user_register(sample, arch->sampled_as[reg], &value) &&
		    value >= FIRST_MAPPED_ADDRESS && value < arch->user_limit &&
		    !space_map_at(process->space, value))
			return true;
	}
	return false;
}

struct live_thread *tasks_take_sample(struct tasks *tasks, const struct sample *sample)
{
	struct live_thread *thread = tasks_find_thread(tasks, sample->tid);
	struct cursor chain = sample->callchain;
	struct live_process *process;
	const struct map *map;

	/* Its fork was lost. In the kernel, a thread also runs for a moment after its exit. */
	if (!thread && sample->mode == PERF_RECORD_MISC_USER && sample->tid > 0) {
		add_from_proc(tasks, sample->pid, sample->tid, sample->time);
		thread = tasks_find_thread(tasks, sample->tid);
	}
	if (!thread)
		return NULL;
	process = thread->process;
	while (chain.left)
		use_map(space_map_at(process->space, cursor_u64(&chain)), thread->tid);
	if (sample->mode != PERF_RECORD_MISC_USER)
		return thread;
	map = space_map_at(process->space, sample->ip);
	use_map(map, thread->tid);
	if (!process->sampled)
		use_program(process, thread->tid);
	process->sampled = true;
	if (!process->stray_time && (!map || points_outside(process, sample)))
		process->stray_time = sample->time;
	process->stray_tid = thread->tid;
	return thread;
}

void tasks_look_for_maps(struct tasks *tasks)
{
	u64 now = recorder_now();
	struct live_process *process;
	GHashTableIter all;

	g_hash_table_iter_init(&all, tasks->processes);
	while (g_hash_table_iter_next(&all, NULL, (void **)&process)) {
		u64 start = now;
		bool found;

		if (!process->stray_time || now < process->next_look)
			continue;
		found = look_at_maps(tasks, process, process->stray_tid, process->stray_time);
		now = recorder_now();
		process->stray_time = 0;
		process->look_interval = found ? MIN_LOOK_INTERVAL
					       : CLAMP(2 * process->look_interval,
						       MIN_LOOK_INTERVAL, MAX_LOOK_INTERVAL);
		process->next_look =
			now + MAX(process->look_interval, LOOK_COST_FACTOR * (now - start));
	}
}

static gboolean strayed_before(G_GNUC_UNUSED void *pid, void *element, void *time)
{
	const struct live_process *process = element;

	return process->stray_time && process->stray_time < *(const u64 *)time;
}

bool tasks_may_predate(const struct tasks *tasks, u64 time)
{
	return g_hash_table_find(tasks->processes, strayed_before, &time);
}
