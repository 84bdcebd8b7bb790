/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A false sharing of known shape. Each of two threads adds to a word on a line of its own, and
 * reads another word on the other's line. They are our own threads, and have ended on return.
 */
#pragma once

#include "util/perfdata/attachments.h"

struct probe_tick {
	u64 time, ip;
};

/* For each thread: enough if the two run together for a third of the time. */
#define PROBE_TICKS 160

/*
 * Runs it on two of @cpus (s32), and counts where the ticks of a timer with this @period land. With
 * one CPU there is one thread. False if it could not be sampled.
 */
bool probe_measure(const GArray *cpus, u64 period, struct attached_calibration *calibration);

/* Only runs it, for @duration nanoseconds, for someone else to record. */
bool probe_contend(const GArray *cpus, u64 duration, GError **error);

/* The counts for the @ticks (struct probe_tick, in time order) of the two threads in @loop. */
struct attached_calibration probe_count(const struct stall_loop *loop, GArray *const ticks[2],
					u64 period);

/* The CPUs (s32) that this thread may run on. */
GArray *probe_allowed_cpus(void);
