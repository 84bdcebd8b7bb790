/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/profile/tallies.h"

#include "util/base/numbering.h"
#include "util/base/sort.h"

/* The first tally of a stack, with the rest of its key. */
struct first_tally {
	u64 ip;
	u32 context, tally;
};

static struct tally *tally_at(const struct pile *tallies, size_t index)
{
	return (struct tally *)tallies->items + index;
}

static u32 new_tally(struct tallier *tallier)
{
	*pile_add(&tallier->tallies, struct tally) = (struct tally){ 0 };
	return (u32)tallier->tallies.count - 1;
}

static void merge_tally(struct tally *sum, const struct tally *more)
{
	u64 period = sum->period + more->period, count = sum->count + more->count;

	if (!sum->count || more->time < sum->time)
		*sum = *more;
	sum->period = period;
	sum->count = count;
}

static struct first_tally *first_of(const struct tallier *tallier, u32 stack)
{
	return (struct first_tally *)tallier->firsts.items + stack;
}

/* Most stacks are seen in just one context, and so need no place in the large table. */
static u32 find_tally(struct tallier *tallier, struct table_key key, bool has_stack)
{
	u32 index = (u32)(key.b >> 32);

	if (has_stack && index == tallier->firsts.count)
		*pile_add(&tallier->firsts, struct first_tally) =
			(struct first_tally){ key.a, (u32)key.b, new_tally(tallier) };
	if (has_stack && first_of(tallier, index)->ip == key.a &&
	    first_of(tallier, index)->context == (u32)key.b)
		return first_of(tallier, index)->tally;
	index = table_number(&tallier->keys, key);
	if (index == tallier->tally_of_key.count)
		*pile_add(&tallier->tally_of_key, u32) = new_tally(tallier);
	return ((const u32 *)tallier->tally_of_key.items)[index];
}

/* The tallies outgrow the CPU's cache. In short loops, their misses overlap. */
void tallier_flush(struct tallier *tallier)
{
	bool has_stacks = tallier->has_stacks;
	u32 indexes[TALLY_BATCH];

	for (size_t i = 0; i < tallier->nr_batched; i++) {
		u32 stack = (u32)(tallier->batch_keys[i].b >> 32);

		if (has_stacks && stack < tallier->firsts.count)
			prefetch(first_of(tallier, stack));
		table_prefetch(&tallier->keys, tallier->batch_keys[i]);
	}
	for (size_t i = 0; i < tallier->nr_batched; i++)
		indexes[i] = find_tally(tallier, tallier->batch_keys[i], has_stacks);
	for (size_t i = 0; i < tallier->nr_batched; i++)
		prefetch(tally_at(&tallier->tallies, indexes[i]));
	for (size_t i = 0; i < tallier->nr_batched; i++)
		merge_tally(tally_at(&tallier->tallies, indexes[i]), &tallier->batch[i]);
	tallier->nr_batched = 0;
}

struct pile tallier_finish(struct tallier *tallier)
{
	tallier_flush(tallier);
	table_clear(&tallier->keys);
	g_free(tallier->tally_of_key.items);
	pile_clear(&tallier->firsts);
	return tallier->tallies;
}

struct tallies *tallies_new(unsigned int nr_events)
{
	struct tallies *tallies = g_new0(struct tallies, 1);

	tallies->list = g_ptr_array_new();
	tallies->nr_samples = g_new0(u64, nr_events);
	tallies->piles = cleared_array_new(struct pile);
	g_array_set_clear_func(tallies->piles, (GDestroyNotify)pile_clear);
	return tallies;
}

static int by_time(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return tally_compare_times(((const struct keyed *)a)->item,
				   ((const struct keyed *)b)->item);
}

void tallies_list_by_time(GPtrArray *list, const struct pile *piles, guint nr_piles)
{
	g_autofree struct keyed *order = NULL;
	guint count = 0;

	for (guint i = 0; i < nr_piles; i++)
		count += (guint)piles[i].count;
	g_ptr_array_set_size(list, (gint)count);
	order = allocate_large(count, 2 * sizeof(*order));
	for (guint i = 0, at = 0; i < nr_piles; i++) {
		const struct tally *tallies = piles[i].items;

		for (size_t j = 0; j < piles[i].count; j++)
			order[at++] = (struct keyed){ tallies[j].time, &tallies[j] };
	}
	sort_keyed(order, order + list->len, list->len);
	sort_keyed_ties(order, list->len, by_time, NULL);
	for (guint i = 0; i < list->len; i++)
		list->pdata[i] = (void *)order[i].item;
}

void tallies_free(struct tallies *tallies)
{
	g_ptr_array_unref(tallies->list);
	g_array_unref(tallies->piles);
	g_free(tallies->nr_samples);
	g_free(tallies);
}

const struct code *tally_source_code(struct session *session, const struct tally *tally)
{
	return session_code(session, tally->from_mode, tally->pid, tally->time, tally->from);
}

struct branch tally_branch(const struct tally *tally)
{
	struct branch_traits traits = tally->branch;

	return (struct branch){ tally->from,	  tally->at,
				traits.cycles,	  traits.type,
				traits.new_type,  traits.mispredicted,
				traits.predicted, traits.in_transaction,
				traits.aborted };
}
