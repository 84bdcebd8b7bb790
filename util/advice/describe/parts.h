/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of describe_finding(), a file for each. */
#pragma once

#include "util/advice/describe/describe.h"
#include "util/advice/describe/subject.h"

/* A finding's fields, and how each is used. */
void describe_fields(const struct describer *describer, const struct line_set *set,
		     struct finding *finding);

/* Where @object came from; NULL unless that was recorded. */
const struct finding_allocation *describe_block(const struct describer *describer,
						const struct data_object *object);

/* Fills the pairs, the threads, the nodes and the timeline. */
void describe_pairs(const struct describer *describer, const struct line_set *set,
		    struct finding *finding);

/* Fills its callers and, if the describer keeps them, its chains. */
void describe_callers(const struct describer *describer, const struct line_set *set,
		      struct finding *finding);

/* Fills the title, the reason, the advice and the code. Needs the verdict and the fields. */
void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding);

/* Ends the advice on a lock whose callers are unknown. Its waits name them too. */
#define SEE_TAKERS(option) "Record with " option " to see who takes the lock."

/* Fills the advice, the code and the patch of @finding, which @subject is of. */
void advise(const struct describer *describer, const struct line_set *set,
	    const struct subject *subject, struct finding *finding);

/* How a spot uses a field. */
enum field_use {
	USE_NONE,
	USE_OWN,
	USE_COVERED, /* by a wide access that starts in another field */
};

/* Fills the sites, the readers, the writers and the counts of samples. @uses is by spot. */
void describe_sites(const struct describer *describer, const struct study *study,
		    const enum field_use *uses, struct finding_field *field);

/*
 * A sentence on what would give types to the data of the code at @offset in @dso, which may be
 * NULL; free it. NULL if the code has all its debug information, if none can be had, or if
 * dsos_note_missing() names what is lacking.
 */
char *types_remedy(struct dso *dso, u64 offset);

/*
 * Appends which calls lead to the line of @study, given all struct kernel_entry, and what their
 * program can do. False if nothing is known of either.
 */
bool advise_from_outside(GString *advice, const struct subject *subject, const struct study *study,
			 const GArray *entries);
