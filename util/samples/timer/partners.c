/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/samples/timer/partners.h"

struct tally {
	u32 all, writers;
};

/* The moments in a sliding window. Between two calls it is empty. */
struct partners {
	struct tally total;
	struct tally *by_thread, *by_cpu;
};

struct partners *partners_new(u32 nr_threads, u32 nr_cpus)
{
	struct partners *partners = g_new0(struct partners, 1);

	partners->by_thread = g_new0(struct tally, nr_threads);
	partners->by_cpu = g_new0(struct tally, nr_cpus);
	return partners;
}

void partners_free(struct partners *partners)
{
	g_free(partners->by_thread);
	g_free(partners->by_cpu);
	g_free(partners);
}

static void tally_add(struct tally *tally, const struct moment *moment, int change)
{
	tally->all += change;
	tally->writers += moment->writes ? change : 0;
}

static void window_add(struct partners *partners, const struct moment *moment, int change)
{
	tally_add(&partners->total, moment, change);
	tally_add(&partners->by_thread[moment->thread], moment, change);
	tally_add(&partners->by_cpu[moment->cpu], moment, change);
}

static u32 at_odds_with(const struct tally *tally, const struct moment *moment)
{
	return moment->writes ? tally->all : tally->writers;
}

void partners_count(struct partners *partners, const struct moment *moments, size_t count,
		    u64 reach, u32 *counts)
{
	size_t first = 0, end = 0;

	for (size_t i = 0; i < count; i++) {
		const struct moment *moment = &moments[i];

		while (end < count && moments[end].time - moment->time <= reach)
			window_add(partners, &moments[end++], 1);
		while (moment->time - moments[first].time > reach)
			window_add(partners, &moments[first++], -1);
		/* Exact unless, within the window, a thread both moved and shared its CPU. */
		counts[i] = at_odds_with(&partners->total, moment) -
			    MAX(at_odds_with(&partners->by_thread[moment->thread], moment),
				at_odds_with(&partners->by_cpu[moment->cpu], moment));
	}
	while (first < end)
		window_add(partners, &moments[first++], -1);
}
