/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the threads' time went, and how much of it a finding costs. Seconds are summed over the
 * threads. "The threads' time" is that in which they had work to do, so idle threads add nothing.
 */
#pragma once

#include "util/advice/findings.h"

enum time_use {
	TIME_WORK,
	TIME_ON_LINES, /* contended ones */
	TIME_IN_KERNEL,
	TIME_ON_LOCKS, /* asleep */
	TIME_RUNNABLE,
	NR_TIME_USES
};

struct time_spent {
	double seconds[NR_TIME_USES]; /* NAN where the recording cannot tell */
	double total;
};

/* Seconds. Threads that had less to do were idle, and the shares of that time mean nothing. */
#define LEAST_TIME_SPENT 0.01

/* Only for findings with a thread_time. */
struct time_spent time_spent_of(const struct findings *findings);

/* "Work", "Asleep on locks". */
const char *time_use_title(enum time_use use);

/* CPU time on the lines of @finding; 0 if that is unknown. */
double finding_line_seconds(const struct findings *findings, const struct finding *finding);

/* That, and for a lock the time in the kernel. */
double finding_cpu_seconds(const struct findings *findings, const struct finding *finding);

/* Those who use the CPUs make others wait for one: its part of that time. */
double finding_queue_seconds(const struct findings *findings, const struct finding *finding);

/* Both, and the time asleep, which is all that it costs, as a share of the threads' time. */
double finding_cost_share(const struct findings *findings, const struct finding *finding);

/* The CPU time in the kernel that no lock accounts for, as a share of all CPU time. */
double unexplained_kernel_share(const struct findings *findings);

/* Time in which threads may have fought unseen. */
struct unexplained {
	double share;	   /* of their time on a CPU, asleep on locks, and in other waits */
	const char *where; /* most of it: "in the kernel" */
};

struct unexplained unexplained_of(const struct findings *findings);

/* A sentence on that time, if it is too much for an all-clear; else NULL. Free it. */
char *describe_unexplained(const struct findings *findings);
