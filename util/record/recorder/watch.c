/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Watches the lines on which samples stall, in short bursts, with the CPU's debug registers. Four
 * of them cover half a line. Each access then traps, and is recorded as a sample. A burst takes in
 * only a few threads, so it costs the same in a program of any size.
 */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/evidence/transfers.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/suspects.h"

/* Long enough for a few dozen traps, of which each takes up to TRAP_TIME in a virtual machine. */
#define BURST_TIME (MILLISECOND * 6 / 10)
#define TRAP_TIME 13000
/* Timer samples in a burst are of no use, so bursts take at most a twentieth of the time. */
#define MIN_PAUSE (15 * MILLISECOND)
/*
 * Traps and arming may take this share of the program's CPU time. They start with an advance, so
 * that a brief run gets some bursts, and can save up only so much.
 */
#define BUDGET 0.01
#define ADVANCE (2.0 * MILLISECOND)
#define MAX_SAVINGS (20.0 * MILLISECOND)

/* The threads that samples show on the line, and some others: a rare writer has no sample there. */
#define MAX_WATCHED (MAX_LINE_USERS + 2)
/* The others are the latest to have started or been sampled, if that was within this time. */
#define MAX_RECENT 16
#define RECENT_TIME (500 * MILLISECOND)

/* How far above the stack pointer a thread's own frames are taken to lie. */
#define FRAME_REACH (16 << 10)

#define WITHOUT "recording without watchpoints, so light contention may not show: "

struct watched_thread {
	struct line_user user;
	struct watchpoints points;
	u32 nr_traps, nr_certain; /* after so many, a watchpoint may have been disarmed */
	bool loops; /* its last trap was in a loop of exclusives, which then starts again */
};

struct burst {
	struct table_key key;
	u8 words;
	struct watched_thread threads[MAX_WATCHED];
	unsigned int nr_threads; /* 0 between bursts */

	u64 start, all_armed;
	u64 last_trap;
	u64 first_spent; /* when a thread's watchpoints may have run out; or NEVER */
	bool is_partial; /* a thread that was not watched may have used the line */
	struct transfers transfers;
};

struct recent_thread {
	s32 tid;
	u64 time;
};

struct watcher {
	struct recorder *recorder;
	struct perf_event_attr attr;
	u64 event_id; /* in the file; 0 if the kernel has no watchpoints */
	struct suspects *suspects;
	struct recent_thread recent[MAX_RECENT]; /* the latest first */

	struct burst burst;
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
	watcher->suspects = suspects_new();
	watcher->credit = ADVANCE;
	return watcher;
}

/* A watchpoint on ourselves shows whether the kernel has any. All traps are stored under its id. */
static bool start(void *state, G_GNUC_UNUSED GError **error)
{
	struct watcher *watcher = state;
	NATIVE_BYTES(ids);
	int fd;

	watcher->attr = (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_RW,
		.bp_addr = SMALLEST_PAGE,
		.bp_len = HW_BREAKPOINT_LEN_8,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	timer_describe_samples(watcher->recorder->options, &watcher->attr);
	fd = event_open(&watcher->attr, 0, -1, -1);
	if (fd < 0)
		return true;
	ioctl(fd, PERF_EVENT_IOC_ID, &watcher->event_id);
	close(fd);
	put_u64(&ids, watcher->event_id);
	events_declare(watcher->recorder->events, "watchpoint:u", &watcher->attr, &ids);
	return true;
}

/* A key that is equal wherever the line is the same memory. False if it cannot be written. */
static bool find_line(const struct live_thread *thread, u64 address, struct table_key *key)
{
	const struct map *map = space_map_at(thread->process->space, address);

	if (!map || !(map->protection & PROT_WRITE))
		return false;
	*key = memory_key(map, (s32)thread->process->program, address);
	key->a /= SUSPECT_LINE_SIZE;
	return true;
}

static void take_tick(struct watcher *watcher, const struct sample *sample,
		      const struct live_thread *thread)
{
	const struct sample_site *site = live_sites_find(watcher->recorder->sites, thread, sample);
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
		struct table_key key;

		if (!(access->recalls & failed) && address - stack + arch->red_zone > FRAME_REACH &&
		    (access->blamed || access->memory->writes) && find_line(thread, address, &key))
			suspect_add_use(suspects_get(watcher->suspects, key), address, thread->tid,
					access->blamed, access->instruction->locked);
	}
}

