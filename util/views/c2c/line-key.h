/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which accesses perf takes to be on one line, and the order of lines that are equally contended.
 */
#pragma once

#include "util/evidence/contention/contention.h"

/* perf's key, for line_rules: the offset in the mapped object, with mode, object and process. */
struct key_extent perf_line_keys(const struct machine *machine, u8 mode, s32 pid, u64 time,
				 u64 address);

/* All that ordering a line takes, so that a sort need not visit the lines. */
struct line_rank {
	u64 nr_displayed;
	struct table_key key;
	const struct dso *object; /* NULL if it is in no map */
	u32 id;
	s32 pid;
	u8 mode;
};

struct line_rank line_rank_of(const struct contention *contention, size_t id, u32 displayed);

/* perf's order: the most displayed first; then by mode, mapped object, process and offset. */
int line_rank_compare(const void *a, const void *b);
