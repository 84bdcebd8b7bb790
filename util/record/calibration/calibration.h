/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out where this machine's timer lands after a stalled access. That keeps two CPUs busy for a
 * moment, so call these before a recording starts, and never during one.
 */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/record/recorder/options.h"

/*
 * The calibration for a recording with these @options: the one that was kept, or else a new one.
 * False if none can be taken, or the user has turned it off.
 */
bool calibration_get(const struct recorder_options *options,
		     struct attached_calibration *calibration);

/* Measures in any case, and keeps the result unless a better one is kept. False if it cannot. */
bool calibration_renew(const struct recorder_options *options,
		       struct attached_calibration *calibration);
