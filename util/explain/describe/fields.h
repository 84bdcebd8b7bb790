/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding's fields, and how each is used. */
#pragma once

#include "util/explain/describe/describe.h"

void describe_fields(const struct describer *describer, const struct line_set *set,
		     struct finding *finding);
