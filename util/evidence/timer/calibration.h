/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a calibration says of a machine's timer. The recorder and the reader both go by this rule,
 * so they blame the same accesses. A recording holds only the counts, so the rule can still
 * improve.
 */
#pragma once

#include "util/arch/site.h"
#include "util/perfdata/attachments.h"
#include "util/program/machine/machine.h"

struct timer_sight {
	struct skids skids; /* the assumed ones, unless they were measured */
	bool is_measured;
	const char *blindness; /* why its samples do not show what a thread waits for; or NULL */
};

/* @calibration may be NULL. With too few samples, the result is neither measured nor blind. */
struct timer_sight timer_sight_of(const struct arch *arch,
				  const struct attached_calibration *calibration);

/* The same for the calibration that a recording of @machine holds, if any. */
struct timer_sight timer_sight_recorded(const struct arch *arch, const struct machine *machine);
