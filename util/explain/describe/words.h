/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a finding says in words. */
#pragma once

#include "util/explain/describe/describe.h"

/* Fills the title, the reason, the advice and the code. Needs the verdict and the fields. */
void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding);
