/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells short turns on a line from contention, by the gaps between two threads' samples there.
 *
 * Where one thread's tick comes just after another's, it also comes just over a period after that
 * thread's tick before. If both use the line at once, it is as likely to be in the one pair of
 * samples as in the other. If they take turns, a turn must pass between the two samples, which is
 * rare within the short gap. Comparing the two needs no assumption on how the timers are phased.
 */
#pragma once

#include "util/evidence/timer/coincidences.h"

struct gaps {
	/* Pairs of uses of one line, by different threads and CPUs, of which one writes. */
	u32 nr_close, nr_period_apart;
	u32 nr_chances; /* uses that closely follow any tick, and so could be in a close pair */
};

static inline void add_gaps(struct gaps *sum, struct gaps more)
{
	sum->nr_close += more.nr_close;
	sum->nr_period_apart += more.nr_period_apart;
	sum->nr_chances += more.nr_chances;
}

/* Counts the pairs whose later use is from @first up to @end of @line. */
struct gaps gaps_count(const struct crowd *crowd, struct group line, size_t first, size_t end);

static inline bool gaps_show_turns(struct gaps gaps)
{
	return MIN(gaps.nr_period_apart, gaps.nr_chances) >=
	       (u64)APART_FOR_EACH_CLOSE * gaps.nr_close + MIN_PAIRS_APART;
}
