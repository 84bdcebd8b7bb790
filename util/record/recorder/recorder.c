/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util/perfdata/live.h"
#include "util/record/recorder/command.h"
#include "util/record/recorder/kernel.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/output.h"
#include "util/record/recorder/proc.h"
#include "util/record/recorder/timer.h"

/* Observers hear of a sample within this time. Waking more often takes CPU from the program. */
#define DRAIN_INTERVAL (20 * MILLISECOND)
/* At most this much is lost if the recorder is killed. */
#define COMMIT_INTERVAL (250 * MILLISECOND)
#define COMMIT_SIZE (4 << 20)
/* Some kernels count a few records as lost while there is room, and no option would mend that. */
#define STRAY_LOSSES 50
#define SHORT_TURN MILLISECOND

struct seat {
	const struct observer *observer;
	void *state;
	u64 next_tick;
	bool started;
};

/* A drained record, to be sorted by time. */
struct drained {
	u64 time;
	size_t offset, size;
};

struct run {
	struct recorder recorder;
	const struct recorder_setup *setup;
	struct command command;
	GArray *seats;
	struct recording *decoder;
	struct bytes records;
	GArray *order; /* struct drained */
	u64 next_commit, round_end;
	u64 nr_samples, nr_lost;
	u64 last_tick_time;
	u32 last_tick_cpu;
	bool sampled_kernel, throttled;
};

#define for_each_seat(seat, run) \
	for (struct seat *seat = (struct seat *)(run)->seats->data; (seat)->observer; (seat)++)

#define NOTIFY(run, hook, ...)                                          \
	for_each_seat(seat, (struct run *)(run)) {                      \
		if (seat->observer->hook)                               \
			seat->observer->hook(seat->state, __VA_ARGS__); \
	}

u64 recorder_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * 1000 * MILLISECOND + (u64)now.tv_nsec;
}

void recorder_attach(struct recorder *recorder, enum attachment_kind kind, s32 pid, s32 tid,
		     u64 time, const struct bytes *data)
{
	struct attachment attachment = { kind, pid, tid, time,
					 cursor_over(data->data, data->size, false) };
	NATIVE_BYTES(record);

	put_attachment(&record, events_first_id(recorder->events), &attachment);
	if (recorder->output)
		output_add(recorder->output, &record);
}

void recorder_note(struct recorder *recorder, const char *text)
{
	guint count = recorder->notes->lines->len;
	NATIVE_BYTES(data);

	notes_add(recorder->notes, "%s", text);
	put_text(&data, text, 1);
	if (recorder->notes->lines->len > count)
		recorder_attach(recorder, ATTACHMENT_NOTE, -1, -1, 0, &data);
}

static void on_thread(void *run, struct live_thread *thread)
{
	NOTIFY(run, thread, thread)
}

static void on_thread_exit(void *run, struct live_thread *thread)
{
	NOTIFY(run, thread_exit, thread)
}

static void on_exec(void *run, struct live_process *process)
{
	NOTIFY(run, exec, process)
}

static void on_map(void *run, struct live_process *process, const struct live_map *map)
{
	NOTIFY(run, map, process, map)
}

static void add_record(void *run, u32 type, u16 misc, const struct bytes *body, s32 pid, s32 tid,
		       u64 time)
{
	output_add_record(((struct run *)run)->recorder.output, type, misc, body, pid, tid, time);
}

static int compare_drained(const void *a, const void *b)
{
	const struct drained *left = a, *right = b;

	return COMPARE(left->time, right->time) ?: COMPARE(left->offset, right->offset);
}

/* Each CPU has its own ring, but a sample must follow the map that another CPU reported. */
static void sort_records(struct run *run)
{
	g_array_set_size(run->order, 0);
	for (size_t offset = 0; offset < run->records.size;) {
		struct drained drained = { 0, offset, record_size_at(&run->records, offset) };
		struct block block =
			block_of_records(run->decoder, run->records.data + offset, drained.size);
		struct record record;
		struct sample sample;

		if (block.nr_samples && block_next_sample(&block, &sample))
			drained.time = sample.time;
		else if (block_next_record(&block, &record))
			drained.time = record_take_origin(run->decoder, &record).time;
		g_array_append_val(run->order, drained);
		offset += drained.size;
	}
	g_array_sort(run->order, compare_drained);
}

static void count_tick(struct run *run, const struct sample *sample)
{
	run->nr_samples++;
	run->recorder.nr_parallel += sample->cpu != run->last_tick_cpu &&
				     sample->time - run->last_tick_time < sample->period * 3 / 4;
	run->last_tick_time = sample->time;
	run->last_tick_cpu = sample->cpu;
}

