/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each recorded process that loads a known runtime a reader, and feeds it the samples. */
#include "util/record/recorder/observer.h"

#include <errno.h>

#include "util/record/recorder/proc.h"
#include "util/record/runtime/reader.h"

/* A runtime takes some time to start. Each try waits half as long again as the one before. */
#define FIRST_RETRY (10 * MILLISECOND)
#define SLOW_RETRY (30 * MILLISECOND)
#define LAST_RETRY (1000 * MILLISECOND)
/* One that cannot be read after this time is not just starting. */
#define LONGEST_START SECOND
/* A process that failed for fewer samples than these, as one that ended at once, gets no note. */
#define NOTEWORTHY_SAMPLES 200
/* A process without samples needs no quick looks. */
#define IDLE_INTERVAL (20 * MILLISECOND)
#define MAX_WAITING_SAMPLES 16384

struct subject {
	struct runtime_process process;
	struct runtime_log log;
	struct runtimes *runtimes;
	const struct runtime_reader *reader;
	void *state; /* the reader's; NULL until it is open */
	s32 pid;
	s32 tid; /* of its last sample: the first thread may have ended */

	GArray *samples; /* struct runtime_sample: not examined yet */
	u64 nr_samples, last_sample_time;
	u64 first_seen, next_try, retry_interval;
	GError *failure; /* of the last try while the process was there */
	bool is_refused, is_gone;
	bool leaves_code; /* to the recorder, which saves it without names */
};

struct runtimes {
	struct recorder *recorder;
	GHashTable *subjects; /* by pid */
};

static const struct runtime_reader *const readers[] = { &java_reader, NULL };

#define subject_of(pointer, member) \
	((struct subject *)((char *)(pointer)-offsetof(struct subject, member)))

static bool read_process(struct runtime_process *process, u64 address, void *buffer, size_t size)
{
	struct subject *subject = subject_of(process, process);

	if (proc_read_memory(subject->pid, address, buffer, size) ||
	    (errno == ESRCH && proc_read_memory(subject->tid, address, buffer, size)))
		return true;
	subject->is_refused |= errno == EPERM || errno == EACCES;
	subject->is_gone |= errno == ESRCH;
	return false;
}

static u64 now(G_GNUC_UNUSED struct runtime_process *process)
{
	return recorder_now();
}

static void attach(struct runtime_log *log, enum attachment_kind kind, u64 time,
		   const struct bytes *data)
{
	struct subject *subject = subject_of(log, log);

	recorder_attach(subject->runtimes->recorder, kind, subject->pid, -1, time, data);
}

static void note(struct runtime_log *log, const char *text)
{
	struct subject *subject = subject_of(log, log);
	g_autofree char *whole = g_strdup_printf("the %s of process %d cannot be read in full: %s",
						 subject->reader->title, subject->pid, text);

	recorder_note(subject->runtimes->recorder, whole);
}

static void try_to_open(struct subject *subject)
{
	g_autoptr(GError) error = NULL;

	subject->is_gone = false;
	subject->state = subject->reader->open(&subject->process, &subject->log, &error);
	if (error && !subject->is_gone) {
		g_clear_error(&subject->failure);
		subject->failure = g_steal_pointer(&error);
	}
	/* The nameless copy of the code that these samples hit would hide the reader's. */
	if (subject->leaves_code)
		g_array_set_size(subject->samples, 0);
	subject->leaves_code = !subject->state && subject->retry_interval >= SLOW_RETRY;
	subject->next_try = recorder_now() + subject->retry_interval;
	subject->retry_interval = MIN(subject->retry_interval * 3 / 2, LAST_RETRY);
}

/* Returns how soon to come again. */
static u64 serve(struct subject *subject)
{
	u64 time = recorder_now(), interval = IDLE_INTERVAL;

	if (!subject->state && subject->samples->len && time >= subject->next_try)
		try_to_open(subject);
	if (subject->state)
		interval = subject->reader->examine(subject->state,
						    (struct runtime_sample *)subject->samples->data,
						    subject->samples->len);
	g_array_set_size(subject->samples, 0);
	subject->leaves_code |= !interval;
	return interval && time < subject->last_sample_time + 5 * IDLE_INTERVAL ? interval
										: IDLE_INTERVAL;
}

static void dismiss(void *item)
{
	struct subject *subject = item;

	if (subject->state) {
		serve(subject);
		subject->reader->close(subject->state);
	} else if (subject->nr_samples >= NOTEWORTHY_SAMPLES && subject->is_refused) {
		note(&subject->log, "its memory may not be read; " HOW_TO_READ_MEMORY);
	} else if (subject->nr_samples >= NOTEWORTHY_SAMPLES && subject->failure) {
		note(&subject->log, subject->failure->message);
	}
	g_clear_error(&subject->failure);
	g_array_unref(subject->samples);
	g_free(subject);
}

