/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Watches the lines on which samples stall, in short bursts, with the CPU's debug registers. Four
 * of them cover half a line. Each access then traps, and is recorded as a sample.
 */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/evidence/blind-hardware.h"
#include "util/evidence/transfers.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/suspects.h"
#include "util/record/recorder/timer.h"

/* Long enough for a few dozen traps, of which each takes about TRAP_TIME in a virtual machine. */
#define BURST_TIME (MILLISECOND * 6 / 10)
#define TRAP_TIME 13000
/* Timer samples in a burst are of no use, so bursts take at most a twentieth of the time. */
#define MIN_PAUSE (15 * MILLISECOND)
/* Only we can end a burst, so none starts while the scheduler wakes us later than this. */
#define MAX_LATENESS (4 * MILLISECOND)
/* Traps and arming may take this share of the CPU time, and at first this much more. */
#define BUDGET 0.01
#define ADVANCE (2.0 * MILLISECOND)
#define MAX_SAVINGS (20.0 * MILLISECOND)

/*
 * Each watchpoint is an event for every thread and CPU, which the kernel copies for each new
 * thread.
 */
#define MAX_EVENTS 4096

/* How far above the stack pointer a thread's own frames are taken to lie. */
#define FRAME_REACH (16 << 10)

#define WITHOUT "recording without watchpoints, so light contention may not show: "

struct burst {
	u64 start; /* 0 between bursts */
	struct table_key key;
	u64 address;
	u8 words;
	struct transfers transfers;
};

struct watcher {
	struct recorder *recorder;
	const struct live_event *points[NR_WATCHPOINTS];
	const char *refusal; /* the note, if there are none */
	struct live_sites *sites;
	struct suspects *suspects;

	struct burst burst;
	u64 due;	 /* when the next tick should come */
	double credit;	 /* nanoseconds that may still be spent */
	u64 nr_parallel; /* the recorder's, at the last burst */
};

static void *create(struct recorder *recorder)
{
	struct watcher *watcher;

	if (recorder->request->no_watch)
		return NULL;
	watcher = g_new0(struct watcher, 1);
	watcher->recorder = recorder;
	watcher->sites = live_sites_new();
	watcher->suspects = suspects_new();
	watcher->credit = ADVANCE;
	return watcher;
}

static const char *open_watchpoints(struct watcher *watcher)
{
	const struct recorder *recorder = watcher->recorder;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_RW,
		.bp_addr = SMALLEST_PAGE,
		.bp_len = HW_BREAKPOINT_LEN_8,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	struct utsname system;

	uname(&system);
	if (kernel_is_before(system.release, 5, 13) && !recorder_takes_cpus(recorder->options))
		return WITHOUT
			"before Linux 5.13 they cannot be moved in all threads, unless with -a";
	if (NR_WATCHPOINTS * recorder->timer->fds->len > MAX_EVENTS)
		return WITHOUT
			"so many threads on so many CPUs would take too long to arm; -a takes less";
	timer_describe_samples(recorder->options, &attr);
	for (size_t i = 0; i < NR_WATCHPOINTS; i++) {
		g_autofree char *name = g_strdup_printf("watchpoint%zu:u", i);

		watcher->points[i] = events_add(recorder->events, name, &attr);
		if (!watcher->points[i]) {
			bool are_taken = errno == ENOSPC;

			while (i--)
				events_remove_last(recorder->events);
			return are_taken ? WITHOUT "a debugger or another recorder has taken them"
					 : WITHOUT "the kernel refuses them";
		}
	}
	return NULL;
}

static bool start(void *state, G_GNUC_UNUSED GError **error)
{
	struct watcher *watcher = state;

	watcher->refusal = open_watchpoints(watcher);
	return true;
}

static void add_use(struct watcher *watcher, const struct live_thread *thread, u64 address,
		    const struct site_access *access)
{
	const struct live_map *map = live_maps_find(thread->process->maps, address);
	struct table_key key = { address, thread->process->program };

	if (!map || !(map->prot & PROT_WRITE))
		return;
	if (map->shared)
		key = (struct table_key){ address - map->start + map->offset, ~map->inode };
	key.a /= SUSPECT_LINE_SIZE;
	suspect_add_use(suspects_get(watcher->suspects, key), address, thread->tid, access->blamed,
			access->instruction->locked);
}

