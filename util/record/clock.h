/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's clocks, in nanoseconds. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "util/base/regular-file.h"

#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX

static inline u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)nanoseconds_of(now);
}

/* On the samples' clock. */
static inline u64 recorder_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* What this thread has used. Observers keep to their budgets by it. */
static inline u64 own_cpu_time(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline u64 timeval_to_time(struct timeval time)
{
	return (u64)time.tv_sec * SECOND + (u64)time.tv_usec * 1000;
}
