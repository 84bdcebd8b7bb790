/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/scouts.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* So few timers cost less than missing the first milliseconds of a thread that has moved. */
#define FEW_CPUS 8
/* A program that spends 1% of a CPU's time there is sampled many times within this. */
#define PATIENCE (2000 * MILLISECOND)
/* Until its scout has ticked twice more. */
#define SHORT_PATIENCE (SCOUT_PERIOD * 5 / 2)

struct post {
	u64 wanted_until;
	u64 last_sighting; /* by its scout */
	bool is_timed;
};

struct scouts {
	const GArray *cpus;
	GArray *fds;	    /* int */
	struct post *posts; /* by the CPU's number */
	u32 nr_posts;
};

bool scouts_pay(guint nr_cpus, u64 period)
{
	return nr_cpus > FEW_CPUS && period < SCOUT_PERIOD / 2;
}

struct scouts *scouts_new(struct events *events, struct perf_event_attr attr, struct bytes *ids)
{
	struct scouts *scouts = g_new0(struct scouts, 1);

	scouts->cpus = events->cpus;
	scouts->fds = g_array_new(false, false, sizeof(int));
	scouts->nr_posts = g_array_index(events->cpus, s32, events->cpus->len - 1) + 1;
	scouts->posts = g_new0(struct post, scouts->nr_posts);
	attr.freq = false;
	attr.sample_period = SCOUT_PERIOD;
	if (!events_open(events, &attr, -1, scouts->fds, ids))
		g_clear_pointer(&scouts, scouts_free);
	return scouts;
}

void scouts_free(struct scouts *scouts)
{
	for (guint i = 0; i < scouts->fds->len; i++)
		close(g_array_index(scouts->fds, int, i));
	g_array_unref(scouts->fds);
	g_free(scouts->posts);
	g_free(scouts);
}

void scouts_start(struct scouts *scouts)
{
	for (guint i = 0; i < scouts->fds->len; i++)
		ioctl(g_array_index(scouts->fds, int, i), PERF_EVENT_IOC_ENABLE, 0);
}

/*
 * Threads pass through the kernel on many CPUs as they start or wake. So there it takes two of a
 * scout's ticks in a row to show that the CPU is busy with the target.
 */
void scouts_see_target(struct scouts *scouts, const struct sample *sample)
{
	struct post *post = &scouts->posts[MIN(sample->cpu, scouts->nr_posts - 1)];

	if (sample->mode == PERF_RECORD_MISC_USER)
		post->wanted_until = sample->time + PATIENCE;
	if (sample->period != SCOUT_PERIOD)
		return;
	if (sample->time - post->last_sighting < SCOUT_PERIOD * 3 / 2)
		scouts_expect_target(scouts, sample->cpu, sample->time);
	post->last_sighting = sample->time;
}

void scouts_expect_target(struct scouts *scouts, u32 cpu, u64 time)
{
	struct post *post = &scouts->posts[MIN(cpu, scouts->nr_posts - 1)];

	post->wanted_until = MAX(post->wanted_until, time + SHORT_PATIENCE);
}

enum scouted scouts_report(struct scouts *scouts, guint index, u64 now)
{
	struct post *post = &scouts->posts[g_array_index(scouts->cpus, s32, index)];
	bool was_timed = post->is_timed;

	post->is_timed = now < post->wanted_until;
	if (post->is_timed == was_timed)
		return NO_NEWS;
	return post->is_timed ? TARGET_CAME : TARGET_LEFT;
}
