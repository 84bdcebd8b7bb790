/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stores the recorded tasks' user and system time: a user may not sample the kernel's share. */
#include <stdio.h>

#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

#define INTERVAL (500 * MILLISECOND)

struct cpu_time {
	u64 user, system;
};

struct timekeeper {
	struct recorder *recorder;
	struct cpu_time total;
	GHashTable *seen; /* a pid, or with -t a tid -> struct cpu_time at the last reading */
	struct cpu_time cpus_at_start;
};

static void *create(struct recorder *recorder)
{
	struct timekeeper *keeper = g_new0(struct timekeeper, 1);

	keeper->recorder = recorder;
	keeper->seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return keeper;
}

static struct cpu_time time_of_cpus(const GArray *cpus)
{
	g_autofree char *text = proc_read("/proc/stat");
	struct cpu_time sum = { 0 };
	guint next = 0;

	for (char *rest = text, *line; next < cpus->len && (line = strsep(&rest, "\n"));) {
		u64 user, nice, system, irq, soft_irq;
		s32 cpu;

		if (g_str_has_prefix(line, "cpu ") ||
		    sscanf(line,
			   "cpu%d %" SCNu64 " %" SCNu64 " %" SCNu64 " %*s %*s %" SCNu64 " %" SCNu64,
			   &cpu, &user, &nice, &system, &irq, &soft_irq) != 6 ||
		    cpu != g_array_index(cpus, s32, next))
			continue;
		sum.user += proc_ticks_to_time(user + nice);
		sum.system += proc_ticks_to_time(system + irq + soft_irq);
		next++;
	}
	return sum;
}

static bool start(void *state, G_GNUC_UNUSED GError **error)
{
	struct timekeeper *keeper = state;

	keeper->cpus_at_start = time_of_cpus(keeper->recorder->events->cpus);
	return true;
}

/* With -t, the other threads of a process do not count. */
static bool counts_threads(const struct timekeeper *keeper)
{
	return keeper->recorder->options->tids->len;
}

static void *key_of(const struct timekeeper *keeper, const struct live_thread *thread)
{
	return GINT_TO_POINTER(counts_threads(keeper) ? thread->tid : thread->process->pid);
}

static bool read_task(const struct timekeeper *keeper, s32 id, struct cpu_time *time)
{
	struct task_status status;

	if (!proc_status(id, counts_threads(keeper) ? id : 0, &status))
		return false;
	*time = (struct cpu_time){ status.user, status.system };
	return true;
}

static void add_progress(void *id, void *last_reading, void *state)
{
	struct timekeeper *keeper = state;
	struct cpu_time *last = last_reading, now;

	if (!read_task(keeper, GPOINTER_TO_INT(id), &now) || now.user < last->user ||
	    now.system < last->system)
		return;
	keeper->total.user += now.user - last->user;
	keeper->total.system += now.system - last->system;
	*last = now;
}

static void on_thread(void *state, struct live_thread *thread)
{
	struct timekeeper *keeper = state;
	void *key = key_of(keeper, thread);
	struct cpu_time *time;

	if (recorder_takes_cpus(keeper->recorder->options) ||
	    g_hash_table_contains(keeper->seen, key))
		return;
	time = g_new0(struct cpu_time, 1);
	if (thread->existed)
		read_task(keeper, GPOINTER_TO_INT(key), time);
	g_hash_table_insert(keeper->seen, key, time);
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	struct timekeeper *keeper = state;
	void *key = key_of(keeper, thread), *last = g_hash_table_lookup(keeper->seen, key);

	if (!last || (!counts_threads(keeper) && thread->process->nr_threads > 1))
		return;
	add_progress(key, last, keeper); /* if it has not been waited for yet */
	g_hash_table_remove(keeper->seen, key);
}

static void update(struct timekeeper *keeper)
{
	struct cpu_time now;

	g_hash_table_foreach(keeper->seen, add_progress, keeper);
	if (!recorder_takes_cpus(keeper->recorder->options))
		return;
	now = time_of_cpus(keeper->recorder->events->cpus);
	keeper->total.user = now.user - MIN(now.user, keeper->cpus_at_start.user);
	keeper->total.system = now.system - MIN(now.system, keeper->cpus_at_start.system);
}

/* The holds of --cost are left out. They consist of traps, which are mostly the kernel's time. */
static void store(const struct timekeeper *keeper)
{
	u64 held = keeper->recorder->held_time, in_kernel = MIN(held, keeper->total.system);
	NATIVE_BYTES(data);

	put_u64(&data, keeper->total.user - MIN(held - in_kernel, keeper->total.user));
	put_u64(&data, keeper->total.system - in_kernel);
	recorder_attach(keeper->recorder, ATTACHMENT_CPU_TIME, -1, -1, recorder_now(), &data);
}

static u64 tick(void *state, u64 now)
{
	update(state);
	store(state);
	return now + INTERVAL;
}

/*
 * /proc misses the last moments of each process, and the command's rusage misses the children that
 * it did not wait for. So the larger counts.
 */
static void finish(void *state)
{
	struct timekeeper *keeper = state;
	const struct rusage *usage = keeper->recorder->command_usage;

	update(keeper);
	if (usage && !recorder_attaches(keeper->recorder->options) &&
	    !recorder_takes_cpus(keeper->recorder->options)) {
		keeper->total.user = MAX(keeper->total.user, timeval_to_time(usage->ru_utime));
		keeper->total.system = MAX(keeper->total.system, timeval_to_time(usage->ru_stime));
	}
	store(keeper);
}

static void destroy(void *state)
{
	struct timekeeper *keeper = state;

	g_hash_table_unref(keeper->seen);
	g_free(keeper);
}

const struct observer cpu_time_observer = {
	.create = create,
	.start = start,
	.thread = on_thread,
	.thread_exit = on_thread_exit,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
