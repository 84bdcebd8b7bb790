/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util/evidence/timer/calibration.h"
#include "util/record/recorder/arrivals.h"
#include "util/record/recorder/command.h"
#include "util/record/recorder/kernel.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/output.h"
#include "util/record/recorder/overflows.h"
#include "util/record/recorder/proc.h"
#include "util/record/recorder/targets.h"

/* Observers hear of a sample within this time. Waking more often takes CPU from the program. */
#define DRAIN_INTERVAL (20 * MILLISECOND)
/* At most this much is lost if the recorder is killed. */
#define COMMIT_INTERVAL (250 * MILLISECOND)
#define COMMIT_SIZE (4 << 20)
/* After lost records, /proc is read again at most this often. */
#define CATCH_UP_INTERVAL (1000 * MILLISECOND)
/* The time slice that we ask the scheduler for. */
#define SHORT_TURN MILLISECOND

/* An observer that takes part in this recording. */
struct seat {
	const struct observer *observer;
	void *state;
	u64 next_tick;
	bool started;
};

/* Each sees a sample after those before it: the watcher needs the thread pointer and the maps. */
static const struct observer *const observers[] = {
	&kernel_entry_observer, &kernel_snapshot_observer,
	&cpu_time_observer,	&thread_pointer_observer,
	&runtime_observer,	&code_observer,
	&watch_observer,	&cost_observer,
	&alloc_observer,	&wait_observer,
};

struct run {
	struct recorder recorder;
	const struct recorder_setup *setup;
	struct command command;
	GArray *seats;
	struct recording *decoder;
	struct arrivals arrivals;
	u64 next_commit, round_end;
	u64 nr_samples;
	struct overflows overflows;
	u64 nr_lost_at_catch_up, next_catch_up;
	u64 last_tick_time;
	u32 last_tick_cpu;
	bool sampled_kernel;
};

#define for_each_seat(seat, run) \
	for (struct seat *seat = (struct seat *)(run)->seats->data; (seat)->observer; (seat)++)

#define NOTIFY(run, hook, ...)                                          \
	for_each_seat(seat, (struct run *)(run)) {                      \
		if (seat->observer->hook)                               \
			seat->observer->hook(seat->state, __VA_ARGS__); \
	}

void recorder_attach(struct recorder *recorder, enum attachment_kind kind, s32 pid, s32 tid,
		     u64 time, const struct bytes *data)
{
	struct attachment attachment = { kind, pid, tid, time,
					 cursor_over(data->data, data->size, false) };
	NATIVE_BYTES(record);

	if (recorder->take_attachment)
		return recorder->take_attachment(recorder, &attachment);
	put_attachment(&record, events_first_id(recorder->events), &attachment);
	if (recorder->output)
		output_add(recorder->output, record.data, record.size);
}

