/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/callchain/branches.h"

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

/* PERF_BR_EXTEND_ABI, which older headers lack. */
#define EXTENDED_TYPE 15

u64 branch_kinds(const struct branch *branch)
{
	u64 moved = branch->from ^ branch->to;
	u64 kinds;

	if (branch->type == PERF_BR_UNKNOWN || !branch->from)
		return 0;
	kinds = BIT(branch->type == EXTENDED_TYPE ? BRANCH_NEW_TYPES + branch->new_type
						  : BRANCH_TYPES + branch->type);
	if (branch->type == PERF_BR_COND)
		kinds |= BIT(branch->to > branch->from ? BRANCH_FORWARD : BRANCH_BACKWARD);
	if (moved >> 12)
		kinds |= BIT(moved >> 21 ? BRANCH_CROSSES_2M : BRANCH_CROSSES_4K);
	return kinds;
}

const char *branch_kind_name(enum branch_kind kind)
{
	/* clang-format off */
	static const char *const names[NR_BRANCH_KINDS] = {
		"COND_FWD", "COND_BWD", "CROSS_4K", "CROSS_2M",
		[BRANCH_TYPES] = "N/A", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET",
		"SYSCALL", "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX",
		[BRANCH_NEW_TYPES] = "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
		"ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
	};
	/* clang-format on */

	return names[kind] ?: "N/A";
}

static void describe_kinds(u64 kinds, GString *text)
{
	for (; kinds; kinds &= kinds - 1)
		g_string_append_printf(text, " %s", branch_kind_name(__builtin_ctzll(kinds)));
}

static void describe_target(const struct branch_tally *tally, GString *text)
{
	u64 crossings = BIT(BRANCH_CROSSES_4K) | BIT(BRANCH_CROSSES_2M);
	double aborted = 100.0 * (double)tally->aborted / (double)tally->count;

	describe_kinds(tally->kinds & ~crossings & ~BIT(BRANCH_TYPES + PERF_BR_COND), text);
	describe_kinds(tally->kinds & crossings, text);
	if (tally->predicted < tally->count)
		g_string_append_printf(text, " predicted:%.1f%%",
				       100.0 * (double)tally->predicted / (double)tally->count);
	if (aborted >= 0.1)
		g_string_append_printf(text, " abort:%.1f%%", aborted);
}

static void describe_source(const struct branch_tally *tally, GString *text)
{
	if (tally->cycles >= tally->count)
		g_string_append_printf(text, " cycles:%" PRIu64, tally->cycles / tally->count);
	if (tally->revisits && tally->loops >= tally->revisits)
		g_string_append_printf(text, " iter:%" PRIu64 " avg_cycles:%" PRIu64,
				       tally->loops / tally->revisits,
				       tally->loop_cycles / tally->loops);
}

void branch_tally_describe(const struct branch_tally *tally, GString *text)
{
	size_t start = text->len;

	if (!tally->count)
		g_string_append(text, " calltrace");
	else if (tally->is_target)
		describe_target(tally, text);
	else
		describe_source(tally, text);
	if (text->len > start)
		g_string_append_c(g_string_insert_c(text, (gssize)start + 1, '('), ')');
}
