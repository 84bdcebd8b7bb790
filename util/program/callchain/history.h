/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branch stacks as parts of call chains. */
#pragma once

#include "util/perfdata/sample.h"

/* The branches that perf follows in one stack; it takes a longer stack for damaged. */
#define MAX_BRANCHES 127

/* A branch in a history from which the repeats of loops were dropped. */
struct history_branch {
	struct branch branch;
	u32 loop_cycles; /* of the repeat that was dropped just before it */
	bool follows_loop;
};

/* Fills @history from @sample and returns its length. */
size_t branch_history(const struct sample *sample, bool oldest_first,
		      struct history_branch history[MAX_BRANCHES]);
