/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/neighbours.h"

#include "util/base/parallel.h"

struct crowd *crowd_new(const struct timer_samples *samples, u64 period, unsigned int nr_workers)
{
	struct crowd *crowd = g_new(struct crowd, 1);

	*crowd = (struct crowd){ samples, period, nr_workers,
				 g_new0(tally *, (size_t)nr_workers * NR_WINDOWS) };
	return crowd;
}

void crowd_free(struct crowd *crowd)
{
	for (unsigned int i = 0; i < crowd->nr_workers * NR_WINDOWS; i++)
		free(crowd->tallies[i]);
	g_free(crowd->tallies);
	g_free(crowd);
}

tally *crowd_tallies(const struct crowd *crowd, unsigned int worker, unsigned int number)
{
	tally **tallies = &crowd->tallies[worker * NR_WINDOWS + number];

	if (!*tallies)
		*tallies = workers_new(tally, 1 + MAX_CPUS + (size_t)crowd->samples->threads.count);
	return *tallies;
}
