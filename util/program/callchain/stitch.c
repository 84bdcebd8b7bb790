/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The LBR holds only the newest calls. Where its oldest entry was there in the thread's previous
 * sample too, the calls that were older in that sample are taken to be still on the stack.
 */
#include "util/program/callchain/walk.h"

struct snapshot {
	u64 time;
	s32 tid;
	u32 top;	 /* the register that held the newest entry */
	GBytes *entries; /* as recorded; only while stitches are read */
	const struct lost_call *lost;
};

struct stitches {
	const struct recording *recording;
	GArray *snapshots;  /* struct snapshot, by thread and time */
	GHashTable *stacks; /* a set of their entries: most recur */
	GPtrArray *calls;   /* arrays of struct lost_call */
};

bool stitches_possible(const struct recording *recording, struct notes *notes)
{
	bool has_calls = false, has_index = false;

	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event *event = recording->events[i];

		if (!event_has_lbr_calls(event))
			continue;
		has_calls = true;
		has_index |= !!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	}
	if (has_index && recording->machine.max_branches)
		return true;
	notes_add(
		notes, "--stitch-lbr is off: %s %s", recording->name,
		has_calls
			? "lacks the depth or the index of the LBR; record with Linux and perf 5.8 or later"
			: "has no LBR call chains; record with --call-graph lbr");
	return false;
}

static GBytes *intern_entries(struct stitches *stitches, const struct cursor *entries)
{
	GBytes *fresh = g_bytes_new(entries->at, entries->left);
	GBytes *known = g_hash_table_lookup(stitches->stacks, fresh);

	if (known) {
		g_bytes_unref(fresh);
		return known;
	}
	g_hash_table_add(stitches->stacks, fresh);
	return fresh;
}

/* The LBR follows user code only, so a kernel thread's says nothing. */
static bool has_user_part(struct cursor chain)
{
	while (chain.left)
		if (cursor_u64(&chain) == (u64)PERF_CONTEXT_USER)
			return true;
	return false;
}

static void visit_block(void *context, unsigned int worker G_GNUC_UNUSED, struct block *block)
{
	struct stitches *stitches = context;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		struct snapshot snapshot = { .time = sample.time, .tid = sample.tid };

		if (!event_has_lbr_calls(sample.event) || sample.branch_hw_index > UINT32_MAX ||
		    !has_user_part(sample.callchain))
			continue;
		snapshot.top = sample.branch_hw_index;
		snapshot.entries = intern_entries(stitches, &sample.branches);
		g_array_append_val(stitches->snapshots, snapshot);
	}
}

static int compare_snapshots(const void *snapshot_a, const void *snapshot_b)
{
	const struct snapshot *a = snapshot_a, *b = snapshot_b;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time);
}

/* The place in @before of the entry that is now the oldest; negative if it is not there. */
static s64 find_overlap(const struct snapshot *before, const struct snapshot *now, s64 depth)
{
	gsize size_before, size;
	const u8 *entries_before = g_bytes_get_data(before->entries, &size_before);
	const u8 *entries = g_bytes_get_data(now->entries, &size);
	/* The registers are a ring. As in perf, this is the oldest entry's plus one turn. */
	s64 bottom = depth + now->top + 1 - (s64)(size / BRANCH_ENTRY_SIZE);
	s64 place = before->top - bottom + (before->top > bottom ? 0 : depth);

	if (!size || place < 0 || place >= (s64)(size_before / BRANCH_ENTRY_SIZE))
		return -1;
	entries_before += place * BRANCH_ENTRY_SIZE;
	entries += size - BRANCH_ENTRY_SIZE;
	return memcmp(entries_before, entries, BRANCH_ENTRY_SIZE) == 0 ? place : -1;
}

/* The calls that @before held behind its entry @place, followed by those that it had lost. */
static const struct lost_call *calls_behind(struct stitches *stitches,
					    const struct snapshot *before, size_t place)
{
	gsize size;
	const void *data = g_bytes_get_data(before->entries, &size);
	struct cursor entries = cursor_over(data, size, stitches->recording->swap);
	size_t count = size / BRANCH_ENTRY_SIZE - place - 1;
	struct lost_call *calls;

	if (!count)
		return before->lost;
	calls = g_new(struct lost_call, count);
	g_ptr_array_add(stitches->calls, calls);
	cursor_slice(&entries, place + 1, BRANCH_ENTRY_SIZE);
	for (size_t i = 0; i < count; i++) {
		struct cursor entry = cursor_slice(&entries, 1, BRANCH_ENTRY_SIZE);

		calls[i].from = cursor_u64(&entry);
		calls[i].older = i + 1 < count ? &calls[i + 1] : before->lost;
	}
	return calls;
}

static void follow_threads(struct stitches *stitches)
{
	g_array_sort(stitches->snapshots, compare_snapshots);
	for (guint i = 1; i < stitches->snapshots->len; i++) {
		struct snapshot *now = &g_array_index(stitches->snapshots, struct snapshot, i);
		const struct snapshot *before = now - 1;
		s64 place;

		if (before->tid != now->tid)
			continue;
		place = find_overlap(before, now, stitches->recording->machine.max_branches);
		if (place >= 0)
			now->lost = calls_behind(stitches, before, place);
	}
}

struct stitches *stitches_read(struct session *session, GError **error)
{
	g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							     (GDestroyNotify)g_bytes_unref, NULL);
	struct stitches *stitches = g_new(struct stitches, 1);

	stitches->recording = session->recording;
	stitches->snapshots = g_array_new(false, false, sizeof(struct snapshot));
	stitches->calls = g_ptr_array_new_with_free_func(g_free);
	stitches->stacks = stacks;
	if (!session_scan_serial(session, visit_block, stitches, error)) {
		stitches_free(stitches);
		return NULL;
	}
	follow_threads(stitches);
	stitches->stacks = NULL;
	return stitches;
}

void stitches_free(struct stitches *stitches)
{
	g_array_unref(stitches->snapshots);
	g_ptr_array_unref(stitches->calls);
	g_free(stitches);
}

const struct lost_call *stitches_find(const struct stitches *stitches, const struct sample *sample)
{
	const struct snapshot key = { .time = sample->time, .tid = sample->tid };
	guint at;

	if (!g_array_binary_search(stitches->snapshots, &key, compare_snapshots, &at))
		return NULL;
	return g_array_index(stitches->snapshots, struct snapshot, at).lost;
}