static struct watched_thread *find_watched(struct burst *burst, s32 tid)
{
	for (unsigned int i = 0; i < burst->nr_threads; i++) {
		if (burst->threads[i].user.tid == tid)
			return &burst->threads[i];
	}
	return NULL;
}

static void take_trap(struct watcher *watcher, const struct sample *sample,
		      const struct live_thread *thread)
{
	const struct sample_site *site =
		thread ? live_sites_find(watcher->recorder->sites, thread, sample) : NULL;
	bool writes = site && site->trapped && site->trapped->memory[0].writes;
	struct burst *burst = &watcher->burst;
	struct watched_thread *watched = find_watched(burst, sample->tid);
	struct suspect *suspect = suspects_get(watcher->suspects, burst->key);

	watcher->credit -= TRAP_TIME;
	burst->last_trap = sample->time;
	if (watched && ++watched->nr_traps == watched->nr_certain)
		burst->first_spent = MIN(burst->first_spent, sample->time);
	suspect_add_use(suspect, sample->addr, sample->tid, false, false);
	if (watched && site && site->here->is_exclusive && watched->loops)
		return;
	if (watched)
		watched->loops = site && site->here->is_exclusive;
	if (transfers_add(&burst->transfers, sample->cpu, writes) &&
	    burst->transfers.count == MIN_TRANSFERS)
		suspect_confirm(suspect);
}

static void remember(struct watcher *watcher, s32 tid, u64 time)
{
	size_t at = 0;

	while (at < MAX_RECENT - 1 && watcher->recent[at].tid != tid)
		at++;
	memmove(watcher->recent + 1, watcher->recent, at * sizeof(*watcher->recent));
	watcher->recent[0] = (struct recent_thread){ tid, time };
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct watcher *watcher = state;

	if (!watcher->event_id)
		return;
	if (!is_timer_sample(sample)) {
		take_trap(watcher, sample, thread);
		return;
	}
	watcher->credit = MIN(watcher->credit + BUDGET * (double)sample->period, MAX_SAVINGS);
	if (!thread)
		return;
	remember(watcher, thread->tid, sample->time);
	/* Where threads are held back, their samples do not show where they stall. */
	if (sample->mode == PERF_RECORD_MISC_USER && !watcher->recorder->is_trapping)
		take_tick(watcher, sample, thread);
}

/* Short-lived threads are gone before their first sample gets here. */
static void on_thread(void *state, struct live_thread *thread)
{
	struct watcher *watcher = state;

	if (!thread->existed)
		remember(watcher, thread->tid, recorder_now());
	watcher->burst.is_partial = true;
}

static void note_refusal(struct watcher *watcher, int cause)
{
	if (cause == ENOSPC)
		recorder_note(watcher->recorder,
			      WITHOUT "a debugger or another recorder has taken them");
	else if (cause == ENOMEM)
		recorder_note(watcher->recorder,
			      WITHOUT "their buffers cannot be locked; raise 'ulimit -l'");
	else if (cause != ESRCH)
		recorder_note(watcher->recorder, WITHOUT "the kernel refuses them");
}

/* Returns the errno of a refusal, or 0. */
static int add_thread(struct watcher *watcher, struct line_user user)
{
	const struct live_thread *thread = tasks_find_thread(watcher->recorder->tasks, user.tid);
	struct burst *burst = &watcher->burst;
	struct watched_thread *watched;
	struct table_key key;

	if (!thread || burst->nr_threads == MAX_WATCHED || find_watched(burst, user.tid) ||
	    !find_line(thread, user.address, &key) || !table_keys_equal(key, burst->key))
		return 0;
	watched = &burst->threads[burst->nr_threads];
	if (!watchpoints_open(&watched->points, watcher->attr, user.tid, user.address,
			      burst->words)) {
		burst->is_partial = true;
		return errno;
	}
	watched->user = user;
	burst->words &= watched->points.words;
	burst->nr_threads++;
	return 0;
}

