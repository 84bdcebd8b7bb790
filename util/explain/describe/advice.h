/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to change. */
#pragma once

#include "util/explain/describe/subject.h"
#include "util/explain/judge/sets.h"

/* Appends prose to @advice, and to @code any declarations to paste. */
void advise(GString *advice, GString *code, const struct line_set *set,
	    const struct subject *subject);
