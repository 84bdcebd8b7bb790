/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a finding's reason and advice share: the fields that they speak of. */
#pragma once

#include "util/advice/findings.h"
#include "util/base/text.h"

struct subject {
	struct findings *owner;
	const struct finding *finding;
	const struct finding_field *culprit;   /* the most written */
	const struct finding_field *neighbour; /* the busiest outside its group, or NULL */
	const struct finding_field *shared;    /* the busiest of truly shared ones, a lock first */
};

/* @finding has its fields. Names are kept by @owner. */
struct subject subject_of(struct findings *owner, const struct finding *finding);

/* What to call @field in a sentence. Equal names are one pointer. */
const char *subject_name(const struct subject *subject, const struct finding_field *field);

/* Whether @field has more contention, or else more samples, than @than, which may be NULL. */
bool field_is_busier(const struct finding_field *field, const struct finding_field *than);
