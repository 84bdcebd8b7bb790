/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts what timer samples show and what they hide, for the coverage. */
#pragma once

#include "util/evidence/timer/samples.h"

struct tick_survey {
	u64 nr_alone, nr_addressed, nr_undecoded; /* as in struct coverage */
	u64 nr_lacking;				  /* an address */
	u64 nr_filling; /* parallel samples in code that fills memory which is not shared */
	u32 nr_threads;
	double worst_thread; /* the largest unseen share of a busy thread */
	double missed_ticks;

	/* Private. */
	const struct timer_samples *samples;
	u64 period;
	struct thread_count *threads;
};

struct tick_survey tick_survey_start(const struct timer_samples *samples, u64 period);

/* The @ticks from @first up to @end are the next in time, and know who shares and runs. */
void tick_survey_add(struct tick_survey *survey, const struct ticks *ticks, size_t first,
		     size_t end);
void tick_survey_finish(struct tick_survey *survey);
