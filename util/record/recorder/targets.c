/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/targets.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

#include "util/program/machine/id-list.h"
#include "util/record/recorder/proc.h"

#define SETS (MAX_CPUS / CPU_SETSIZE)

static bool is_ours(s32 pid)
{
	return !kill(pid, 0) || errno != EPERM;
}

static bool all_exist(const GArray *ids, const char *kind, GError **error)
{
	for (guint i = 0; i < ids->len; i++) {
		if (!proc_process_of(g_array_index(ids, s32, i)))
			return fail(error, "there is no %s %d", kind, g_array_index(ids, s32, i));
	}
	return true;
}

bool targets_exist(const struct recorder_options *options, GError **error)
{
	return all_exist(options->tids, "thread", error) &&
	       all_exist(options->pids, "process", error);
}

static void add_processes(GArray *targets, const GArray *named, struct notes *notes)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(s32));
	guint nr_named;

	for (guint i = 0; i < named->len; i++) {
		s32 pid = proc_process_of(g_array_index(named, s32, i));

		if (pid)
			g_array_append_val(pids, pid);
	}
	nr_named = pids->len;
	proc_add_descendants(pids);
	for (guint i = 0; i < pids->len; i++) {
		s32 pid = g_array_index(pids, s32, i);
		g_autoptr(GArray) tids = proc_list("", "/proc/%d/task", pid);

		if (i < nr_named || is_ours(pid))
			g_array_append_vals(targets, tids->data, tids->len);
		else
			notes_add(notes,
				  "child processes of other users are not recorded; use sudo");
	}
}

static void drop_repeats(GArray *ids)
{
	guint kept = 0;

	g_array_sort(ids, id_compare);
	for (guint i = 0; i < ids->len; i++) {
		if (!kept || g_array_index(ids, s32, i) != g_array_index(ids, s32, kept - 1))
			g_array_index(ids, s32, kept++) = g_array_index(ids, s32, i);
	}
	g_array_set_size(ids, kept);
}

GArray *targets_list_threads(const struct recorder_options *options, struct notes *notes)
{
	GArray *targets = g_array_copy(options->tids);

	if (options->pids->len)
		add_processes(targets, options->pids, notes);
	drop_repeats(targets);
	return targets;
}

static bool add_cpus(GArray *cpus, const char *list, GError **error)
{
	g_autofree char *online_list = proc_read("/sys/devices/system/cpu/online");
	bool online[MAX_CPUS] = { 0 }, wanted[MAX_CPUS] = { 0 };

	if (!online_list || !id_list_parse(online_list, online, MAX_CPUS))
		return fail(error, "cannot read /sys/devices/system/cpu/online; mount sysfs");
	if (list && !id_list_parse(list, wanted, MAX_CPUS))
		return fail_usage(error, "-C: '%s' is not a list of CPUs such as 0-3,8", list);
	for (s32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (wanted[cpu] && !online[cpu])
			return fail(error, "CPU %d is not online; this machine has %s", cpu,
				    online_list);
		if (list ? wanted[cpu] : online[cpu])
			g_array_append_val(cpus, cpu);
	}
	return cpus->len ||
	       fail(error, "-C names no CPU of this machine, which has %s", online_list);
}

GArray *targets_list_cpus(const struct recorder_options *options, GError **error)
{
	g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(s32));

	if (!add_cpus(cpus, recorder_takes_cpus(options) ? options->cpus : NULL, error))
		return NULL;
	return g_steal_pointer(&cpus);
}

/* The kernel cuts a request for all CPUs down to those of our cpuset. */
static void find_reachable(cpu_set_t *reachable, size_t size)
{
	cpu_set_t own[SETS];

	memset(reachable, 0xff, size);
	if (sched_getaffinity(0, sizeof(own), own) || sched_setaffinity(0, size, reachable))
		return;
	sched_getaffinity(0, size, reachable);
	sched_setaffinity(0, sizeof(own), own);
}

void targets_narrow_cpus(GArray *cpus, const GArray *threads)
{
	cpu_set_t allowed[SETS] = { 0 }, one[SETS];

	if (!threads)
		find_reachable(allowed, sizeof(allowed));
	for (guint i = 0; threads && i < threads->len; i++) {
		if (!sched_getaffinity(g_array_index(threads, s32, i), sizeof(one), one))
			CPU_OR_S(sizeof(allowed), allowed, allowed, one);
	}
	for (guint i = cpus->len; i-- && cpus->len > 1;) {
		if (!CPU_ISSET_S(g_array_index(cpus, s32, i), sizeof(allowed), allowed))
			g_array_remove_index(cpus, i);
	}
}
