/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Faults of `perf report` that are kept because scripts compare. Private to util/views/profile. */
#pragma once

#include "util/views/profile/profile.h"

/* Whether the Children of @profile are perf's, and no sums. */
static inline bool quirks_break_children(const struct profile *profile)
{
	return profile->as_perf && profile->children && profile->hierarchy;
}

/*
 * Replaces the Children of @row with perf's: its own period at the last level, and above that the
 * Children of whichever row below it perf stores first. Those rows must have had their turn.
 */
void quirks_set_children(struct profile_row *row);

/* perf marks every caller as user code, except that an unmapped one keeps the @last level. */
char quirks_caller_level(const struct profile *profile, const struct code *caller, char last);

/* Adds a note for each fault that shows in the finished @profile. */
void quirks_note(const struct profile *profile);
