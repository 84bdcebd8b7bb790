/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder's first event: the timer, which also reports new threads and maps.
 *
 * With the privilege for it, there is one on each CPU. That costs a thread nothing to start or to
 * switch to, and samples the shortest ones too; the recorder drops what is not its target's.
 * Otherwise each thread has one for each CPU, which its children inherit.
 */
#pragma once

#include "util/base/notes.h"
#include "util/record/recorder/events.h"

struct timer {
	struct perf_event_attr attr;
	bool sees_others; /* it is on the CPUs, though only some processes are recorded */

	/* Private. */
	GArray *fds;	/* int: for each target, one for each CPU */
	guint nr_ended; /* of those */
	struct scouts *scouts;
};

/* Whether it goes on the CPUs, and so needs no list of threads. */
bool timer_goes_on_cpus(const struct recorder_options *options);

/* Chooses the CPUs and maps their rings. @threads are those of -p and -t, or NULL. */
struct events *timer_prepare(const struct recorder_options *options, const GArray *threads,
			     GError **error);

/* Opens it on @threads, or else on @command_pid, or on the CPUs. */
struct timer *timer_open(struct events *events, const struct recorder_options *options,
			 const GArray *threads, s32 command_pid, bool with_kernel_registers,
			 struct notes *notes, GError **error);
void timer_free(struct timer *timer);

/* In nanoseconds. */
u64 timer_period(const struct timer *timer);
/* A command's own timer needs no start: it waits for the exec. */
void timer_start(struct timer *timer);
void timer_stop(struct timer *timer);

/* Whether @sample is the timer's, and not a trap. */
static inline bool is_timer_sample(const struct sample *sample)
{
	return sample->event->attr.type == PERF_TYPE_SOFTWARE;
}

/* Takes each tick of the target. False if it only served to find the target, and is no sample. */
bool timer_take_tick(struct timer *timer, const struct sample *sample);

/* The target has mapped something. That shows where a program runs from its very start. */
void timer_take_map(struct timer *timer, struct record_origin origin);

/* Call it after each drain. */
void timer_follow_target(struct timer *timer, u64 now);

/* Whether the threads that it was opened on, and all that they started, have exited. */
bool timer_has_ended(struct timer *timer);

/* The records that found a ring full; 0 before Linux 6.0. */
u64 timer_count_lost(const struct timer *timer);

/* Makes @attr sample what the timer does: the registers, and the call chain if asked for. */
void timer_describe_samples(const struct recorder_options *options, struct perf_event_attr *attr);
