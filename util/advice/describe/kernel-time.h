/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What findings say of the time in the kernel. Every share is of all CPU time, from 0 to 1. */
#pragma once

#include "util/advice/findings.h"

#define MAX_KERNEL_CALLS 8
#define MAX_KERNEL_CALLERS 4
#define MAX_KERNEL_FUNCTIONS 8

/* A function of the program or of the kernel. */
struct kernel_time_part {
	const char *function;
	const char *source; /* "file.c:12", or NULL */
	double share;
};

/* A system call, or all faults and interrupts. */
struct kernel_call {
	const char *name;
	double share;
	struct kernel_time_part *callers; /* the largest first, as in every list here */
	size_t nr_callers;
};

struct kernel_time {
	double share;
	/*
	 * Without samples in the kernel, only how often calls return shows. Then their shares are
	 * of those returns, and the next three are NAN.
	 */
	bool is_timed;
	double lock_share, count_share; /* in the code of locks, and in that of reference counts */
	double interrupts_off_share;	/* laid to a function that only turns them back on */
	struct kernel_call *calls;
	size_t nr_calls;
	struct kernel_time_part *functions; /* the kernel's own */
	size_t nr_functions;
	const char *advice; /* if locks and counts take much; or NULL */
	const char *limit;  /* why its contention cannot be seen, and what would help; or NULL */
};

/* From the struct kernel_entry of a recording. NULL if none has a call. */
const struct kernel_time *describe_kernel_time(struct findings *owner, const GArray *entries,
					       const struct coverage *coverage);

/* A paragraph on it; empty if the kernel takes little of the time. Free it. */
char *kernel_time_words(const struct findings *findings);

/*
 * The calls that have most of some @entries, and their callers; empty if there are none. Free it.
 */
char *kernel_calls_words(struct findings *owner, const GArray *entries);