static void begin_burst(struct watcher *watcher, u64 now)
{
	struct burst *burst = &watcher->burst;
	const struct suspect *suspect;
	int refusal = 0;

	*burst = (struct burst){ .first_spent = NEVER };
	suspect = suspects_pick(watcher->suspects, &burst->key, &burst->words);
	if (!suspect)
		return;
	burst->is_partial = suspect->has_more_users;
	for (size_t i = 0; i < MAX_LINE_USERS; i++)
		refusal = add_thread(watcher, suspect->users[i]) ?: refusal;
	for (size_t i = 0; i < MAX_RECENT && watcher->recent[i].time + RECENT_TIME > now; i++)
		add_thread(watcher,
			   (struct line_user){ watcher->recent[i].tid, suspect->users[0].address });
	if (refusal && !burst->nr_threads)
		note_refusal(watcher, refusal);
	burst->start = recorder_now();
	for (unsigned int i = 0; i < burst->nr_threads; i++)
		watchpoints_arm(&burst->threads[i].points);
	burst->all_armed = recorder_now();
	watcher->recorder->is_trapping = burst->nr_threads;
}

/*
 * If we were woken late, the kernel has ended the burst wherever there were many traps. The timer's
 * samples after the last trap are then as good as any.
 */
static void store_burst(struct watcher *watcher, u64 disarmed)
{
	const struct burst *burst = &watcher->burst;
	u64 end = MAX(MIN(disarmed, burst->all_armed + 2 * BURST_TIME), burst->last_trap + 1);
	NATIVE_BYTES(data);

	put_burst(&data,
		  &(struct attached_burst){ .end = end,
					    .line = burst->threads[0].user.address,
					    .words = burst->words,
					    .length = MIN(end, burst->first_spent) - burst->start,
					    .is_partial = burst->is_partial ||
							  burst->first_spent < burst->all_armed });
	recorder_attach(watcher->recorder, ATTACHMENT_BURST, -1, -1, burst->start, &data);
}

static void end_burst(struct watcher *watcher)
{
	struct burst *burst = &watcher->burst;
	NATIVE_BYTES(traps);
	u64 disarmed;

	for (unsigned int i = 0; i < burst->nr_threads; i++)
		watchpoints_disarm(&burst->threads[i].points);
	disarmed = recorder_now();
	for (unsigned int i = 0; i < burst->nr_threads; i++)
		burst->threads[i].nr_certain =
			watchpoints_close(&burst->threads[i].points, watcher->event_id, &traps);
	recorder_take_records(watcher->recorder, &traps);
	store_burst(watcher, disarmed);
	burst->nr_threads = 0;
	watcher->recorder->is_trapping = false;
}

static u64 tick(void *state, u64 now)
{
	struct watcher *watcher = state;
	struct recorder *recorder = watcher->recorder;
	u64 used = own_cpu_time();

	if (!watcher->event_id) {
		note_refusal(watcher, EINVAL);
		return NEVER;
	}
	if (watcher->burst.nr_threads)
		end_burst(watcher);
	else if (watcher->credit > 0 && recorder->nr_parallel > watcher->nr_parallel &&
		 !recorder->is_trapping)
		begin_burst(watcher, now);
	watcher->nr_parallel = recorder->nr_parallel;
	watcher->credit -= (double)(own_cpu_time() - used);
	return recorder_now() + (watcher->burst.nr_threads ? BURST_TIME : MIN_PAUSE);
}

static void finish(void *state)
{
	if (((struct watcher *)state)->burst.nr_threads)
		end_burst(state);
}

static void destroy(void *state)
{
	struct watcher *watcher = state;

	suspects_free(watcher->suspects);
	g_free(watcher);
}

const struct observer watch_observer = {
	.create = create,
	.start = start,
	.sample = on_sample,
	.thread = on_thread,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
