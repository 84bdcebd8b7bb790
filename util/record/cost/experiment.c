/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `record --cost`: lets the program run on its own CPUs and on one in turns, and stores how fast
 * each thread got on. On one CPU no cache line moves. Turns cancel what the machine does meanwhile.
 */
#include <errno.h>
#include <sys/mman.h>

#include "util/record/cost/confine.h"
#include "util/record/cost/pace.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

/* Memory is read this often. A window lasts some such steps. */
#define STEP_TIME (12 * MILLISECOND)
#define TOGETHER_STEPS 3
/* On one CPU each busy thread needs a turn or two, so it gets a step, up to this many. */
#define MIN_ALONE_STEPS 2
#define MAX_ALONE_STEPS 40
/* After so many rounds the counters are sought anew, since programs have phases. */
#define ROUNDS_IN_A_SERIES 8

/* Each costs some kilobytes, and some system calls a step. */
#define MAX_THREADS 256

enum phase {
	WAITING,   /* for threads that run side by side */
	SPREADING, /* back over their own CPUs, which takes the scheduler some milliseconds */
	ON_OWN_CPUS,
	ON_ONE_CPU,
};

struct runner {
	struct pace *pace;
	s32 pid;
	u64 last_window; /* the number of the one in which it was last sampled */
};

struct experimenter {
	struct recorder *recorder;
	struct confinement *confinement;
	int failure; /* errno, if there is none */
	struct live_sites *sites;
	struct pace_host host;
	u64 first_time, first_cycles;
	GHashTable *runners; /* by tid */

	enum phase phase;
	unsigned int steps_left, nr_rounds;
	u64 window, window_start;
	u64 nr_parallel; /* the recorder's, when the window began */
	s32 leader;	 /* a thread that was lately sampled */
	bool new_thread; /* in this window: it may yet read or set its own CPUs */
	bool was_stored;
};

static void runner_free(void *runner)
{
	pace_free(((struct runner *)runner)->pace);
	g_free(runner);
}

static bool read_writable(void *recorder, s32 tid, u64 address, void *buffer, size_t size)
{
	const struct live_thread *thread =
		tasks_find_thread(((struct recorder *)recorder)->tasks, tid);
	const struct live_map *map = thread ? live_maps_find(thread->process->maps, address) : NULL;

	return map && map->prot & PROT_WRITE && proc_read_memory(tid, address, buffer, size);
}

static void *create(struct recorder *recorder)
{
	struct experimenter *experimenter;

	if (!recorder->request->cost)
		return NULL;
	experimenter = g_new0(struct experimenter, 1);
	experimenter->recorder = recorder;
	experimenter->confinement = confinement_new();
	experimenter->failure = errno;
	experimenter->host = (struct pace_host){ .read = read_writable, .context = recorder };
	experimenter->first_time = recorder_now();
	experimenter->first_cycles = arch_read_cycles();
	experimenter->sites = live_sites_new();
	experimenter->runners = g_hash_table_new_full(NULL, NULL, NULL, runner_free);
	return experimenter;
}

static bool start(void *state, GError **error)
{
	const struct experimenter *experimenter = state;

	return experimenter->confinement ||
	       fail(error, "--cost cannot start the process that gives threads their CPUs back: %s",
		    g_strerror(experimenter->failure));
}

static void add_stores(struct experimenter *experimenter, struct pace *pace,
		       const struct sample *sample, const struct live_thread *thread)
{
	const struct sample_site *site = live_sites_find(experimenter->sites, thread, sample);
	u64 values[MAX_SITE_VALUES];
	u32 failed = site ? live_site_evaluate(site, thread, sample, values) : 0;

	for (u8 i = 0; site && i < site->nr_accesses; i++) {
		if (site->accesses[i].memory->writes && !(site->accesses[i].recalls & failed))
			pace_add_place(pace, values[site->accesses[i].address]);
	}
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct experimenter *experimenter = state;
	bool in_user_code = sample->mode == PERF_RECORD_MISC_USER;
	u64 registers[MAX_REGISTERS] = { 0 };
	struct runner *runner;

	if (!thread || !live_event_has(experimenter->recorder->timer, sample))
		return;
	runner = g_hash_table_lookup(experimenter->runners, GINT_TO_POINTER(sample->tid));
	if (!runner) {
		if (g_hash_table_size(experimenter->runners) == MAX_THREADS)
			return;
		runner = g_new(struct runner, 1);
		*runner = (struct runner){ pace_new(sample->tid, &experimenter->host), sample->pid,
					   0 };
		g_hash_table_insert(experimenter->runners, GINT_TO_POINTER(sample->tid), runner);
	}
	runner->last_window = experimenter->window;
	experimenter->leader = sample->tid;
	sample_general_registers(sample, arch_host(), registers);
	pace_add_sample(runner->pace, sample->period, sample->ip, in_user_code ? registers : NULL);
	if (in_user_code)
		add_stores(experimenter, runner->pace, sample, thread);
}

static void store_result(struct experimenter *experimenter, s32 tid,
			 struct attached_progress result)
{
	NATIVE_BYTES(data);

	put_u64(&data, result.time);
	put_u64(&data, result.speedup);
	put_u64(&data, result.low);
	put_u64(&data, result.high);
	put_u64(&data, result.spins);
	recorder_attach(experimenter->recorder, ATTACHMENT_PROGRESS, -1, tid, recorder_now(),
			&data);
}

static void conclude_runner(void *tid, void *runner, void *experimenter)
{
	struct attached_progress result = pace_take_result(((struct runner *)runner)->pace);

	if (result.time)
		store_result(experimenter, GPOINTER_TO_INT(tid), result);
}

