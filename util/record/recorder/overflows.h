/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What full rings lost. The kernel counts records of every kind, and a program that maps memory all
 * the time can lose a hundred for each sample. Readers take the count for samples, so the file gets
 * no more than the timer could have taken in that gap.
 */
#pragma once

#include "util/base/notes.h"
#include "util/record/recorder/timer.h"

struct overflows {
	u64 nr_records; /* that were lost */
	bool was_throttled;

	/* Private. */
	const struct timer *timer;
	u64 start;
	struct ring_times *rings; /* by CPU */
};

/* Call it before @timer starts. */
void overflows_init(struct overflows *overflows, const struct timer *timer);
void overflows_clear(struct overflows *overflows);

/* A record of any process has come through the ring of @cpu. */
void overflows_see(struct overflows *overflows, u32 cpu, u64 time);
/* The same for a @record that is no sample. It may lower the count in its memory. */
void overflows_take_record(struct overflows *overflows, const struct record *record,
			   struct record_origin origin);

/*
 * The kernel reports a loss with the next record that fits, and at the end there may be none.
 * Returns how many samples may have been lost that way on the @cpus (s32), and notes all losses.
 */
u64 overflows_finish(struct overflows *overflows, const GArray *cpus, struct notes *notes);
