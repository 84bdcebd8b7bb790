/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/timer.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "util/program/machine/id-list.h"
#include "util/record/recorder/proc.h"

static bool is_ours(s32 pid)
{
	return !kill(pid, 0) || errno != EPERM;
}

static bool add_processes(GArray *targets, const GArray *named, struct notes *notes, GError **error)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(s32));

	for (guint i = 0; i < named->len; i++) {
		s32 pid = proc_process_of(g_array_index(named, s32, i));

		if (!pid)
			return fail(error, "there is no process %d", g_array_index(named, s32, i));
		g_array_append_val(pids, pid);
	}
	proc_add_descendants(pids);
	for (guint i = 0; i < pids->len; i++) {
		s32 pid = g_array_index(pids, s32, i);
		g_autoptr(GArray) tids = proc_list("", "/proc/%d/task", pid);

		if (i < named->len || is_ours(pid))
			g_array_append_vals(targets, tids->data, tids->len);
		else
			notes_add(notes,
				  "child processes of other users are not recorded; use sudo");
	}
	return true;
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

static bool add_targets(GArray *targets, const struct recorder_options *options, s32 command_pid,
			struct notes *notes, GError **error)
{
	if (!recorder_attaches(options)) {
		g_array_append_vals(targets,
				    &(s32){ recorder_takes_cpus(options) ? -1 : command_pid }, 1);
		return true;
	}
	for (guint i = 0; i < options->tids->len; i++) {
		s32 tid = g_array_index(options->tids, s32, i);

		if (!proc_process_of(tid))
			return fail(error, "there is no thread %d", tid);
		g_array_append_val(targets, tid);
	}
	if (options->pids->len && !add_processes(targets, options->pids, notes, error))
		return false;
	drop_repeats(targets);
	return true;
}

void timer_describe_samples(const struct recorder_options *options, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = arch_host()->sampled_registers;
	if (options->call_chains) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = options->chain_depth;
		/* Some kernels refuse a user the kernel's part, even for samples of user code. */
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	}
	if (options->stack_size) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = options->stack_size;
		attr->exclude_callchain_user = true;
	}
}

static u64 allowed_rate(u64 rate, struct notes *notes)
{
	u64 limit = proc_number("/proc/sys/kernel/perf_event_max_sample_rate", G_MAXINT32);

	if (rate > limit && rate != HIGHEST_RATE)
		notes_add(
			notes,
			"sampling %" PRIu64
			" times a second, which is all that kernel.perf_event_max_sample_rate allows",
			limit);
	return MIN(rate, limit);
}

static const struct live_event *add_timer(struct events *events, struct perf_event_attr attr,
					  const struct recorder_options *options, bool user_only)
{
	const char *name = user_only ? "cpu-clock:u" : "cpu-clock";
	const struct live_event *timer;

	attr.exclude_kernel = attr.exclude_hv = user_only;
	timer_describe_samples(options, &attr);
	attr.read_format = READ_FORMAT_LOST;
	timer = events_add(events, name, &attr);
	if (timer || errno != EINVAL)
		return timer;
	attr.read_format = 0; /* before Linux 6.0 */
	return events_add(events, name, &attr);
}

static void explain_refusal(const struct events *events, int cause, GError **error)
{
	if (cause == EACCES || cause == EPERM)
		fail(error,
		     "the kernel does not let you record that process: it belongs to another user, or changed its user; use sudo");
	else if (cause == ESRCH)
		fail(error, "the process has exited");
	else if (cause == EMFILE)
		fail(error,
		     "%u threads on %u CPUs need a file descriptor for each pair; raise 'ulimit -Hn', or record with -a",
		     events->targets->len, events->cpus->len);
	else if (cause == EOVERFLOW)
		fail(error, "the depth of --call-graph is more than kernel.perf_event_max_stack");
	else
		fail(error, "the kernel refuses the timer (perf_event_open: %s)",
		     g_strerror(cause));
}

const struct live_event *timer_open(struct events *events, const struct recorder_options *options,
				    s32 command_pid, struct notes *notes, GError **error)
{
	const struct live_event *timer = NULL;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = options->period ?: allowed_rate(options->rate, notes),
		.freq = !options->period,
		.sample_type = PERF_SAMPLE_PERIOD,
		.enable_on_exec = !recorder_attaches(options) && !recorder_takes_cpus(options),
		.exclude_idle = true,
		.task = true,
		.comm = true,
		.comm_exec = true,
		.mmap = true,
		.mmap2 = true,
		.mmap_data = true,
	};

	if (!add_targets(events->targets, options, command_pid, notes, error))
		return NULL;
	if (!options->user_only)
		timer = add_timer(events, attr, options, false);
	timer = timer ?: add_timer(events, attr, options, true);
	if (!timer)
		explain_refusal(events, errno, error);
	return timer;
}
