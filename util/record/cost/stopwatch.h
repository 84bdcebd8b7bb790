/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fast timer on one thread, for a few milliseconds. Its samples are never stored. */
#pragma once

#include "util/record/cost/pace.h"
#include "util/record/ring.h"

/* Opens and starts it on @tid. The kernel stops it after @most_laps. False with errno. */
bool stopwatch_start(struct ring *stopwatch, s32 tid, u32 most_laps);

/* The thread's CPU time since the start. */
u64 stopwatch_read(const struct ring *stopwatch);

/* Closes it, and returns its laps (struct lap), but for whether they wait. */
GArray *stopwatch_stop(struct ring *stopwatch);