static void on_thread(void *state, G_GNUC_UNUSED struct live_thread *thread)
{
	((struct experimenter *)state)->new_thread = true;
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	struct experimenter *experimenter = state;
	void *tid = GINT_TO_POINTER(thread->tid),
	     *runner = g_hash_table_lookup(experimenter->runners, tid);

	if (runner)
		conclude_runner(tid, runner, experimenter);
	g_hash_table_remove(experimenter->runners, tid);
}

#define for_each_runner(runner, experimenter)                       \
	GHashTableIter iterator;                                    \
	g_hash_table_iter_init(&iterator, (experimenter)->runners); \
	for (struct runner * runner; g_hash_table_iter_next(&iterator, NULL, (void **)&(runner));)

static void read_all(struct experimenter *experimenter, u64 now)
{
	for_each_runner(runner, experimenter)
		pace_read(runner->pace, now);
}

static void end_window(struct experimenter *experimenter, enum company company)
{
	for_each_runner(runner, experimenter)
		pace_end_window(runner->pace, company);
}

static void start_series(struct experimenter *experimenter, u64 now)
{
	g_hash_table_foreach(experimenter->runners, conclude_runner, experimenter);
	experimenter->nr_rounds = 0;
	for_each_runner(runner, experimenter)
		pace_skip(runner->pace, now);
}

/* Returns how many threads were busy in this window, and adds their processes to @pids. */
static unsigned int list_busy(const struct experimenter *experimenter, GArray *pids)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	unsigned int count = 0;

	for_each_runner(runner, experimenter) {
		if (runner->last_window != experimenter->window)
			continue;
		count++;
		if (g_hash_table_add(seen, GINT_TO_POINTER(runner->pid)))
			g_array_append_val(pids, runner->pid);
	}
	return count;
}

static void enter(struct experimenter *experimenter, enum phase phase, unsigned int nr_steps)
{
	experimenter->phase = phase;
	experimenter->steps_left = nr_steps;
	experimenter->window++;
	experimenter->new_thread = false;
	experimenter->recorder->is_experimenting = phase == ON_ONE_CPU;
	experimenter->nr_parallel = experimenter->recorder->nr_parallel;
}

/* False if the kernel refuses for good. */
static bool go_alone(struct experimenter *experimenter)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(s32));
	unsigned int nr_busy = list_busy(experimenter, pids);
	g_autofree char *note = NULL;

	experimenter->window_start = recorder_now();
	if (confinement_begin(experimenter->confinement, pids, experimenter->leader)) {
		enter(experimenter, ON_ONE_CPU, CLAMP(nr_busy, MIN_ALONE_STEPS, MAX_ALONE_STEPS));
		return true;
	}
	enter(experimenter, WAITING, 1);
	if (errno == ESRCH)
		return true;
	note = g_strdup_printf("--cost cannot move the program's threads to one CPU: %s",
			       g_strerror(errno));
	recorder_note(experimenter->recorder, note);
	return false;
}

static void leave_one_cpu(struct experimenter *experimenter)
{
	NATIVE_BYTES(data);

	confinement_end(experimenter->confinement);
	put_u64(&data, recorder_now());
	recorder_attach(experimenter->recorder, ATTACHMENT_ALONE, -1, -1,
			experimenter->window_start, &data);
}

static u64 tick(void *state, u64 now)
{
	struct experimenter *experimenter = state;
	bool in_parallel = experimenter->recorder->nr_parallel > experimenter->nr_parallel;

	experimenter->host.cycles_a_second =
		1e9 * (double)(arch_read_cycles() - experimenter->first_cycles) /
		(double)(recorder_now() - experimenter->first_time);
	/* So that a recording in which nothing could be measured says so. */
	if (!experimenter->was_stored)
		store_result(experimenter, -1, (struct attached_progress){ 0 });
	experimenter->was_stored = true;
	if (experimenter->phase != WAITING)
		read_all(experimenter, now);
	if (experimenter->steps_left > 1) {
		experimenter->steps_left--;
	} else if (experimenter->phase == ON_ONE_CPU) {
		leave_one_cpu(experimenter);
		end_window(experimenter, ALONE);
		if (++experimenter->nr_rounds == ROUNDS_IN_A_SERIES)
			start_series(experimenter, now);
		enter(experimenter, SPREADING, 1);
	} else if (experimenter->phase == SPREADING) {
		end_window(experimenter, CHANGING);
		enter(experimenter, ON_OWN_CPUS, TOGETHER_STEPS);
	} else if (experimenter->phase == WAITING || !in_parallel) {
		start_series(experimenter, now);
		enter(experimenter, in_parallel ? ON_OWN_CPUS : WAITING,
		      in_parallel ? TOGETHER_STEPS : 1);
	} else {
		end_window(experimenter, TOGETHER);
		/* A program that keeps starting threads is measured all the same. */
		if (experimenter->new_thread && experimenter->window % ROUNDS_IN_A_SERIES)
			enter(experimenter, ON_OWN_CPUS, TOGETHER_STEPS);
		else if (!go_alone(experimenter))
			return NEVER;
	}
	return recorder_now() + STEP_TIME;
}

static void finish(void *state)
{
	struct experimenter *experimenter = state;

	if (experimenter->phase == ON_ONE_CPU)
		leave_one_cpu(experimenter);
	g_hash_table_foreach(experimenter->runners, conclude_runner, experimenter);
}

static void destroy(void *state)
{
	struct experimenter *experimenter = state;

	g_clear_pointer(&experimenter->confinement, confinement_free);
	live_sites_free(experimenter->sites);
	g_hash_table_unref(experimenter->runners);
	g_free(experimenter);
}

const struct observer cost_observer = {
	.create = create,
	.start = start,
	.sample = on_sample,
	.thread = on_thread,
	.thread_exit = on_thread_exit,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