/* With -C, only a part of each thread's time would be recorded. */
bool waits_are_recorded(const struct record_request *request,
			const struct recorder_options *options)
{
	return !request->no_waits && proc_is_ours() &&
	       !(recorder_takes_cpus(options) && options->cpus);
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

static void on_map(void *run, struct live_process *process, const struct map *map)
{
	NOTIFY(run, map, process, map)
}

static void add_record(void *run, u32 type, u16 misc, const struct bytes *body, s32 pid, s32 tid,
		       u64 time)
{
	output_add_record(((struct run *)run)->recorder.output, type, misc, body, pid, tid, time);
}

static void count_tick(struct run *run, const struct sample *sample)
{
	run->nr_samples++;
	run->recorder.nr_parallel += sample->cpu != run->last_tick_cpu &&
				     sample->time - run->last_tick_time < sample->period * 3 / 4;
	run->last_tick_time = sample->time;
	run->last_tick_cpu = sample->cpu;
}

/* This and the next return whether to store it. */
static bool take_sample(struct run *run, const struct sample *sample)
{
	struct recorder *recorder = &run->recorder;
	struct live_thread *thread;

	overflows_see(&run->overflows, sample->cpu, sample->time);
	if (recorder->timer->sees_others && !tasks_find_process(recorder->tasks, sample->pid))
		return false;
	if (is_timer_sample(sample) && !timer_take_tick(recorder->timer, sample))
		return false;
	thread = tasks_take_sample(recorder->tasks, sample);
	NOTIFY(run, sample, sample, thread)
	for_each_seat(seat, run) {
		if (seat->observer->spoils && seat->observer->spoils(seat->state, sample))
			return false;
	}
	if (is_timer_sample(sample))
		count_tick(run, sample);
	run->sampled_kernel |= sample->mode == PERF_RECORD_MISC_KERNEL;
	sample_withhold_data(recorder, sample, thread);
	return true;
}

static bool take_other(struct run *run, struct record *record, u64 time)
{
	struct record_origin origin = record_take_origin(run->decoder, record);

	overflows_take_record(&run->overflows, record, origin);
	if (!tasks_take_record(run->recorder.tasks, record, time))
		return false;
	if (record->type == PERF_RECORD_MMAP2)
		timer_take_map(run->recorder.timer, origin);
	return true;
}

static void take_record(void *context, struct block block, u64 time)
{
	struct run *run = context;
	const u8 *bytes = block.records.at;
	struct record record;
	struct sample sample;

	if (block.nr_samples && block_next_sample(&block, &sample) && take_sample(run, &sample))
		output_add(run->recorder.output, bytes,
			   sample_shorten(&run->recorder, &sample, (u8 *)bytes, block.size));
	else if (!block.nr_samples && block_next_record(&block, &record) &&
		 take_other(run, &record, time))
		output_add(run->recorder.output, bytes, block.size);
}

void recorder_take_records(struct recorder *recorder, const struct bytes *records)
{
	struct arrivals arrivals = { .decoder = recorder->run->decoder };

	put_data(&arrivals.records, records->data, records->size);
	arrivals_take(&arrivals, NEVER, take_record, recorder->run);
	arrivals_clear(&arrivals);
}

static void drain(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	u64 now = recorder_now();

	events_drain(recorder->events, &run->arrivals.records);
	arrivals_take(&run->arrivals, now, take_record, run);
	if (run->overflows.nr_records > run->nr_lost_at_catch_up && now >= run->next_catch_up) {
		tasks_catch_up(recorder->tasks, now);
		run->nr_lost_at_catch_up = run->overflows.nr_records;
		run->next_catch_up = now + CATCH_UP_INTERVAL;
	}
	timer_follow_target(recorder->timer, now);
	tasks_look_for_maps(recorder->tasks);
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
	const struct recorder_options *options = recorder->options;
	g_autoptr(GArray) threads = NULL;

	if (!recorder->timer->attr.exclude_kernel)
		kernel_visit_maps(add_kernel_map, run);
	timer_start(recorder->timer);
	if (recorder->timer->sees_others)
		tasks_keep_to_family(recorder->tasks);
	if (recorder_takes_cpus(options))
		add_all_running(recorder->tasks);
	else if (!recorder_attaches(options))
		tasks_await_command(recorder->tasks, recorder->command_pid);
	else
		threads = targets_list_threads(options, recorder->notes);
	for (guint i = 0; threads && i < threads->len; i++) {
		s32 tid = g_array_index(threads, s32, i);

		tasks_add_running(recorder->tasks, proc_process_of(tid), tid);
	}
}

static void create_observers(struct run *run)
{
	for (size_t i = 0; i < G_N_ELEMENTS(observers); i++) {
		struct seat seat = { observers[i], observers[i]->create(&run->recorder), 0, false };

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

/* The timer may take a descriptor for each thread and CPU. The command keeps the old limit. */
static void raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/*
 * On a busy machine, buffers fill and threads move on while we wait for a CPU. So take the highest
 * priority that is allowed, and ask for short turns, which Linux 6.12 and later run sooner.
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

/* A command is recorded through the kernel's records alone. All else needs /proc. */
static bool check_proc(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;

	if (proc_is_ours() || !(recorder_attaches(options) || recorder_takes_cpus(options)))
		return true;
	return fail(
		error,
		"/proc is not that of this pid namespace, so its numbers mean other processes; mount a new one, as 'unshare --mount-proc' does");
}

static bool open_timer(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;
	g_autoptr(GArray) threads = NULL;

	if (!targets_exist(options, error))
		return false;
	if (recorder_attaches(options) && !timer_goes_on_cpus(options))
		threads = targets_list_threads(options, recorder->notes);
	recorder->events = timer_prepare(options, threads, error);
	if (recorder->events)
		recorder->timer =
			timer_open(recorder->events, options, threads, recorder->command_pid,
				   recorder->reads_kernel, recorder->notes, error);
	return recorder->timer;
}

static void store_calibration(struct run *run)
{
	NATIVE_BYTES(data);

	if (!run->setup->calibration)
		return;
	put_calibration(&data, run->setup->calibration);
	recorder_attach(&run->recorder, ATTACHMENT_CALIBRATION, -1, -1, 0, &data);
}

static bool start(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	const struct recorder_options *options = recorder->options;
	struct task_hooks hooks = { run, on_thread, on_thread_exit, on_exec, on_map, add_record };
	const GArray *written;

	create_observers(run);
	if (!command_fork(&run->command, options->command ? options->command[0] : NULL,
			  options->command, recorder->environment, !output_name(options), error))
		return false;
	recorder->command_pid = run->command.pid;
	raise_file_limit();
	ask_to_wake_promptly();
	if (!check_proc(recorder, error) || !open_timer(recorder, error) ||
	    !start_observers(run, error))
		return false;
	written = recorder->events->written;
	run->decoder = recording_of_events((const struct written_event *)written->data,
					   written->len, recorder->notes, error);
	if (!run->decoder)
		return false;
	run->arrivals.decoder = run->decoder;
	if (!options->stack_size)
		events_disown_stack(recorder->events);
	recorder->tasks = tasks_new(&hooks, run->decoder);
	recorder->output =
		output_new(run->setup, recorder->events, recorder->tasks->binaries, error);
	if (!recorder->output)
		return false;
	store_calibration(run);
	overflows_init(&run->overflows, recorder->timer);
	add_first_tasks(run);
	if (!recorder->request->no_waits && !waits_are_recorded(recorder->request, options))
		recorder_note(
			recorder,
			proc_is_ours()
				? "waits for locks are not recorded with -C"
				: "waits for locks are not recorded, as /proc is not that of this pid namespace");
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

static bool targets_have_ended(struct recorder *recorder)
{
	if (!recorder_attaches(recorder->options))
		return false;
	return recorder->timer->sees_others ? !g_hash_table_size(recorder->tasks->threads)
					    : timer_has_ended(recorder->timer);
}

static bool follow(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	g_autoptr(GArray) fds = g_array_new(false, false, sizeof(struct pollfd));
	u64 begin = recorder_now() - MILLISECOND;

	g_array_append_vals(fds, &((struct pollfd){ run->command.signal_fd, POLLIN, 0 }), 1);
	events_add_polls(recorder->events, fds);
	while (!run->command.interrupt && !run->command.ended && !targets_have_ended(recorder)) {
		u64 next_tick;

		drain(run);
		next_tick = tick_observers(run);
		if (!commit_if_due(run, error))
			return false;
		run->setup->show_notes(recorder->notes);
		/* Soon at first, so that even a brief run is found. */
		wait_until(fds, MIN(next_tick, 2 * recorder_now() - begin));
		if (g_array_index(fds, struct pollfd, 0).revents)
			command_take_signals(&run->command);
	}
	return true;
}

static void report_losses(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	u64 lost = overflows_finish(&run->overflows, recorder->events->cpus, recorder->notes);
	NATIVE_BYTES(body);

	put_u64(&body, events_first_id(recorder->events));
	put_u64(&body, lost);
	if (lost)
		add_record(run, PERF_RECORD_LOST, 0, &body, -1, -1, recorder_now());
}

static void finish_observers(struct run *run)
{
	run->recorder.command_usage = run->command.ended ? &run->command.usage : NULL;
	for_each_seat(seat, run) {
		if (seat->started && seat->observer->finish)
			seat->observer->finish(seat->state);
	}
}

/* Takes all that is ours out of the program, and completes the file unless it has @failed. */
static bool stop(struct run *run, bool failed, GError **error)
{
	struct recorder *recorder = &run->recorder;

	if (recorder->timer)
		timer_stop(recorder->timer);
	if (!failed) {
		drain(run);
		report_losses(run);
	}
	finish_observers(run);
	g_clear_pointer(&recorder->timer, timer_free);
	return !failed && output_commit(recorder->output, error);
}

static bool record(struct run *run, GError **error)
{
	struct recorder *recorder = &run->recorder;
	g_autoptr(GError) failure = NULL;

	if (stop(run, !start(run, &failure) || !follow(run, &failure), &failure)) {
		if (!recorder->options->no_cache)
			binaries_cache(recorder->tasks->binaries, run->sampled_kernel,
				       recorder->notes);
		command_end(&run->command);
		return true;
	}
	/* Our failure is no reason to end the user's program. */
	if (command_is_running(&run->command)) {
		notes_add(recorder->notes, "%s; the recording stops here, and %s goes on",
			  failure->message, recorder->options->command[0]);
		run->setup->show_notes(recorder->notes);
	}
	command_wait(&run->command);
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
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
	g_clear_pointer(&recorder->tasks, tasks_free);
	g_clear_pointer(&run->decoder, recording_close);
	live_sites_free(recorder->sites);
	g_strfreev(recorder->environment);
	command_clear(&run->command);
	g_array_unref(run->seats);
	arrivals_clear(&run->arrivals);
	overflows_clear(&run->overflows);
}

bool recorder_run(const struct recorder_setup *setup, struct recorder_outcome *outcome,
		  GError **error)
{
	struct run run = {
		.recorder = { .request = setup->request,
			      .options = setup->options,
			      .notes = setup->notes,
			      .environment = g_get_environ(),
			      .sites = live_sites_new(
				      timer_sight_of(arch_host(), setup->calibration).skids),
			      .run = &run },
		.setup = setup,
		.seats = g_array_new(true, true, sizeof(struct seat)),
	};
	bool done = record(&run, error);

	*outcome = (struct recorder_outcome){
		.output = output_name(setup->options),
		.size = done ? output_written(run.recorder.output) : 0,
		.nr_samples = run.nr_samples,
		.not_run = run.command.not_run,
		.status = command_status(&run.command),
		.signal = command_signal(&run.command),
	};
	clear_run(&run);
	return done;
}
