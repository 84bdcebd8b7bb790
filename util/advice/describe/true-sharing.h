/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How to share less, which depends on what is shared: a lock, a counter, a flag. */
#pragma once

#include "util/advice/describe/describe.h"
#include "util/advice/describe/subject.h"
#include "util/advice/language.h"

/* That of the code or the data of @field. */
const struct language *language_of_field(const struct describer *describer,
					 const struct finding_field *field);

/* Appends sentences on subject->shared. */
void advise_sharing_less(GString *advice, const struct describer *describer,
			 const struct subject *subject);
