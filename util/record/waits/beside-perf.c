/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads and maps are learnt from /proc. The kernel's records would tell sooner, but their rings
 * would take from the locked memory that perf counts on having.
 */
#include "util/record/waits/beside-perf.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "util/perfdata/amend.h"
#include "util/perfdata/live.h"
#include "util/record/perf.h"
#include "util/record/recorder/command.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/output.h"
#include "util/record/recorder/proc.h"
#include "util/record/recorder/targets.h"

/* Threads are listed this often, unless that would take over 1/150 of the time. */
#define LIST_INTERVAL (20 * MILLISECOND)
#define LIST_COST_FACTOR 150
/* But programs start their threads early, so no pause is over an eighth of the run so far. */
#define LIST_AGE_DIVISOR 8
/* Perf's clock cannot be read from here. Looks that are later than all else get the last maps. */
#define AFTER_ALL_SAMPLES BIT(62)

struct companion {
	struct recorder recorder;
	struct command perf;
	void *runtimes, *looker; /* the observers' states */
	struct bytes records;
	u64 first_list, next_list;
};

bool waits_can_join_perf(const struct record_request *request,
			 const struct recorder_options *options)
{
	return !options->foreign && output_name(options) && waits_are_recorded(request, options);
}

static void keep_attachment(struct recorder *recorder, const struct attachment *attachment)
{
	struct attachment later = *attachment;

	later.time += AFTER_ALL_SAMPLES;
	/* To perf, the id 0 is that of the first event. */
	if (later.kind == ATTACHMENT_LOOKS || later.kind == ATTACHMENT_STACK ||
	    later.kind == ATTACHMENT_NOTE)
		put_attachment(&((struct companion *)recorder)->records, 0, &later);
}

static void on_thread(void *context, struct live_thread *thread)
{
	wait_observer.thread(((struct companion *)context)->looker, thread);
}

static void on_thread_exit(void *context, struct live_thread *thread)
{
	struct companion *companion = context;

	wait_observer.thread_exit(companion->looker, thread);
	runtime_observer.thread_exit(companion->runtimes, thread);
}

static void on_map(void *context, struct live_process *process, const struct map *map)
{
	runtime_observer.map(((struct companion *)context)->runtimes, process, map);
}

/* perf has written those itself. */
static void drop_record(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u32 type, G_GNUC_UNUSED u16 misc,
			G_GNUC_UNUSED const struct bytes *body, G_GNUC_UNUSED s32 pid,
			G_GNUC_UNUSED s32 tid, G_GNUC_UNUSED u64 time)
{
}

/* The threads (s32) that perf records. */
static GArray *list_threads(const struct companion *companion)
{
	const struct recorder_options *options = companion->recorder.options;
	AUTO(notes_free) struct notes *unheard = notes_new();
	g_autoptr(GArray) pids = NULL;
	GArray *threads;

	if (recorder_attaches(options))
		return targets_list_threads(options, unheard);
	if (recorder_takes_cpus(options)) {
		pids = proc_list("", "/proc");
	} else {
		pids = g_array_append_val(g_array_new(false, false, sizeof(s32)),
					  companion->perf.pid);
		proc_add_descendants(pids);
	}
	threads = g_array_new(false, false, sizeof(s32));
	for (guint i = 0; i < pids->len; i++) {
		s32 pid = g_array_index(pids, s32, i);
		g_autoptr(GArray) tids = proc_list("", "/proc/%d/task", pid);

		if (pid != companion->perf.pid)
			g_array_append_vals(threads, tids->data, tids->len);
	}
	return threads;
}

static void list_if_due(struct companion *companion)
{
	g_autoptr(GArray) threads = NULL;
	u64 start = recorder_now(), now, pause;

	if (start < companion->next_list)
		return;
	threads = list_threads(companion);
	now = recorder_now();
	companion->first_list = companion->first_list ?: start;
	pause = MIN(LIST_COST_FACTOR * (now - start),
		    (now - companion->first_list) / LIST_AGE_DIVISOR);
	companion->next_list = now + MAX(LIST_INTERVAL, pause);
	tasks_set_running(companion->recorder.tasks, threads, now);
}

static void follow(struct companion *companion)
{
	struct command *perf = &companion->perf;

	while (!perf->interrupt && !perf->ended) {
		u64 next, now;

		list_if_due(companion);
		tasks_look_for_maps(companion->recorder.tasks);
		next = wait_observer.tick(companion->looker, recorder_now());
		now = recorder_now();
		poll(&(struct pollfd){ perf->signal_fd, POLLIN, 0 }, 1,
		     (int)((next - MIN(next, now)) / MILLISECOND));
		command_take_signals(perf);
	}
}

/* The tasks want a recording only for its byte order and its build ids. */
static struct recording *empty_recording(struct notes *notes, GError **error)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER0 };
	struct written_event event = { "", .attr = { (u8 *)&attr, attr.size } };

	return recording_of_events(&event, 1, notes, error);
}

static void observe(struct companion *companion, const struct recording *recording)
{
	struct recorder *recorder = &companion->recorder;
	struct task_hooks hooks = { companion, on_thread, on_thread_exit, .map = on_map,
				    .record = drop_record };

	companion->runtimes = runtime_observer.create(recorder);
	companion->looker = wait_observer.create(recorder);
	recorder->tasks = tasks_new(&hooks, recording);
	follow(companion);
	wait_observer.finish(companion->looker);
	runtime_observer.finish(companion->runtimes);
	wait_observer.destroy(companion->looker);
	runtime_observer.destroy(companion->runtimes);
	g_clear_pointer(&recorder->tasks, tasks_free);
}

/* If perf failed at its start, the file is still that of an earlier recording. */
static bool was_written(const char *path, const struct stat *before)
{
	struct stat after;

	return !stat(path, &after) &&
	       (after.st_ino != before->st_ino || after.st_size != before->st_size) &&
	       recording_can_be_amended(path);
}

bool waits_run_perf(const struct recorder_setup *setup, char **words,
		    struct recorder_outcome *outcome, GError **error)
{
	AUTO(recording_close) struct recording *recording = empty_recording(setup->notes, error);
	struct companion companion = {
		.recorder = { setup->request, setup->options, setup->notes,
			      .take_attachment = keep_attachment },
		.records.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN,
	};
	const char *path = output_name(setup->options);
	g_auto(GStrv) environment = g_get_environ();
	g_autofree char **argv = g_memdup2(words, (g_strv_length(words) + 1) * sizeof(*words));
	struct command *perf = &companion.perf;
	g_autoptr(GError) failure = NULL;
	struct stat before = { 0 };
	bool has_run;

	if (!recording)
		return false;
	stat(path, &before);
	argv[0] = (char *)PERF_NAME;
	has_run = command_fork(perf, words[0], argv, environment, false, error) &&
		  command_exec(perf, error);
	if (has_run)
		observe(&companion, recording);
	command_end(perf);
	/* A second interrupt ends our waiting, and not perf's writing. */
	if (perf->ended && companion.records.size && was_written(path, &before) &&
	    !recording_amend(path, &companion.records, &failure))
		notes_add(setup->notes, "%s; it has no waits", failure->message);
	*outcome = (struct recorder_outcome){
		.status = command_status(perf),
		.signal = command_signal(perf),
	};
	bytes_clear(&companion.records);
	command_clear(perf);
	return has_run;
}
