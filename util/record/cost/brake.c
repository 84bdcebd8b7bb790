/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cost/brake.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/record/clock.h"
#include "util/record/ring.h"

/* The fastest of so many trials is one that nothing interrupted. */
#define NR_TRIALS 8
#define TRAPS_A_TRIAL 16

int brake_open(s32 tid, u64 address)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = sizeof(long),
		.sample_period = 1,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	return event_open(&attr, tid, -1, -1);
}

void brake_apply(int brake, u64 most_traps)
{
	ioctl(brake, PERF_EVENT_IOC_REFRESH, (int)CLAMP(most_traps, 1, G_MAXINT));
}

u64 brake_release(int brake)
{
	u64 nr_traps = 0;

	ioctl(brake, PERF_EVENT_IOC_DISABLE, 0);
	if (read(brake, &nr_traps, sizeof(nr_traps)) != sizeof(nr_traps))
		nr_traps = 0;
	close(brake);
	return nr_traps;
}

static void do_nothing(void)
{
}

u64 brake_trap_time(void)
{
	void (*volatile run)(void) = do_nothing;
	int brake = brake_open(0, (uintptr_t)do_nothing);
	u64 least = NEVER;

	if (brake < 0)
		return 0;
	brake_apply(brake, (u64)NR_TRIALS * TRAPS_A_TRIAL);
	for (int trial = 0; trial < NR_TRIALS; trial++) {
		u64 start = recorder_now(), time;

		for (int i = 0; i < TRAPS_A_TRIAL; i++)
			run();
		time = recorder_now() - start;
		least = MIN(least, time);
	}
	/* Some hypervisors accept breakpoints, and never trap. */
	return brake_release(brake) ? MAX(least / TRAPS_A_TRIAL, 1) : 0;
}
