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
		const struct timer_sample *sample = &samples[line.uses[i].sample];
		u64 time = sample->time;
		size_t old;

		while (time - samples[line.uses[nr_old].sample].time >= crowd->period)
			nr_old++;
		gaps.nr_chances += time - samples[line.uses[i].sample - 1].time <=
				   crowd->period / CLOSE_GAPS_IN_PERIOD;
		gaps.nr_close += is_pair(crowd, line.uses[i - 1], line.uses[i], 0);
		/* The thread's own tick before lies about a period back too, and must not hide it.
		 */
		old = nr_old -
		      (nr_old && samples[line.uses[nr_old - 1].sample].thread == sample->thread);
		gaps.nr_period_apart +=
			old && is_pair(crowd, line.uses[old - 1], line.uses[i], crowd->period);
	}
	return gaps;
}
