/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes timer samples as workers decode them, and puts them in time order. */
#pragma once

#include "util/evidence/timer/samples.h"

/* For about @count samples, of which all or most lie in the given time. */
struct sorter *sorter_new(unsigned int nr_workers, size_t count, u64 first_time, u64 last_time,
			  bool has_stacks);
void sorter_free(struct sorter *sorter);

/* The ticks to which @worker adds its next sample, of @time. They have room for any. */
struct ticks *sorter_room(struct sorter *sorter, unsigned int worker, u64 time);

/*
 * After the last sample: sets their numbers in @samples. False if they are more than
 * MAX_TIMER_ACCESSES, or their accesses are.
 */
bool sorter_finish(struct sorter *sorter, struct timer_samples *samples);

/* The samples are then read in slices of time, which workers may do side by side. */
size_t sorter_nr_slices(const struct sorter *sorter);

/* Sets @ticks to those of @slice, in any order. */
void sorter_peek(const struct sorter *sorter, size_t slice, struct ticks *ticks);

/* The same in time order, whichever workers added them, and for the last time. */
void sorter_take(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks);
