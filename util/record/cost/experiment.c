/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `record --cost`: many short trials. In each, one running thread is timed beside the others, and
 * then while they are held back, so that it has its cache lines to itself. The two stretches are
 * milliseconds apart, which cancels the phases of the program and the drift of the machine.
 */
#include <errno.h>
#include <sys/mman.h>

#include "util/record/cost/counters.h"
#include "util/record/cost/crew.h"
#include "util/record/cost/stopwatch.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"

/* Of each stretch: thirty laps. */
#define STRETCH_TIME (3 * MILLISECOND)
#define MOST_LAPS 100
/* For the threads to reach their brakes. */
#define SETTLING_TIME 30000
/*
 * The pause after a trial is so many times as long as the trial, half of which is the hold. So even
 * if all threads wait for the held ones, the program loses only a tenth.
 */
#define LEAST_PAUSE 3.5
#define MOST_PAUSE 5.5
/* The kernel has ended a hold by then, if we could not. */
#define LONGEST_HOLD (30 * MILLISECOND)

/*
 * Each time that a held thread gets past its brake, it may take a line from the free one, which
 * costs that so many nanoseconds. The range allows for this, up to a share of the stretch.
 */
#define TRANSFER_TIME 100
#define MOST_DISTURBED 0.9
/* With more blocked trials than this for each good one, the good ones may not be typical. */
#define MOST_BLOCKED 4

enum phase {
	PAUSE,
	TOGETHER,
	ALONE
};

struct experimenter {
	struct recorder *recorder;
	struct crew *crew;
	struct counters *counters;
	u64 first_time, first_cycles;
	enum phase phase;

	u64 cpu_time;	    /* side by side, since the last result: the next one stands for it */
	u64 nr_parallel;    /* the recorder's, after the last trial */
	s32 latest_tids[2]; /* the last two threads that were sampled in user code */

	/* Of the latest trial. */
	s32 free_tid;
	struct ring stopwatch;
	struct pace_trial trial;
	u64 start, hold_start, hold_end;

	u32 nr_trials, nr_measured, nr_blocked;
	u64 stored_time;
};

static void *create(struct recorder *recorder)
{
	struct experimenter *experimenter;

	if (!recorder->request->cost)
		return NULL;
	experimenter = g_new0(struct experimenter, 1);
	experimenter->recorder = recorder;
	experimenter->crew = crew_new();
	experimenter->counters = counters_new();
	return experimenter;
}

static bool is_writable(const struct live_thread *thread, u64 address)
{
	const struct map *map = space_map_at(thread->process->space, address);

	return map && map->protection & PROT_WRITE;
}

/* An outer loop's counter may be in no register, but behind one. */
static void add_places(struct experimenter *experimenter, const struct sample *sample,
		       const struct live_thread *thread, const struct sample_site *site)
{
	u64 registers[MAX_REGISTERS] = { 0 }, values[MAX_SITE_VALUES];
	u32 failed = site ? live_site_evaluate(site, thread, sample, values) : 0;

	sample_general_registers(sample, arch_host(), registers);
	for (size_t i = 0; i < arch_host()->nr_registers; i++) {
		if (is_writable(thread, registers[i]))
			counters_add_place(experimenter->counters, thread->tid, registers[i],
					   false);
	}
	for (u8 i = 0; site && i < site->nr_accesses; i++) {
		if (site->accesses[i].memory->writes && !(site->accesses[i].recalls & failed))
			counters_add_place(experimenter->counters, thread->tid,
					   values[site->accesses[i].address], true);
	}
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct experimenter *experimenter = state;
	s32 *latest = experimenter->latest_tids;
	const struct sample_site *site;

	if (!thread || !is_timer_sample(sample) || !experimenter->crew)
		return;
	experimenter->cpu_time += sample->period;
	if (sample->mode != PERF_RECORD_MISC_USER)
		return;
	site = live_sites_find(experimenter->recorder->sites, thread, sample);
	crew_add_sample(experimenter->crew, thread->tid, sample->time, sample->ip, site);
	add_places(experimenter, sample, thread, site);
	if (latest[0] != thread->tid)
		latest[1] = latest[0];
	latest[0] = thread->tid;
}

static bool spoils(void *state, const struct sample *sample)
{
	const struct experimenter *experimenter = state;

	return sample->tid != experimenter->free_tid && sample->time >= experimenter->hold_start &&
	       sample->time < experimenter->hold_end;
}

static void on_thread(void *state, struct live_thread *thread)
{
	struct experimenter *experimenter = state;

	if (experimenter->crew && !thread->existed)
		crew_add(experimenter->crew, thread->tid, recorder_now());
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	struct experimenter *experimenter = state;

	if (experimenter->crew)
		crew_remove(experimenter->crew, thread->tid);
	counters_remove_thread(experimenter->counters, thread->tid);
}

