/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds the user stacks that `--call-graph dwarf` records. */
#pragma once

#include "util/program/callchain/hop.h"

/* NULL for another architecture. */
struct unwinder *unwinder_new(struct session *session);
void unwinder_free(struct unwinder *unwinder);

/*
 * Fills @hops, the innermost first, and returns how many there are. A caller's address is inside
 * its call instruction. As in perf, it stops before code whose file is missing. Workers may call
 * this and the next side by side.
 */
size_t unwind_stack(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		    struct hop hops[MAX_CHAIN_DEPTH]);

/*
 * On arm64, frame pointers miss the caller of a function that has not saved its link register.
 * True if the function at @leaf is one, and @sample has that register.
 */
bool unwind_leaf(struct unwinder *unwinder, unsigned int worker, const struct sample *sample,
		 u64 leaf, struct hop *caller);
