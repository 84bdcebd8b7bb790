/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/samples/timer/company.h"

#define AMID_PERIODS 2

/* Clears `amid` unless another thread's sample came shortly before, in the direction of @step. */
static void check_one_side(struct company *companies, const struct moment *samples, size_t count,
			   u64 reach, int step)
{
	const struct moment *last = NULL, *other = NULL;

	for (size_t i = step > 0 ? 0 : count - 1; i < count; i += step) {
		if (last && last->thread != samples[i].thread)
			other = last;
		last = &samples[i];
		companies[i].amid &= other && (last->time - other->time) * step <= reach;
	}
}

static void find_bursts(struct company *companies, struct partners *partners,
			const struct moment *samples, size_t count, u64 reach)
{
	g_autofree struct moment *amid = g_new(struct moment, count);
	g_autofree u32 *now = g_new(u32, count), *around = g_new(u32, count);
	size_t nr_amid = 0;

	for (size_t i = 0; i < count; i++) {
		if (companies[i].amid)
			amid[nr_amid++] = samples[i];
	}
	partners_count(partners, amid, nr_amid, reach, now);
	partners_count(partners, amid, nr_amid, reach * AROUND, around);
	for (size_t i = count; i--;) {
		if (companies[i].amid && around[--nr_amid])
			companies[i].share_now = MAX(companies[i].share_now,
						     (float)now[nr_amid] / (float)around[nr_amid]);
	}
}

struct company *company_find(struct partners *partners, const struct moment *samples, size_t count,
			     u64 period)
{
	struct company *companies = g_new(struct company, count);
	g_autofree u32 *now = g_new(u32, count);

	partners_count(partners, samples, count, same_time_reach(period), now);
	for (size_t i = 0; i < count; i++)
		companies[i] = (struct company){ 1.0F / AROUND, now[i], now[i] };
	check_one_side(companies, samples, count, AMID_PERIODS * period, 1);
	check_one_side(companies, samples, count, AMID_PERIODS * period, -1);
	find_bursts(companies, partners, samples, count, same_time_reach(period));
	return companies;
}