static void store_progress(struct experimenter *experimenter, struct attached_progress progress)
{
	NATIVE_BYTES(data);

	put_u64(&data, progress.time);
	put_u64(&data, progress.speedup);
	put_u64(&data, progress.low);
	put_u64(&data, progress.high);
	put_u64(&data, progress.spins);
	put_u64(&data, progress.is_one_trial);
	recorder_attach(experimenter->recorder, ATTACHMENT_PROGRESS, -1, -1, recorder_now(), &data);
}

/* From @alone_until on, no thread worked alone. Readers skip that part, as they do a burst. */
static void store_hold(struct experimenter *experimenter, u64 alone_until)
{
	u64 rest = MAX(alone_until, experimenter->hold_start);
	NATIVE_BYTES(alone);
	NATIVE_BYTES(burst);

	put_u64(&alone, alone_until);
	if (alone_until > experimenter->hold_start)
		recorder_attach(experimenter->recorder, ATTACHMENT_ALONE, -1,
				experimenter->free_tid, experimenter->hold_start, &alone);
	put_burst(&burst, &(struct attached_burst){ .end = experimenter->hold_end });
	if (rest < experimenter->hold_end)
		recorder_attach(experimenter->recorder, ATTACHMENT_BURST, -1, -1, rest, &burst);
}

static struct reading take_reading(struct experimenter *experimenter)
{
	struct reading reading = { 0 };

	counters_read(experimenter->counters, reading.words);
	reading.cpu_time = stopwatch_read(&experimenter->stopwatch);
	reading.time = recorder_now();
	return reading;
}

/* A counter may also lie behind a pointer that a callee has saved on the stack. */
static void add_saved_places(struct experimenter *experimenter, const struct live_thread *thread,
			     const struct lap *lap)
{
	for (size_t i = MAX_REGISTERS; i < G_N_ELEMENTS(lap->values); i += 2) {
		u64 address;

		memcpy(&address, &lap->values[i], sizeof(address));
		if (is_writable(thread, address))
			counters_add_place(experimenter->counters, thread->tid, address, false);
	}
}

/* Without a pause instruction, a spin loop shows by changing nothing, and storing nothing. */
static void study_laps(struct experimenter *experimenter, GArray *laps)
{
	const struct live_thread *thread =
		tasks_find_thread(experimenter->recorder->tasks, experimenter->free_tid);

	for (guint i = 0; thread && i < laps->len; i++) {
		struct lap *lap = &g_array_index(laps, struct lap, i);
		const struct sample_site *site = live_sites_find(
			experimenter->recorder->sites, thread,
			&(struct sample){ .ip = lap->ip, .time = lap->time, .tid = thread->tid });
		bool stands_still = i && !memcmp(lap->values, lap[-1].values, sizeof(lap->values));

		for (u8 j = 0; site && j < site->nr_accesses; j++)
			stands_still &= !site->accesses[j].memory->writes;
		lap->waits = stands_still || is_in_spin_loop(site);
		if (i % 4 == 0)
			add_saved_places(experimenter, thread, lap);
	}
}

/* The functions from here on return the time of the next tick. */

static u64 pause_for(struct experimenter *experimenter, u64 trial_time)
{
	experimenter->phase = PAUSE;
	experimenter->nr_parallel = experimenter->recorder->nr_parallel;
	/* At random, lest the trials keep step with the program. */
	return recorder_now() +
	       (u64)((double)trial_time * g_random_double_range(LEAST_PAUSE, MOST_PAUSE));
}

static u64 give_up(struct experimenter *experimenter, int cause)
{
	g_autofree char *note =
		g_strdup_printf("--cost cannot hold threads back, and so measures no gain: %s",
				cause == ENOSPC	 ? "a debugger has taken their debug registers"
				: cause == E2BIG ? "over a thousand are busy"
				: cause		 ? g_strerror(cause)
						 : "this machine has no hardware breakpoints");

	recorder_note(experimenter->recorder, note);
	g_clear_pointer(&experimenter->crew, crew_free);
	return NEVER;
}

static u64 begin_trial(struct experimenter *experimenter, u64 now)
{
	struct pace_trial *trial = &experimenter->trial;

	if (experimenter->recorder->nr_parallel == experimenter->nr_parallel) {
		experimenter->cpu_time = 0;
		return pause_for(experimenter, MILLISECOND);
	}
	/* CPUs tick in a fixed order, so the very latest would often be the same one. */
	experimenter->free_tid = experimenter->latest_tids[experimenter->nr_trials++ % 2];
	experimenter->start = now;
	if (!experimenter->free_tid)
		return pause_for(experimenter, MILLISECOND);
	if (!crew_prepare(experimenter->crew, experimenter->free_tid, now))
		return give_up(experimenter, errno);
	counters_choose(experimenter->counters, experimenter->free_tid);
	if (!stopwatch_start(&experimenter->stopwatch, experimenter->free_tid, MOST_LAPS)) {
		if (errno != ESRCH)
			return give_up(experimenter, errno);
		crew_release(experimenter->crew);
		return pause_for(experimenter, MILLISECOND);
	}
	experimenter->recorder->is_trapping = true;
	experimenter->phase = TOGETHER;
	trial->together.start = take_reading(experimenter);
	return trial->together.start.time + STRETCH_TIME;
}

