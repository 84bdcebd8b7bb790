/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where perf leaves an address unnamed or loses a frame, so does this: scripts compare. */
#include "util/program/callchain/walk.h"

/* Stitching is a guess, and a wrong one can grow for as long as the thread runs. */
#define MAX_LOST_CALLS 1024

/* A call instruction starts at most this far before its return address. */
#define MAX_CALL_SIZE 8

struct walk *walk_new(const struct chain_sources *sources, unsigned int worker)
{
	struct walk *walk = g_new0(struct walk, 1);

	walk->sources = sources;
	walk->worker = worker;
	return walk;
}

void walk_free(struct walk *walk)
{
	pile_clear(&walk->hops);
	pile_clear(&walk->recorded);
	g_free(walk);
}

static bool callers_first(const struct walk *walk)
{
	return walk->sources->options.callers_first;
}

static u64 recorded_at(const struct walk *walk, size_t index)
{
	return ((const u64 *)walk->recorded.items)[index];
}

static bool is_mark(u64 entry)
{
	return entry >= (u64)PERF_CONTEXT_MAX;
}

static void append_entries(struct pile *recorded, struct cursor entries)
{
	while (entries.left >= sizeof(u64))
		*pile_add(recorded, u64) = cursor_u64(&entries);
}

static void read_recorded(struct walk *walk)
{
	const struct deferred_chains *deferred = walk->sources->deferred;
	const struct cursor *rest;
	size_t count;

	walk->recorded.count = 0;
	append_entries(&walk->recorded, walk->sample->callchain);
	count = walk->recorded.count;
	if (walk->sample->left_helper && count > 1 &&
	    recorded_at(walk, 0) == (u64)PERF_CONTEXT_USER)
		((u64 *)walk->recorded.items)[1] = walk->sample->ip;
	if (!deferred || count < 2 || recorded_at(walk, count - 2) != CONTEXT_USER_DEFERRED)
		return;
	rest = deferred_chains_find(deferred, walk->sample->tid, recorded_at(walk, count - 1));
	if (!rest)
		return;
	walk->recorded.count--;
	append_entries(&walk->recorded, *rest);
}

static ALWAYS_INLINE void add_hop(struct walk *walk, u8 mode, u64 ip)
{
	struct hop hop = { ip, map_cache_find(&walk->maps, walk->sources->session->machine, mode,
					      walk->sample->pid, walk->sample->time, ip) };

	*pile_add(&walk->hops, struct hop) = hop;
}

/* The hops from @start on were added innermost first: puts them in the options' order. */
static void turn_part(struct walk *walk, size_t start)
{
	struct hop *hops = walk->hops.items;

	if (!callers_first(walk))
		return;
	for (size_t end = walk->hops.count; start + 1 < end; start++, end--) {
		struct hop inner = hops[start];

		hops[start] = hops[end - 1];
		hops[end - 1] = inner;
	}
}

/* False for a context that is not the host's: nothing in such a chain can be trusted. */
static bool enter_context(u64 mark, u8 *mode)
{
	if (mark == (u64)PERF_CONTEXT_USER || mark == CONTEXT_USER_DEFERRED)
		*mode = PERF_RECORD_MISC_USER;
	else if (mark == (u64)PERF_CONTEXT_KERNEL)
		*mode = PERF_RECORD_MISC_KERNEL;
	else if (mark == (u64)PERF_CONTEXT_HV)
		*mode = PERF_RECORD_MISC_HYPERVISOR;
	else
		return false;
	return true;
}

/* Adds the caller that frame pointers skip, if the entry at @index is the innermost user one. */
static void add_leaf_caller(struct walk *walk, size_t index)
{
	const struct chain_sources *sources = walk->sources;
	struct hop caller;

	if (!sources->unwinder || walk->sample->user_stack.left || walk->sample->branches.left ||
	    walk->sample->left_helper || !index ||
	    recorded_at(walk, index - 1) != (u64)PERF_CONTEXT_USER)
		return;
	if (unwind_leaf(sources->unwinder, walk->worker, walk->sample, recorded_at(walk, index),
			&caller))
		*pile_add(&walk->hops, struct hop) = caller;
}

/* Adds the recorded entries from @begin up to @end, heeding the marks from @heed on. */
static void add_recorded(struct walk *walk, size_t heed, size_t begin, size_t end)
{
	u8 mode = PERF_RECORD_MISC_USER;
	size_t start = walk->hops.count;

	for (size_t i = heed; i < end; i++) {
		u64 entry = recorded_at(walk, i);

		if (is_mark(entry) && !enter_context(entry, &mode)) {
			walk->hops.count = 0;
			walk->nr_branches = 0;
			return;
		}
		if (!is_mark(entry) && i >= begin) {
			add_hop(walk, mode, entry);
			add_leaf_caller(walk, i);
		}
	}
	turn_part(walk, start);
	walk->hops.count = MIN(walk->hops.count, start + MAX_CHAIN_DEPTH);
}

