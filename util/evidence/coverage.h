/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of a run its samples show, and so whether finding nothing in them means anything. */
#pragma once

#include <math.h>

#include "util/evidence/access.h"

/* Why the lack of a finding would prove nothing. */
enum doubt {
	DOUBT_NONE,
	DOUBT_UNSTATED,	  /* only its text says why */
	DOUBT_NO_SAMPLES, /* none of the kind that could show contention */
	DOUBT_BLIND_HARDWARE,
	DOUBT_BLIND_TIMER,
	DOUBT_NO_ADDRESS,
	DOUBT_UNREADABLE_CODE,
	DOUBT_LOST,
	DOUBT_KERNEL,
	DOUBT_ONE_THREAD,
	DOUBT_NOT_PARALLEL,
	DOUBT_FEW_SAMPLES,
	NR_DOUBTS
};

/* The words of the JSON: "none", "one-thread". The list ends in NULL. */
extern const char *const doubt_words[];

/* Shares of the CPU time in which contention would not have shown. NAN where that is unknown. */
struct unseen {
	double kernel, unreadable_code, no_address, lost;
};

#define UNSEEN_UNKNOWN ((struct unseen){ NAN, NAN, NAN, NAN })

#define MAX_NEAREST 3

/* A line that several threads used and one wrote, but that was not found contended. */
struct near_miss {
	struct access access; /* one of its samples */
	u64 nr_samples;
};

/* What `record --cost` found by letting one thread run alone now and then. */
struct experiment {
	bool was_run;
	const char *failure; /* why it gives no number; or NULL */

	u64 nr_together; /* samples in user code that the times alone are compared with */
	u64 nr_storing;	 /* of all samples outside those times, the ones at a store */
	/*
	 * How many times as fast the threads ran alone. NAN if nothing showed their progress.
	 */
	double speedup, low, high;
	bool counts_kernel; /* the time that this is about includes the kernel's */
};

#define HOW_TO_TIME_A_FIX "'perf-c2c fix' times the fix itself"

struct coverage {
	u64 nr_samples; /* memory samples, or timer samples in user code */
	/*
	 * What a sample that could be contended stands for, on average: nanoseconds of CPU time
	 * where the evidence samples time, else loads or operations. 0 if unknown.
	 */
	double period;
	bool is_trace; /* they were decoded from a hardware trace, not read from sample records */

	double cpu_time;   /* seconds of all recorded tasks, outside the holds of --cost; or NAN */
	double time_alone; /* seconds of the threads that ran in those holds */
	/* The share of the first which a timed access, or else a cycle of latency, stands for. */
	double time_unit; /* NAN if unknown */
	struct unseen unseen;
	double in_kernel;	  /* the share of the CPU time, seen or not; or NAN */
	const char *kernel_limit; /* interned: the recorder's word on why it is unseen; or NULL */
	double detection_limit; /* the least share of the CPU time at which a line shows; or NAN */

	/* Only where accesses are inferred. */
	u64 nr_alone;	  /* samples of a thread that ran alone: time_unit leaves them out */
	u64 nr_addressed; /* samples that gave an address */
	u64 nr_undecoded; /* those in code that could not be read */
	u64 nr_parallel;  /* those taken while another thread ran on another CPU */
	u32 nr_threads;
	struct near_miss nearest[MAX_NEAREST]; /* the busiest first */
	unsigned int nr_nearest;
	struct experiment experiment;

	enum doubt doubt;
	u64 all_doubts;	  /* BIT(doubt) of that one, and of each lesser one that was raised */
	char *doubt_text; /* one line with the cause and what to do; NULL without a doubt */
};

/* Knows nothing yet. */
void coverage_init(struct coverage *coverage);
void coverage_clear(struct coverage *coverage);

/* Sets the doubt, unless there is one already: raise the weightiest first. */
void coverage_doubt(struct coverage *coverage, enum doubt doubt, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Sets unseen.lost to @share, and raises the doubt if that is much. */
void coverage_count_lost(struct coverage *coverage, double share);
