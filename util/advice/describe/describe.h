/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns judged lines into a finding. The other files here each fill some of its members. */
#pragma once

#include "util/advice/describe/locator.h"
#include "util/advice/edit/patch.h"
#include "util/verdict/sets.h"

struct describer {
	struct findings *owner; /* of all that is made */
	const struct contention *contention;
	struct naming *naming;
	struct locator *locator;
	GHashTable *plans; /* by set, for its excerpts: each is chosen once */
	GHashTable *said;  /* interned sentences that one finding says for all; NULL if each stands
			      alone */
	const GArray *kernel_entries; /* struct kernel_entry */
	bool makes_patches, keeps_plans, keeps_chains, counts_waits;
};

/* Fills all of @finding. */
void describe_finding(const struct describer *describer, const struct line_set *set,
		      struct finding *finding);

struct lock_study;

/* Adds to describer->owner, whose findings so far are those of lines, all that @study says. */
void describe_locks(const struct describer *describer, const struct lock_study *study);

/* A copy of @gain that @owner keeps; NULL if it was not measured. */
const struct gain *describe_gain(struct findings *owner, const struct gain *gain);

/*
 * Moves the locks on which threads slept up to their rank, settles what locks are worth, and keeps
 * the first @limit findings. The ranks in @overall follow.
 */
void rank_findings(struct findings *findings, struct overall *overall, size_t limit);

/*
 * Ranks the findings of describer->owner, and fills all the rest of it. It copies the notes, so it
 * comes last.
 */
void summarize(const struct describer *describer, struct overall overall, size_t limit);
