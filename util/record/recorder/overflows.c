/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/overflows.h"

#include "util/program/machine/machine.h"
#include "util/record/clock.h"

/* Some kernels count a few records as lost while there is room, and no option would mend that. */
#define STRAY_LOSSES 50

/* Of the two latest records that were not lost. */
struct ring_times {
	u64 last, before;
};

void overflows_init(struct overflows *overflows, const struct timer *timer)
{
	*overflows = (struct overflows){ .timer = timer,
					 .start = recorder_now(),
					 .rings = g_new0(struct ring_times, MAX_CPUS) };
}

void overflows_clear(struct overflows *overflows)
{
	g_free(overflows->rings);
}

void overflows_see(struct overflows *overflows, u32 cpu, u64 time)
{
	struct ring_times *ring = &overflows->rings[cpu % MAX_CPUS];

	if (time > ring->last)
		*ring = (struct ring_times){ time, ring->last };
}

/*
 * The most ticks that @cpu can have lost by @time. The record that ends a gap is stamped just
 * before the report of that gap, so the count starts one record earlier.
 */
static u64 ticks_until(const struct overflows *overflows, u32 cpu, u64 time)
{
	u64 last = MAX(overflows->rings[cpu % MAX_CPUS].before, overflows->start);

	return (time - MIN(last, time)) / timer_period(overflows->timer);
}

void overflows_take_record(struct overflows *overflows, const struct record *record,
			   struct record_origin origin)
{
	if (record->type == PERF_RECORD_LOST) {
		u64 *count = (u64 *)record->body.at + 1; /* after the event's id */

		overflows->nr_records += *count;
		*count = MIN(*count, ticks_until(overflows, origin.cpu, origin.time));
	}
	overflows->was_throttled |= record->type == PERF_RECORD_THROTTLE;
	overflows_see(overflows, origin.cpu, origin.time);
}

u64 overflows_finish(struct overflows *overflows, const GArray *cpus, struct notes *notes)
{
	u64 lost = timer_count_lost(overflows->timer), unreported = 0, ticks = 0;

	if (lost > overflows->nr_records + STRAY_LOSSES)
		unreported = lost - overflows->nr_records;
	if (overflows->nr_records + unreported)
		notes_add(notes,
			  "%" PRIu64
			  " records were lost to full buffers; give a larger -m or a lower -F",
			  overflows->nr_records + unreported);
	if (overflows->was_throttled)
		notes_add(
			notes,
			"the kernel throttled the samples; give a lower -F, or raise kernel.perf_event_max_sample_rate");
	for (guint i = 0; i < cpus->len; i++)
		ticks += ticks_until(overflows, g_array_index(cpus, s32, i), recorder_now());
	return MIN(unreported, ticks);
}