static void *create(struct recorder *recorder)
{
	struct runtimes *runtimes = g_new0(struct runtimes, 1);

	runtimes->recorder = recorder;
	runtimes->subjects = g_hash_table_new_full(NULL, NULL, NULL, dismiss);
	return recorder->runtimes = runtimes;
}

bool runtime_describe_thread(struct recorder *recorder, s32 pid, struct runtime_thread *thread)
{
	struct subject *subject =
		g_hash_table_lookup(recorder->runtimes->subjects, GINT_TO_POINTER(pid));

	if (!subject)
		return false;
	/* A runtime whose threads all sleep gives no samples. */
	if (!subject->state && recorder_now() >= subject->next_try)
		try_to_open(subject);
	/* While it starts, its own threads go to sleep, and their stacks would only mislead. */
	if (!subject->state)
		return recorder_now() < subject->first_seen + LONGEST_START;
	return subject->reader->describe_thread(subject->state, thread);
}

static const struct runtime_reader *reader_of(const struct map *map)
{
	g_autofree char *file =
		map->page_offset ? NULL : g_path_get_basename(map->dso->origin.path);

	/* The kernel adds " (deleted)" to the name of a file that an update has replaced. */
	for (const struct runtime_reader *const *reader = readers; file && *reader; reader++) {
		if (g_str_has_prefix(file, (*reader)->library))
			return *reader;
	}
	return NULL;
}

static void on_map(void *state, struct live_process *process, const struct map *map)
{
	struct runtimes *runtimes = state;
	const struct runtime_reader *reader = reader_of(map);
	struct subject *subject =
		reader ? g_hash_table_lookup(runtimes->subjects, GINT_TO_POINTER(process->pid))
		       : NULL;

	/* A JVM maps its library again to read its symbols, and a loader may before it settles. */
	if (!reader || (subject && subject->state))
		return;
	subject = g_new(struct subject, 1);
	*subject = (struct subject){
		.process = { read_process, now, map->start, map->time },
		.log = { attach, note, &runtimes->recorder->last_id },
		.runtimes = runtimes,
		.reader = reader,
		.pid = process->pid,
		.tid = process->pid,
		.samples = g_array_new(false, false, sizeof(struct runtime_sample)),
		.first_seen = map->time,
		.retry_interval = FIRST_RETRY,
	};
	g_hash_table_insert(runtimes->subjects, GINT_TO_POINTER(process->pid), subject);
}

static void on_exec(void *state, struct live_process *process)
{
	g_hash_table_remove(((struct runtimes *)state)->subjects, GINT_TO_POINTER(process->pid));
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	if (thread->process->nr_threads <= 1)
		on_exec(state, thread->process);
}

static void copy_callers(struct runtime_sample *copy, const struct sample *sample)
{
	struct cursor chain = sample->callchain;
	bool in_user_code = false;

	while (chain.left && copy->nr_callers < RUNTIME_MAX_CALLERS) {
		u64 address = cursor_u64(&chain);

		if (address >= PERF_CONTEXT_MAX)
			in_user_code = address == PERF_CONTEXT_USER;
		else if (in_user_code && address != sample->ip)
			copy->callers[copy->nr_callers++] = address;
	}
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct subject *subject = g_hash_table_lookup(((struct runtimes *)state)->subjects,
						      GINT_TO_POINTER(sample->pid));
	struct runtime_sample copy;

	if (!subject || sample->mode != PERF_RECORD_MISC_USER)
		return;
	if (thread)
		thread->process->has_runtime_reader = !subject->leaves_code;
	copy = (struct runtime_sample){ .time = sample->time,
					.ip = sample->ip,
					.tid = sample->tid };
	sample_general_registers(sample, arch_host(), copy.registers);
	copy_callers(&copy, sample);
	g_array_append_val(subject->samples, copy);
	subject->tid = sample->tid;
	subject->nr_samples++;
	subject->last_sample_time = sample->time;
	if (subject->samples->len == MAX_WAITING_SAMPLES)
		serve(subject);
}

static u64 tick(void *state, u64 time)
{
	struct runtimes *runtimes = state;
	u64 interval = IDLE_INTERVAL;
	GHashTableIter iterator;
	void *subject;

	g_hash_table_iter_init(&iterator, runtimes->subjects);
	while (g_hash_table_iter_next(&iterator, NULL, &subject)) {
		u64 wanted = serve(subject);

		interval = MIN(interval, wanted);
	}
	return time + interval;
}

static void finish(void *state)
{
	g_hash_table_remove_all(((struct runtimes *)state)->subjects);
}

static void destroy(void *state)
{
	g_hash_table_unref(((struct runtimes *)state)->subjects);
	g_free(state);
}

const struct observer runtime_observer = {
	.create = create,
	.sample = on_sample,
	.thread_exit = on_thread_exit,
	.exec = on_exec,
	.map = on_map,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