static u64 begin_hold(struct experimenter *experimenter)
{
	struct pace_trial *trial = &experimenter->trial;
	u64 all_held;

	trial->together.end = take_reading(experimenter);
	experimenter->hold_start = trial->together.end.time;
	all_held = crew_hold(experimenter->crew);
	experimenter->hold_end = all_held + LONGEST_HOLD;
	while (recorder_now() < all_held + SETTLING_TIME)
		continue;
	trial->alone.start = take_reading(experimenter);
	experimenter->phase = ALONE;
	return trial->alone.start.time + STRETCH_TIME;
}

static void store_pace(struct experimenter *experimenter, struct pace pace, struct hold hold)
{
	const struct stretch *alone = &experimenter->trial.alone;
	double disturbed = (double)(hold.nr_traps * TRANSFER_TIME) /
			   (double)(alone->end.time - alone->start.time);
	double speedup = pace.speedup * SPEEDUP_UNIT;

	if (pace.was_blocked) {
		crew_shun_brakes(experimenter->crew);
		experimenter->nr_blocked++;
		return;
	}
	experimenter->nr_measured += speedup > 0;
	experimenter->stored_time += experimenter->cpu_time;
	store_progress(experimenter, (struct attached_progress){
					     experimenter->cpu_time, (u64)speedup, (u64)speedup,
					     (u64)(speedup / (1 - MIN(disturbed, MOST_DISTURBED))),
					     .is_one_trial = true });
	experimenter->cpu_time = 0;
}

static u64 end_trial(struct experimenter *experimenter, u64 now)
{
	struct pace_trial *trial = &experimenter->trial;
	g_autoptr(GArray) laps = NULL;
	struct pace pace;
	struct hold hold;

	trial->alone.end = take_reading(experimenter);
	hold = crew_release(experimenter->crew);
	hold.has_stopped &= now < experimenter->hold_end;
	experimenter->hold_end = MIN(experimenter->hold_end, recorder_now());
	experimenter->recorder->is_trapping = false;
	experimenter->recorder->held_time +=
		hold.trap_time + trial->alone.end.cpu_time - trial->together.end.cpu_time;
	laps = stopwatch_stop(&experimenter->stopwatch);
	study_laps(experimenter, laps);
	trial->laps = (const struct lap *)laps->data;
	trial->nr_laps = laps->len;
	counters_count_writers(experimenter->counters, trial->nr_writers);
	trial->cycles_a_second = 1e9 * (double)(arch_read_cycles() - experimenter->first_cycles) /
				 (double)(recorder_now() - experimenter->first_time);
	pace = pace_of(trial);
	store_hold(experimenter, hold.has_stopped && !pace.was_blocked ? pace.worked_until : 0);
	if (!hold.had_company)
		experimenter->cpu_time = 0;
	else if (hold.has_stopped)
		store_pace(experimenter, pace, hold);
	return pause_for(experimenter, MIN(recorder_now() - experimenter->start, 4 * LONGEST_HOLD));
}

static u64 tick(void *state, u64 now)
{
	struct experimenter *experimenter = state;

	if (!experimenter->crew)
		return give_up(experimenter, 0);
	if (!experimenter->first_time) {
		experimenter->first_time = now;
		experimenter->first_cycles = arch_read_cycles();
		/* So that a recording in which nothing could be measured says so. */
		store_progress(experimenter, (struct attached_progress){ 0 });
		return pause_for(experimenter, STRETCH_TIME);
	}
	if (experimenter->phase == TOGETHER)
		return begin_hold(experimenter);
	if (experimenter->phase == ALONE)
		return end_trial(experimenter, now);
	return experimenter->recorder->is_trapping ? now + MILLISECOND
						   : begin_trial(experimenter, now);
}

static void finish(void *state)
{
	struct experimenter *experimenter = state;

	if (experimenter->phase != PAUSE) {
		crew_release(experimenter->crew);
		g_array_unref(stopwatch_stop(&experimenter->stopwatch));
	}
	if (experimenter->phase == ALONE) {
		experimenter->hold_end = recorder_now();
		store_hold(experimenter, 0);
	}
	if (experimenter->nr_blocked > MOST_BLOCKED * experimenter->nr_measured)
		store_progress(experimenter,
			       (struct attached_progress){ experimenter->stored_time +
								   experimenter->cpu_time,
							   .spins = true });
}

static void destroy(void *state)
{
	g_clear_pointer(&((struct experimenter *)state)->crew, crew_free);
	counters_free(((struct experimenter *)state)->counters);
	g_free(state);
}

const struct observer cost_observer = {
	.create = create,
	.sample = on_sample,
	.spoils = spoils,
	.thread = on_thread,
	.thread_exit = on_thread_exit,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
