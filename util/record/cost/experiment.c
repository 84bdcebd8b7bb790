/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `record --cost`: now and then holds back all busy threads but one, which then has its cache lines
 * to itself, and stores how much faster that one got on. The holds alternate with the program's own
 * pace, which cancels what the machine does meanwhile.
 *
 * Two threads at a time take turns at being the free one. So each is seen beside the others, alone,
 * and held, and its own counters are those that stop while it is held.
 */
#include <errno.h>
#include <sys/mman.h>

#include "util/record/cost/crew.h"
#include "util/record/cost/pace.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

/* Memory is read this often, and a hold is measured for this long: some 14 samples. */
#define STEP_TIME (12 * MILLISECOND)
/* For threads to reach their brakes, or to get back up to speed. */
#define SETTLING_TIME (MILLISECOND / 2)
/* Even if all threads wait for the held ones, the program loses only an eighth of its time. */
#define FREE_TIME_A_HOLD 7
/* The kernel has ended a hold by then, if we could not. */
#define LONGEST_HOLD (50 * MILLISECOND)
/* After so many holds two other threads are measured, and counters are sought anew. */
#define HOLDS_IN_A_SERIES 8

/* Each time that a held thread gets past its brake, it may take a line from the free one. */
#define TRANSFER_TIME 100
#define MOST_DISTURBED 0.9

enum phase {
	FREE,
	BRAKING,
	HOLDING,
	RECOVERING
};

struct subject {
	s32 tid;
	struct pace *pace;
	unsigned int nr_alone, nr_waiting; /* the holds in which it was free, by their outcome */
	u64 alone_time, nr_traps;	   /* in the first kind; the traps are the others' */
};

struct experimenter {
	struct recorder *recorder;
	struct crew *crew;
	struct pace_host host;
	u64 first_time, first_cycles;

	struct subject pair[2]; /* without a pace between series */
	unsigned int nr_holds;	/* in this series */
	enum phase phase;
	u64 free_until;
	u64 nr_parallel; /* the recorder's, when the program was last let go */

	/* Of the latest hold. */
	s32 free_tid;
	u64 hold_start, all_held, hold_end;
};

#define for_each_subject(subject, experimenter)              \
	for (struct subject *subject = (experimenter)->pair; \
	     (subject) < (experimenter)->pair + 2 && (subject)->pace; (subject)++)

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
	experimenter->crew = crew_new();
	experimenter->host = (struct pace_host){ .read = read_writable, .context = recorder };
	experimenter->first_time = recorder_now();
	experimenter->first_cycles = arch_read_cycles();
	return experimenter;
}

static void measure_sample(struct experimenter *experimenter, struct pace *pace,
			   const struct sample *sample, const struct live_thread *thread)
{
	u64 registers[MAX_REGISTERS] = { 0 }, values[MAX_SITE_VALUES];
	const struct sample_site *site;
	u32 failed;

	if (sample->mode != PERF_RECORD_MISC_USER) {
		pace_add_sample(pace, sample->period, sample->ip, NULL);
		return;
	}
	sample_general_registers(sample, arch_host(), registers);
	pace_add_sample(pace, sample->period, sample->ip, registers);
	site = live_sites_find(experimenter->recorder->sites, thread, sample);
	failed = site ? live_site_evaluate(site, thread, sample, values) : 0;
	for (u8 i = 0; site && i < site->nr_accesses; i++) {
		if (site->accesses[i].memory->writes && !(site->accesses[i].recalls & failed))
			pace_add_place(pace, values[site->accesses[i].address]);
	}
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct experimenter *experimenter = state;

	if (!thread || !is_timer_sample(sample) || !experimenter->crew)
		return;
	if (sample->mode == PERF_RECORD_MISC_USER &&
	    (experimenter->phase == FREE || experimenter->phase == HOLDING))
		crew_add_sample(experimenter->crew, sample->tid, sample->ip);
	for_each_subject(subject, experimenter) {
		if (subject->tid == sample->tid)
			measure_sample(experimenter, subject->pace, sample, thread);
	}
}

static bool spoils(void *state, const struct sample *sample)
{
	const struct experimenter *experimenter = state;

	return sample->tid != experimenter->free_tid && sample->time >= experimenter->hold_start &&
	       sample->time < experimenter->hold_end;
}