static void take_record(struct run *run, const struct drained *drained)
{
	struct block block =
		block_of_records(run->decoder, run->records.data + drained->offset, drained->size);
	struct record record;
	struct sample sample;

	if (block.nr_samples && block_next_sample(&block, &sample)) {
		struct live_thread *thread = tasks_take_sample(run->recorder.tasks, &sample);

		if (live_event_has(run->recorder.timer, &sample))
			count_tick(run, &sample);
		run->sampled_kernel |= sample.mode == PERF_RECORD_MISC_KERNEL;
		NOTIFY(run, sample, &sample, thread)
	} else if (block_next_record(&block, &record)) {
		record_take_origin(run->decoder, &record);
		if (record.type == PERF_RECORD_LOST)
			run->nr_lost += cursor_peek_u64(&record.body, sizeof(u64));
		run->throttled |= record.type == PERF_RECORD_THROTTLE;
		tasks_take_record(run->recorder.tasks, &record, drained->time);
	}
}

static void drain(struct run *run)
{
	run->records.size = 0;
	events_drain(run->recorder.events, &run->records);
	sort_records(run);
	for (guint i = 0; i < run->order->len; i++)
		take_record(run, &g_array_index(run->order, struct drained, i));
	output_add(run->recorder.output, &run->records);
	tasks_look_for_maps(run->recorder.tasks);
}

static void add_kernel_map(void *run, struct map_record *map)
{
	NATIVE_BYTES(body);
	u16 misc = put_map_body(&body, -1, 0, map);

	add_record(run, PERF_RECORD_MMAP, misc, &body, -1, 0, 0);
}

static void add_all_running(struct tasks *tasks)
{
	g_autoptr(GArray) pids = proc_list("", "/proc");

	for (guint i = 0; i < pids->len; i++) {
		s32 pid = g_array_index(pids, s32, i);
		g_autoptr(GArray) tids = proc_list("", "/proc/%d/task", pid);

		for (guint j = 0; j < tids->len; j++)
			tasks_add_running(tasks, pid, g_array_index(tids, s32, j));
	}
}

/* The timer is on before /proc is read, so that no change falls between the two. */
static void add_first_tasks(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	const GArray *targets = recorder->events->targets;

	if (!recorder->timer->attr.exclude_kernel)
		kernel_visit_maps(add_kernel_map, run);
	if (recorder->timer->attr.enable_on_exec) {
		tasks_add_command(recorder->tasks, recorder->command_pid);
		return;
	}
	live_event_ioctl(recorder->timer, PERF_EVENT_IOC_ENABLE, NULL);
	if (recorder_takes_cpus(recorder->options)) {
		add_all_running(recorder->tasks);
		return;
	}
	for (guint i = 0; i < targets->len; i++) {
		s32 tid = g_array_index(targets, s32, i);

		tasks_add_running(recorder->tasks, proc_process_of(tid), tid);
	}
}

static void create_observers(struct run *run)
{
	for (const struct observer *const *observer = recorder_observers; *observer; observer++) {
		struct seat seat = { *observer, (*observer)->create(&run->recorder), 0, false };

		if (seat.state)
			g_array_append_val(run->seats, seat);
	}
}

static bool start_observers(struct run *run, GError **error)
{
	for_each_seat(seat, run) {
		if (seat->observer->start && !seat->observer->start(seat->state, error))
			return false;
		seat->started = true;
	}
	return true;
}

/* An event takes a descriptor for each thread and CPU. The command keeps the old limit. */
static void raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/*
 * Watchpoints slow the program until we wake to disarm them, and buffers fill meanwhile. So take
 * the highest priority that is allowed, and ask for short turns, which Linux 6.12 and later run
 * sooner.
 */
static void ask_to_wake_promptly(void)
{
	/*
	 * struct sched_attr, which glibc lacks before 2.41 and the kernel's header defines twice.
	 */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_OTHER, .runtime = SHORT_TURN };

	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	attr.nice = getpriority(PRIO_PROCESS, 0);
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

static bool start(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	const struct recorder_options *options = recorder->options;
	const GArray *written;

	create_observers(run);
	if (!command_fork(&run->command, options->command, recorder->environment,
			  !output_name(options), error))
		return false;
	recorder->command_pid = run->command.pid;
	raise_file_limit();
	ask_to_wake_promptly();
	recorder->events = events_new(options, error);
	if (!recorder->events)
		return false;
	recorder->timer =
		timer_open(recorder->events, options, run->command.pid, recorder->notes, error);
	if (!recorder->timer || !start_observers(run, error))
		return false;
	written = recorder->events->written;
	run->decoder = recording_of_events((const struct written_event *)written->data,
					   written->len, recorder->notes, error);
	if (!run->decoder)
		return false;
	recorder->output =
		output_new(run->setup, recorder->events, recorder->tasks->binaries, error);
	if (!recorder->output)
		return false;
	add_first_tasks(run);
	run->setup->show_notes(recorder->notes);
	return command_exec(&run->command, error) && output_begin(recorder->output, error);
}

/* Returns when the next is due. */
static u64 tick_observers(struct run *run)
{
	u64 next = NEVER;

	for_each_seat(seat, run) {
		u64 now = recorder_now();

		if (now >= seat->next_tick)
			seat->next_tick = seat->observer->tick
						  ? seat->observer->tick(seat->state, now)
						  : NEVER;
		next = MIN(next, seat->next_tick);
	}
	return next;
}

