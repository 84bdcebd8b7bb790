/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The classes of recorded branches: by type, direction and distance. */
#pragma once

#include "util/perfdata/sample.h"

/* The kinds that branches are counted under, in the order of perf's "Branch Statistics". */
enum branch_kind {
	BRANCH_FORWARD, /* these two divide the conditional branches */
	BRANCH_BACKWARD,
	BRANCH_CROSSES_4K, /* but not 2M */
	BRANCH_CROSSES_2M,
	BRANCH_TYPES,			      /* + PERF_BR_* */
	BRANCH_NEW_TYPES = BRANCH_TYPES + 16, /* + PERF_BR_NEW_* */
	NR_BRANCH_KINDS = BRANCH_NEW_TYPES + 16
};

/* The kinds of @branch, as a set of BIT()s; empty if its type was not saved. */
u64 branch_kinds(const struct branch *branch);

/* "COND_FWD", "CROSS_4K", "CALL", ... */
const char *branch_kind_name(enum branch_kind kind);
