/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branch stacks as parts of call chains. */
#include "util/program/callchain/walk.h"

/*
 * perf notices a loop only if its first branch was the first to fall into one of this many slots.
 * The same slots give the same chains.
 */
#define NR_SLOTS 127

static unsigned int slot_of(u64 address)
{
	return (address * UINT64_C(0x61c8864680b583eb) >> 57) % NR_SLOTS;
}

/* How many of the @left branches at @coming repeat those from @kept to @end; 0 if one differs. */
static size_t repeat_length(const struct history_branch *kept, const struct history_branch *end,
			    const struct branch *coming, size_t left)
{
	size_t length = MIN((size_t)(end - kept), left);

	for (size_t i = 0; i < length; i++)
		if (kept[i].branch.from != coming[i].from)
			return 0;
	return length;
}

static size_t drop_repeats(const struct branch *all, size_t count, struct history_branch *history)
{
	const struct history_branch *firsts[NR_SLOTS] = { NULL };
	struct history_branch *end = history;

	for (size_t at = 0; at < count; at++) {
		const struct history_branch **first = &firsts[slot_of(all[at].from)];
		size_t repeat = *first ? repeat_length(*first, end, all + at, count - at) : 0;
		struct history_branch kept = { .follows_loop = repeat > 0 };

		if (!*first)
			*first = end;
		while (repeat--)
			kept.loop_cycles += all[at++].cycles;
		if (at < count) {
			kept.branch = all[at];
			*end++ = kept;
		}
	}
	return end - history;
}

size_t branch_history(const struct sample *sample, bool oldest_first,
		      struct history_branch history[MAX_BRANCHES])
{
	struct branch all[MAX_BRANCHES], branch;
	struct sample rest = *sample;
	size_t count = 0;

	while (sample_next_branch(&rest, &branch)) {
		if (count == MAX_BRANCHES)
			return 0;
		all[oldest_first ? MAX_BRANCHES - 1 - count : count] = branch;
		count++;
	}
	return drop_repeats(oldest_first ? all + MAX_BRANCHES - count : all, count, history);
}
