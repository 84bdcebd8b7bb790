/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether threads sleep longer on locks than before. */
#pragma once

#include "util/views/diff/match.h"

struct wait_change {
	enum change change;
	const struct finding_match *match; /* NULL for all locks together */
	/* Means of the runs: the time asleep, and its share of the threads' time. */
	double seconds[NR_SIDES], share[NR_SIDES];
};

struct wait_changes {
	struct wait_change total;
	GArray *locks; /* struct wait_change, by kind of change and then the largest first */
};

/* @matches is from findings_match(). NULL unless every run has waits. */
struct wait_changes *wait_changes_new(const struct series sides[NR_SIDES], const GArray *matches,
				      const struct diff_options *options);
void wait_changes_free(struct wait_changes *changes);

/* How many locks changed in that way. @changes may be NULL. */
size_t wait_changes_count(const struct wait_changes *changes, enum change change);

/* Of @findings, the first on which threads slept; or NULL. */
const struct finding *first_with_wait(const GPtrArray *findings);
