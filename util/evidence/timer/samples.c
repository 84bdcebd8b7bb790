/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/samples.h"

#include "util/base/memory.h"
#include "util/base/numbering.h"

struct timer_samples *timer_samples_new(void)
{
	struct timer_samples *samples = g_new0(struct timer_samples, 1);

	samples->lines = g_array_set_size(cleared_array_new(struct sampled_line), PRIVATE_LINE + 1);
	samples->places = timer_places_new();
	samples->traps = cleared_array_new(struct trap);
	samples->bursts = cleared_array_new(struct burst);
	samples->kernel_functions = g_hash_table_new(NULL, NULL);
	return samples;
}

void timer_samples_free(struct timer_samples *samples)
{
	free(samples->all);
	free(samples->stacks);
	free(samples->accesses);
	free(samples->uses);
	g_array_unref(samples->lines);
	timer_places_free(samples->places);
	table_clear(&samples->threads);
	g_array_unref(samples->traps);
	g_array_unref(samples->bursts);
	g_hash_table_unref(samples->kernel_functions);
	g_free(samples);
}

void timer_samples_discard(const struct timer_samples *samples, size_t first, size_t end)
{
	const struct timer_sample *last;
	const struct timer_access *accesses;

	if (first == end)
		return;
	last = &samples->all[end - 1];
	accesses = timer_access_at(samples, &samples->all[first], 0);
	memory_discard(accesses,
		       (size_t)(timer_access_at(samples, last, last->nr_accesses) - accesses) *
			       sizeof(*accesses));
	memory_discard(&samples->all[first], (end - first) * sizeof(*last));
}
