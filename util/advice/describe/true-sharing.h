/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How to share less, which depends on what is shared: a lock, a counter, a flag. */
#pragma once

#include "util/advice/describe/describe.h"
#include "util/advice/describe/subject.h"
#include "util/advice/language.h"

/* That of the code or the data of @field. */
const struct language *language_of_field(const struct describer *describer,
					 const struct finding_field *field);

/* Appends sentences on subject->shared, which lies on the line of @study. */
void advise_sharing_less(GString *advice, const struct describer *describer,
			 const struct study *study, const struct subject *subject);

/*
 * Whether the most written data is truly shared, in an object that a library lays out, with
 * nothing of the user's to part it from. Then only the calls can change.
 */
bool is_shared_in_library(const struct subject *subject);
