/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Memory accesses inferred from timer samples with registers: Documentation/timer-samples.md.
 *
 * A sample gives at most one blamed instruction (weight 1), and the accesses around it whose
 * addresses the registers still tell (weight 0). Either kind has COUNT_CONFLICTS if it met another
 * thread on its line, and such meetings were too frequent for chance; but a sample counts as a
 * conflict only once a line. The other accesses to a line still tell who reads and writes what.
 */
#pragma once

#include "util/samples/access.h"

struct timer_summary {
	u64 nr_samples;	  /* timer samples in user code */
	u64 nr_addressed; /* those that gave an address */
	u64 nr_undecoded; /* those in code whose binary is missing */
	u64 nr_parallel;  /* those taken while another thread ran on another CPU */
	u64 period;	  /* nanoseconds between two samples of a running thread */
	u32 nr_threads;	  /* that were sampled */

	/* Whether finding no conflict means that there was no contention to speak of. */
	bool conclusive;
	char *doubt; /* if not: one line with the cause and what to do; else NULL */
};

struct timer_accesses {
	struct access *accesses; /* in time order; those of one sample stand together */
	size_t nr_accesses;
	struct timer_summary summary;
};

/*
 * Whether @recording has a cpu-clock or task-clock event that samples user registers, and no
 * hardware memory event, which would be the better evidence.
 */
bool timer_samples_present(const struct recording *recording);

struct stacks;

/*
 * Scans @session, which has such samples, and so builds its machine. Call chains go to @stacks
 * unless that is NULL. It fails on another architecture, and if the samples lack registers, threads
 * or times. Missing binaries go to the session's notes; showing summary.doubt is up to the caller.
 */
struct timer_accesses *timer_accesses_infer(struct session *session, struct stacks *stacks,
					    GError **error);
void timer_accesses_free(struct timer_accesses *timer);
DEFINE_AUTO(struct timer_accesses, timer_accesses_free)