/* The kernel's part comes from frame pointers. False if there is no user part for the LBR to be. */
static bool add_lbr_calls(struct walk *walk)
{
	const struct stitches *stitches = walk->sources->stitches;
	const struct lost_call *lost = stitches ? stitches_find(stitches, walk->sample) : NULL;
	struct sample rest = *walk->sample;
	u8 mode = PERF_RECORD_MISC_USER;
	size_t start = walk->hops.count;
	struct branch call;
	size_t user = 0;

	while (user < walk->recorded.count && recorded_at(walk, user) != (u64)PERF_CONTEXT_USER)
		user++;
	if (user == walk->recorded.count || user >= MAX_CHAIN_DEPTH)
		return false;

	for (size_t i = 0; i < user; i++) {
		if (!is_mark(recorded_at(walk, i)))
			add_hop(walk, mode, recorded_at(walk, i));
		else if (!callers_first(walk))
			enter_context(recorded_at(walk, i), &mode);
	}
	if (rest.branches.left || !callers_first(walk))
		add_hop(walk, PERF_RECORD_MISC_USER, rest.ip);
	while (sample_next_branch(&rest, &call))
		add_hop(walk, PERF_RECORD_MISC_USER, call.from);
	for (size_t i = 0; lost && i < MAX_LOST_CALLS; lost = lost->older, i++)
		add_hop(walk, PERF_RECORD_MISC_USER, lost->from);
	turn_part(walk, start);
	return true;
}

/* A branch does not say whose address it holds. */
static void add_branch_end(struct walk *walk, u64 ip)
{
	const struct session *session = walk->sources->session;
	struct hop hop = hop_at(session, walk->sample, PERF_RECORD_MISC_USER, ip);

	if (!hop.map)
		hop = hop_at(session, walk->sample, PERF_RECORD_MISC_KERNEL, ip);
	*pile_add(&walk->hops, struct hop) = hop;
}

/* How many of the innermost recorded entries the branches stand for. */
static size_t count_covered(const struct walk *walk)
{
	struct sample rest = *walk->sample;
	struct branch branch;
	size_t count = 0;

	while (count < walk->recorded.count && sample_next_branch(&rest, &branch)) {
		u64 entry = recorded_at(walk, count);

		if (is_mark(entry) || (branch.from < entry && entry - branch.from <= MAX_CALL_SIZE))
			count++;
	}
	return count;
}

/* The branches come first in either order, and each takes the place of one recorded entry. */
static void add_history(struct walk *walk)
{
	size_t count = walk->recorded.count, replaced, covered;

	walk->first_branch = walk->hops.count;
	walk->nr_branches = branch_history(walk->sample, callers_first(walk), walk->branches);
	for (size_t i = 0; i < walk->nr_branches; i++) {
		add_branch_end(walk, walk->branches[i].branch.to);
		add_branch_end(walk, walk->branches[i].branch.from);
	}
	replaced = MIN(walk->nr_branches, count);
	if (callers_first(walk)) {
		add_recorded(walk, 0, replaced, count);
	} else {
		covered = walk->nr_branches ? count_covered(walk) : 0;
		add_recorded(walk, covered, covered, count - replaced);
	}
}

static void add_sampled(struct walk *walk)
{
	read_recorded(walk);
	if (event_has_lbr_calls(walk->sample->event) && add_lbr_calls(walk))
		return;
	if (walk->sources->options.branches)
		add_history(walk);
	else
		add_recorded(walk, 0, 0, walk->recorded.count);
}

static void add_unwound(struct walk *walk)
{
	struct hop hops[MAX_CHAIN_DEPTH];
	size_t start = walk->hops.count;
	size_t count;

	if (!walk->sources->unwinder || !walk->sample->user_stack.left)
		return;
	count = unwind_stack(walk->sources->unwinder, walk->worker, walk->sample, hops);
	for (size_t i = 0; i < count; i++)
		*pile_add(&walk->hops, struct hop) = hops[i];
	turn_part(walk, start);
}

void walk_sample(struct walk *walk, const struct sample *sample)
{
	walk->sample = sample;
	walk->nr_branches = 0;
	walk->hops.count = 0;
	if (!(sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) &&
	    !walk->sources->options.branch_counts)
		return;

	if (callers_first(walk))
		add_unwound(walk);
	add_sampled(walk);
	if (!callers_first(walk))
		add_unwound(walk);
}
