/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes timer samples as workers decode them, and puts them in time order. */
#pragma once

#include "util/evidence/timer/samples.h"

struct unsorted_sample {
	struct timer_sample sample;
	struct timer_access accesses[];
};

/* For about @count samples, of which all or most lie in the given time. */
struct sorter *sorter_new(unsigned int nr_workers, size_t count, u64 first_time, u64 last_time,
			  bool has_stacks);
void sorter_free(struct sorter *sorter);

/* Room for the next sample of @worker, with as many accesses as one can have. */
struct unsorted_sample *sorter_room(struct sorter *sorter, unsigned int worker);

/* Keeps what is in that room. Samples of one time stay in the order of their @block in the file. */
void sorter_add(struct sorter *sorter, unsigned int worker, u32 block, const struct stack *stack);

/*
 * After the last sample: sets their numbers in @samples. False if they are more than
 * MAX_TIMER_ACCESSES, or their accesses are.
 */
bool sorter_finish(struct sorter *sorter, struct timer_samples *samples);

/* The samples are then read in slices of time, which workers may do side by side. */
size_t sorter_nr_slices(const struct sorter *sorter);

/* Sets @ticks to those of @slice, in file order. */
void sorter_peek(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks);

/* The same in time order, and for the last time. */
void sorter_take(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks);
