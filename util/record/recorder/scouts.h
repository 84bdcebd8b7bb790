/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * On a large machine, a timer on every CPU would wake the idle ones and slow other programs. So
 * each CPU has a slow timer, its scout, and the real one runs only where the target was seen
 * lately.
 */
#pragma once

#include "util/record/recorder/events.h"

/* In nanoseconds: about 25 times a second, but out of step with work that comes that often. */
#define SCOUT_PERIOD 41003017

/* Whether scouts save anything on @nr_cpus, beside timers with this @period. */
bool scouts_pay(guint nr_cpus, u64 period);

/* Opens a scout like @attr on each CPU, and appends their ids to @ids. NULL with errno. */
struct scouts *scouts_new(struct events *events, struct perf_event_attr attr, struct bytes *ids);
void scouts_free(struct scouts *scouts);

void scouts_start(struct scouts *scouts);

/* Takes a sample of the target, by a scout or a timer. */
void scouts_see_target(struct scouts *scouts, const struct sample *sample);

/* The target was on @cpu at @time, and is likely to stay for a while. */
void scouts_expect_target(struct scouts *scouts, u32 cpu, u64 time);

enum scouted {
	NO_NEWS,
	TARGET_CAME,
	TARGET_LEFT
};

/* What has changed, since the last report, on the CPU with this @index among the events'. */
enum scouted scouts_report(struct scouts *scouts, guint index, u64 now);
