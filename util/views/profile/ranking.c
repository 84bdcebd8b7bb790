/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which rows of a profile are shown, and in what order. */
#include "util/views/profile/rows.h"

/* Of two with the same children in a flat table, the caller comes first. */
static int by_falling_children(const struct profile_row *a, const struct profile_row *b)
{
	const struct profile *profile = a->table->profile;
	int result = COMPARE(b->weights->children, a->weights->children);
	int longer_first = COMPARE(b->longest_chain, a->longest_chain);

	if (result || profile->hierarchy)
		return result;
	return stacks_options(profile->stacks)->callers_first ? longer_first : -longer_first;
}

static int by_falling_weight(const void *row_a, const void *row_b)
{
	const struct profile_row *a = *(void *const *)row_a, *b = *(void *const *)row_b;
	int result = COMPARE(b->is_shown, a->is_shown);

	if (!result && a->table->profile->children)
		result = by_falling_children(a, b);
	for (unsigned int i = 0; !result && i < a->table->nr_members; i++)
		result = COMPARE(b->weights[i].period, a->weights[i].period);
	return result ?: profile_row_compare_keys(a, b);
}

static void sum_history(const struct call_node *node, struct history_sums *sums)
{
	if (node->branches) {
		sums->count += node->branches->count;
		sums->predicted += node->branches->predicted;
		sums->aborted += node->branches->aborted;
		sums->cycles += node->branches->cycles;
	}
	for (const struct call_node *child = node->children; child; child = child->next)
		sum_history(child, sums);
}

static bool reaches_limit(const struct profile_row *row)
{
	const struct profile *profile = row->table->profile;
	u64 period = profile->children ? row->weights->children : row->weights->period;

	return percent_of(period, row->table->members->period) >= profile->percent_limit;
}

void profile_rank_rows(const struct profile *profile, GPtrArray *rows)
{
	for (guint i = 0; i < rows->len; i++) {
		struct profile_row *row = rows->pdata[i];
		AUTO(call_tree_free)
		struct call_tree *tree =
			profile->order.inputs & READS_HISTORY ? profile_row_chains(row, 0) : NULL;

		if (tree)
			sum_history(&tree->root, &row->history);
		if (row->rows)
			profile_rank_rows(profile, row->rows);
		row->is_shown = reaches_limit(row);
	}
	g_ptr_array_sort(rows, by_falling_weight);
}

guint profile_count_shown(const GPtrArray *rows)
{
	guint count = 0;

	while (count < rows->len && ((const struct profile_row *)rows->pdata[count])->is_shown)
		count++;
	return count;
}