static void on_thread_exit(void *state, struct live_thread *thread)
{
	struct experimenter *experimenter = state;

	if (experimenter->crew)
		crew_remove(experimenter->crew, thread->tid);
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

static void end_series(struct experimenter *experimenter)
{
	experimenter->host.cycles_a_second =
		1e9 * (double)(arch_read_cycles() - experimenter->first_cycles) /
		(double)(recorder_now() - experimenter->first_time);
	for_each_subject(subject, experimenter) {
		struct attached_progress result = pace_result(subject->pace);
		double disturbed = (double)(subject->nr_traps * TRANSFER_TIME) /
				   (double)MAX(subject->alone_time, 1);

		result.high = (u64)((double)result.high / (1 - MIN(disturbed, MOST_DISTURBED)));
		result.spins |= !result.speedup && subject->nr_waiting > MAX(subject->nr_alone, 1);
		if (result.time)
			store_result(experimenter, subject->tid, result);
		pace_free(subject->pace);
	}
	memset(experimenter->pair, 0, sizeof(experimenter->pair));
	experimenter->nr_holds = 0;
}

static void start_series(struct experimenter *experimenter)
{
	s32 first, second;

	end_series(experimenter);
	first = crew_choose(experimenter->crew, 0);
	second = crew_choose(experimenter->crew, first);
	for (size_t i = 0; second && i < 2; i++) {
		s32 tid = i ? second : first;

		experimenter->pair[i] =
			(struct subject){ tid, .pace = pace_new(tid, &experimenter->host) };
	}
}

static void end_windows(struct experimenter *experimenter, enum company company, u64 now)
{
	for_each_subject(subject, experimenter)
		pace_end_window(
			subject->pace,
			company == ALONE && subject->tid != experimenter->free_tid ? HELD : company,
			now);
}

/* These return the time of the next tick. */

static u64 let_run(struct experimenter *experimenter, u64 now, u64 until)
{
	end_windows(experimenter, CHANGING, now);
	crew_restart(experimenter->crew, now);
	experimenter->nr_parallel = experimenter->recorder->nr_parallel;
	experimenter->phase = FREE;
	experimenter->free_until = until;
	return now + STEP_TIME;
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
	end_series(experimenter);
	g_clear_pointer(&experimenter->crew, crew_free);
	return NEVER;
}

static u64 begin_hold(struct experimenter *experimenter, u64 now)
{
	const struct subject *pair = experimenter->pair;

	if (experimenter->recorder->nr_parallel == experimenter->nr_parallel ||
	    !crew_is_busy(experimenter->crew, pair[0].tid) ||
	    !crew_is_busy(experimenter->crew, pair[1].tid)) {
		start_series(experimenter);
		return let_run(experimenter, now, now + 2 * STEP_TIME);
	}
	end_windows(experimenter, TOGETHER, now);
	recorder_hold(experimenter->recorder, true);
	experimenter->free_tid = pair[experimenter->nr_holds++ % 2].tid;
	experimenter->hold_start = recorder_now();
	if (!crew_hold(experimenter->crew, experimenter->free_tid, now)) {
		int cause = errno;

		recorder_hold(experimenter->recorder, false);
		return give_up(experimenter, cause);
	}
	experimenter->all_held = recorder_now();
	experimenter->hold_end = experimenter->all_held + LONGEST_HOLD;
	experimenter->phase = BRAKING;
	return experimenter->all_held + SETTLING_TIME;
}

/* Where no thread was really alone, the reader must pass over the samples, as in a burst. */
static void store_hold(struct experimenter *experimenter, bool was_alone)
{
	NATIVE_BYTES(data);

	if (was_alone)
		put_u64(&data, experimenter->hold_end);
	else
		put_burst(&data, &(struct attached_burst){ .end = experimenter->hold_end });
	recorder_attach(experimenter->recorder, was_alone ? ATTACHMENT_ALONE : ATTACHMENT_BURST, -1,
			experimenter->free_tid, experimenter->hold_start, &data);
}

static u64 end_hold(struct experimenter *experimenter, u64 now)
{
	struct subject *free_one = &experimenter->pair[(experimenter->nr_holds - 1) % 2];
	u64 nr_traps = crew_release(experimenter->crew), released = recorder_now();
	bool stopped =
		experimenter->phase == HOLDING && now < experimenter->hold_end &&
		crew_has_stopped(experimenter->crew, free_one->tid, experimenter->all_held, now);
	bool was_alone = stopped && pace_kept_working(free_one->pace, now);

	experimenter->hold_end = MIN(experimenter->hold_end, released);
	recorder_hold(experimenter->recorder, false);
	store_hold(experimenter, was_alone);
	end_windows(experimenter, was_alone ? ALONE : CHANGING, now);
	if (was_alone) {
		free_one->nr_alone++;
		free_one->alone_time += now - experimenter->all_held;
		free_one->nr_traps += nr_traps;
	} else if (stopped) {
		free_one->nr_waiting++;
		crew_shun_brakes(experimenter->crew);
	}
	experimenter->phase = RECOVERING;
	return recorder_now() + SETTLING_TIME;
}

static u64 tick(void *state, u64 now)
{
	struct experimenter *experimenter = state;
	u64 hold_time = experimenter->hold_end - experimenter->hold_start;

	if (!experimenter->crew)
		return give_up(experimenter, 0);
	if (!experimenter->free_until) {
		/* So that a recording in which nothing could be measured says so. */
		store_result(experimenter, -1, (struct attached_progress){ 0 });
		return let_run(experimenter, now, now + STEP_TIME);
	}
	for_each_subject(subject, experimenter)
		pace_read(subject->pace);
	switch (experimenter->phase) {
	case FREE:
		if (now < experimenter->free_until)
			return MIN(now + STEP_TIME, experimenter->free_until);
		return experimenter->recorder->is_trapping ? now + MILLISECOND
							   : begin_hold(experimenter, now);
	case BRAKING:
		end_windows(experimenter, CHANGING, now);
		experimenter->phase = HOLDING;
		return now + STEP_TIME;
	case HOLDING:
		return end_hold(experimenter, now);
	default:
		if (experimenter->nr_holds == HOLDS_IN_A_SERIES)
			start_series(experimenter);
		return let_run(experimenter, now,
			       experimenter->hold_end + FREE_TIME_A_HOLD * hold_time);
	}
}

static void finish(void *state)
{
	struct experimenter *experimenter = state;

	if (experimenter->phase == BRAKING || experimenter->phase == HOLDING) {
		experimenter->phase = BRAKING; /* a hold that is cut short does not count */
		end_hold(experimenter, recorder_now());
	}
	end_series(experimenter);
}

static void destroy(void *state)
{
	g_clear_pointer(&((struct experimenter *)state)->crew, crew_free);
	g_free(state);
}

const struct observer cost_observer = {
	.create = create,
	.sample = on_sample,
	.spoils = spoils,
	.thread_exit = on_thread_exit,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