static void wait_until(GArray *fds, u64 time)
{
	u64 now = recorder_now();
	struct timespec wait = { .tv_nsec =
					 time > now ? (long)MIN(time - now, DRAIN_INTERVAL) : 0 };

	ppoll((struct pollfd *)fds->data, fds->len, &wait, NULL);
}

static bool commit_if_due(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	u64 now = recorder_now();

	if (now < run->next_commit && output_pending(recorder->output) < COMMIT_SIZE)
		return true;
	run->next_commit = now + COMMIT_INTERVAL;
	if (!tasks_may_predate(recorder->tasks, run->round_end)) {
		output_end_round(recorder->output);
		run->round_end = now;
	}
	return output_commit(recorder->output, error);
}

static bool follow(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	g_autoptr(GArray) fds = g_array_new(false, false, sizeof(struct pollfd));

	g_array_append_vals(fds, &((struct pollfd){ run->command.signal_fd, POLLIN, 0 }), 1);
	events_add_polls(recorder->events, fds);
	while (!run->command.interrupt && !run->command.ended &&
	       !(recorder_attaches(recorder->options) && events_ended(recorder->events))) {
		u64 next_tick;

		drain(run);
		next_tick = tick_observers(run);
		if (!commit_if_due(run, error))
			return false;
		run->setup->show_notes(recorder->notes);
		wait_until(fds, next_tick);
		if (g_array_index(fds, struct pollfd, 0).revents)
			command_take_signals(&run->command);
	}
	return true;
}

/* The kernel reports a loss with the next record that fits, and at the end there may be none. */
static void report_losses(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	u64 lost = events_count_lost(recorder->events);
	NATIVE_BYTES(body);

	if (lost > run->nr_lost + STRAY_LOSSES) {
		put_u64(&body, events_first_id(recorder->events));
		put_u64(&body, lost - run->nr_lost);
		add_record(run, PERF_RECORD_LOST, 0, &body, -1, -1, recorder_now());
		run->nr_lost = lost;
	}
	if (run->nr_lost)
		notes_add(recorder->notes,
			  "%" PRIu64
			  " records were lost to full buffers; give a larger -m or a lower -F",
			  run->nr_lost);
	if (run->throttled)
		notes_add(
			recorder->notes,
			"the kernel throttled the samples; give a lower -F, or raise kernel.perf_event_max_sample_rate");
}

static void finish_observers(struct run *run)
{
	run->recorder.command_usage = run->command.ended ? &run->command.usage : NULL;
	for_each_seat(seat, run) {
		if (seat->started && seat->observer->finish)
			seat->observer->finish(seat->state);
	}
}

static bool record(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	bool done = start(run, error) && follow(run, error);

	if (done) {
		events_disable(recorder->events);
		drain(run);
		report_losses(run);
		done = output_commit(recorder->output, error);
	}
	command_end(&run->command);
	finish_observers(run);
	if (!done || !output_commit(recorder->output, error))
		return false;
	if (!recorder->options->no_cache)
		binaries_cache(recorder->tasks->binaries, run->sampled_kernel, recorder->notes);
	return true;
}

static void clear_run(struct run *run)
{
	struct recorder *recorder = &run->recorder;

	for_each_seat(seat, run) {
		if (seat->observer->destroy)
			seat->observer->destroy(seat->state);
	}
	g_clear_pointer(&recorder->output, output_free);
	g_clear_pointer(&recorder->events, events_free);
	g_clear_pointer(&run->decoder, recording_close);
	tasks_free(recorder->tasks);
	g_strfreev(recorder->environment);
	command_clear(&run->command);
	g_array_unref(run->seats);
	g_array_unref(run->order);
	bytes_clear(&run->records);
}

bool recorder_run(const struct recorder_setup *setup, struct recorder_outcome *outcome,
		  GError **error)
{
	struct run run = {
		.recorder = { .request = setup->request,
			      .options = setup->options,
			      .notes = setup->notes,
			      .environment = g_get_environ() },
		.setup = setup,
		.seats = g_array_new(true, true, sizeof(struct seat)),
		.order = g_array_new(false, false, sizeof(struct drained)),
	};
	struct task_hooks hooks = { &run, on_thread, on_thread_exit, on_exec, on_map, add_record };
	bool done, by_itself;
	int status;

	run.recorder.tasks = tasks_new(&hooks);
	done = record(&run, error);
	status = run.command.wait_status;
	/* The SIGTERM that we send when the recorded tasks are gone is no failure. */
	by_itself = !run.command.terminated;
	*outcome = (struct recorder_outcome){
		.output = output_name(setup->options),
		.size = done ? output_written(run.recorder.output) : 0,
		.nr_samples = run.nr_samples,
		.not_run = run.command.not_run,
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.signal =
			by_itself && WIFSIGNALED(status) ? WTERMSIG(status) : run.command.interrupt,
	};
	clear_run(&run);
	return done;
}
