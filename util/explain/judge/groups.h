/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts a line's bytes into groups that the same threads use in the same way. */
#pragma once

#include "util/explain/judge/uses.h"

/* Sets the group of each of @spans, and whether it is shared. */
void group_spans(struct span *spans, const struct uses *uses);