static void take_tick(struct watcher *watcher, const struct sample *sample,
		      const struct live_thread *thread)
{
	const struct sample_site *site = live_sites_find(watcher->sites, thread, sample);
	const struct arch *arch = arch_host();
	u64 values[MAX_SITE_VALUES], stack = 0;
	u32 failed;

	if (!site || !site->nr_accesses)
		return;
	failed = live_site_evaluate(site, thread, sample, values);
	sample_user_register(sample, arch->sampled_as[arch->stack_pointer], &stack);
	for (u8 i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];
		u64 address = values[access->address];

		if (!(access->recalls & failed) && address - stack + arch->red_zone > FRAME_REACH &&
		    (access->blamed || access->memory->writes))
			add_use(watcher, thread, address, access);
	}
}

static void take_trap(struct watcher *watcher, const struct sample *sample,
		      const struct live_thread *thread)
{
	const struct sample_site *site = live_sites_find(watcher->sites, thread, sample);
	bool writes = site && site->trapped && site->trapped->memory[0].writes;
	struct burst *burst = &watcher->burst;
	struct suspect *suspect = suspects_get(watcher->suspects, burst->key);

	watcher->credit -= TRAP_TIME;
	if (sample->addr - burst->address >= SUSPECT_LINE_SIZE)
		return;
	suspect_add_use(suspect, sample->addr, sample->tid, false, false);
	if (transfers_add(&burst->transfers, sample->cpu, writes) &&
	    burst->transfers.count == MIN_TRANSFERS)
		suspect_confirm(suspect);
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct watcher *watcher = state;
	bool is_tick = live_event_has(watcher->recorder->timer, sample);

	if (watcher->refusal)
		return;
	if (is_tick)
		watcher->credit =
			MIN(watcher->credit + BUDGET * (double)sample->period, MAX_SAVINGS);
	if (!thread || sample->mode != PERF_RECORD_MISC_USER)
		return;
	if (is_tick)
		take_tick(watcher, sample, thread);
	else if (sample->event->attr.type == PERF_TYPE_BREAKPOINT)
		take_trap(watcher, sample, thread);
}

static void arm(struct watcher *watcher)
{
	struct burst *burst = &watcher->burst;
	u8 words = burst->words;

	burst->start = recorder_now();
	for (size_t i = 0; i < NR_WATCHPOINTS; i++, words &= words - 1) {
		struct perf_event_attr attr = watcher->points[i]->attr;

		attr.bp_addr = burst->address + sizeof(u64) * __builtin_ctz(words);
		attr.disabled = false;
		live_event_ioctl(watcher->points[i], PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
	}
	watcher->credit -= (double)(recorder_now() - burst->start);
}

static void disarm(struct watcher *watcher)
{
	struct burst *burst = &watcher->burst;
	u64 begin = recorder_now(), end;
	NATIVE_BYTES(data);

	for (size_t i = 0; i < NR_WATCHPOINTS; i++)
		live_event_ioctl(watcher->points[i], PERF_EVENT_IOC_DISABLE, NULL);
	end = recorder_now();
	watcher->credit -= (double)(end - begin);
	put_u64(&data, end);
	put_u64(&data, burst->address);
	put_u64(&data, burst->words);
	recorder_attach(watcher->recorder, ATTACHMENT_BURST, -1, -1, burst->start, &data);
	burst->start = 0;
}

/* Returns the time of the next step. */
static u64 take_step(struct watcher *watcher, u64 now)
{
	struct burst next = { 0 };
	const struct suspect *suspect = NULL;

	if (watcher->refusal) {
		recorder_note(watcher->recorder, watcher->refusal);
		return NEVER;
	}
	if (watcher->burst.start) {
		disarm(watcher);
		return recorder_now() + MIN_PAUSE;
	}
	if (watcher->credit > 0 && watcher->recorder->nr_parallel > watcher->nr_parallel &&
	    !watcher->recorder->is_experimenting && now < watcher->due + MAX_LATENESS)
		suspect = suspects_pick(watcher->suspects, &next.key, &next.words);
	watcher->nr_parallel = watcher->recorder->nr_parallel;
	if (!suspect)
		return now + MIN_PAUSE;
	next.address = suspect->address;
	watcher->burst = next;
	arm(watcher);
	return recorder_now() + BURST_TIME;
}

static u64 tick(void *state, u64 now)
{
	struct watcher *watcher = state;

	watcher->due = take_step(watcher, now);
	return watcher->due;
}

static void finish(void *state)
{
	if (((struct watcher *)state)->burst.start)
		disarm(state);
}

static void destroy(void *state)
{
	struct watcher *watcher = state;

	live_sites_free(watcher->sites);
	suspects_free(watcher->suspects);
	g_free(watcher);
}

const struct observer watch_observer = {
	.create = create,
	.start = start,
	.sample = on_sample,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
