/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run of timer samples, and the steps from them to conflicts and to how much they could show. */
#pragma once

#include "util/evidence/timer/survey.h"

struct timer_run {
	struct session *session;
	const struct event *event;
	struct timer_samples *samples;
	u64 period;	       /* nanoseconds between two samples of a running thread */
	u64 nr_parallel;       /* samples taken while another thread ran on another CPU */
	double others_running; /* how many did then, on average */
	u64 nr_unsettled;      /* samples that coincide, and may be contention or turns */
	struct tick_survey survey;
	struct coverage coverage;
};

/* Marks the accesses that were conflicts, and counts how many threads ran side by side. */
void timer_infer_conflicts(struct timer_run *timer);

/*
 * Its first step once the lines are found: it judges them by coincidences alone, and fills the
 * survey. The conflicts on the busy ones are left for timer_mark_coinciding(), a ticks_visitor.
 */
void timer_find_conflicts(struct timer_run *timer);
void timer_mark_coinciding(void *samples, struct ticks *ticks);

/* Judges how much the samples could have shown. */
void timer_assess(const struct timer_run *run, struct coverage *coverage);

/* Fills coverage->experiment, after timer_assess(). */
void timer_assess_experiment(const struct timer_run *run, struct coverage *coverage);

/*
 * Makes conflicts of the samples that waited for a line which was seen to pass between CPUs, and
 * takes them back where threads were seen to take turns. It also takes back those of lines that
 * were quiet in too few bursts to tell, and returns how many they were.
 */
u64 watched_lines_judge(struct timer_samples *samples, u64 nr_parallel);

/* With how many stalled samples a contended line would have been watched, and found. */
u64 watched_lines_limit(const struct timer_samples *samples);
