/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether threads use the same bytes at about the same time. */
#pragma once

#include "util/verdict/study.h"

/* Counts the overlaps of each span of a named study. It may run on any thread. */
void sharing_survey(struct study *study);

/*
 * What the surveyed @studies, of lines with the same code, tell of spans with too few samples of
 * their own. All such lines, studied or not, have @nr_contended samples.
 */
struct sharing_pools *sharing_pools_new(struct study *const *studies, size_t count,
					u64 nr_contended);
void sharing_pools_free(struct sharing_pools *pools);
DEFINE_AUTO(struct sharing_pools, sharing_pools_free)

/* Sets the `sharing`, `is_distant` and `element` of each span of a surveyed @study. */
void sharing_decide(struct study *study, const struct sharing_pools *pools);
