/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/turns.h"

/* Without branches, as none of this can be predicted. @earlier is at least @delay before @later. */
static ALWAYS_INLINE bool is_pair(const struct crowd *crowd, struct line_use earlier,
				  struct line_use later, u64 delay)
{
	const struct timer_sample *a = &crowd->ticks.all[earlier.sample];
	const struct timer_sample *b = &crowd->ticks.all[later.sample];

	return (b->time - a->time - delay <= crowd->period / CLOSE_GAPS_IN_PERIOD) &
	       (a->thread != b->thread) & (a->cpu != b->cpu) & (earlier.writes | later.writes);
}

struct gaps gaps_count(const struct crowd *crowd, struct group line, size_t first, size_t end)
{
	const struct timer_sample *samples = crowd->ticks.all;
	struct gaps gaps = { 0 };
	size_t nr_old = 0; /* the uses that are a period or more before the one at hand */

	for (size_t i = MAX(first, 1); i < end; i++) {
		u64 time = samples[line.uses[i].sample].time;

		while (time - samples[line.uses[nr_old].sample].time >= crowd->period)
			nr_old++;
		gaps.nr_chances += time - samples[line.uses[i].sample - 1].time <=
				   crowd->period / CLOSE_GAPS_IN_PERIOD;
		gaps.nr_close += is_pair(crowd, line.uses[i - 1], line.uses[i], 0);
		gaps.nr_period_apart += nr_old && is_pair(crowd, line.uses[nr_old - 1],
							  line.uses[i], crowd->period);
	}
	return gaps;
}
