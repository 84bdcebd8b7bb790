/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run of timer samples, and the steps from them to conflicts and to how much they could show. */
#pragma once

#include "util/evidence/timer/samples.h"

struct timer_run {
	struct session *session;
	const struct event *event;
	struct timer_samples *samples;
	u64 period;	       /* nanoseconds between two samples of a running thread */
	u64 nr_parallel;       /* samples taken while another thread ran on another CPU */
	double others_running; /* how many did then, on average */
	struct coverage coverage;
};

/* Marks the accesses that were conflicts, and counts how many threads ran side by side. */
void timer_infer_conflicts(struct timer_run *timer);

/* Judges how much the samples could have shown. */
void timer_assess(const struct timer_run *run, struct coverage *coverage);

/* Fills coverage->experiment, after timer_assess(). */
void timer_assess_experiment(const struct timer_run *run, struct coverage *coverage);
