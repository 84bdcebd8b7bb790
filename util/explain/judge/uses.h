/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often each thread, or each CPU, used each span of a line. */
#pragma once

#include "util/explain/judge/study.h"

/* What one owner did to one span. */
struct use {
	u32 samples, writes;
	u32 contended, contended_writes;
};

/* Who used which bytes. An owner is a thread with those that took over from it, or a CPU. */
struct uses {
	u32 nr_owners, nr_spans;
	struct use *table;
};

static inline struct use *uses_of_span(const struct uses *uses, u32 span)
{
	return &uses->table[(size_t)span * uses->nr_owners];
}

struct uses *uses_by_thread(const struct study *study);
/* NULL unless every access has a CPU. */
struct uses *uses_by_cpu(const struct study *study);
void uses_free(struct uses *uses);
DEFINE_AUTO(struct uses, uses_free)
