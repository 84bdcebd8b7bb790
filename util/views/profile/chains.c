/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds tallies with call chains to the rows of their frames. There may be nearly a tally for each
 * sample, but they have few addresses. So each worker lists the steps of its tallies: an address
 * with a task. Only the different steps need names and rows, which takes one thread. Then each
 * worker adds up its own tallies.
 */
#include "util/views/profile/rows.h"

#include "util/base/numbering.h"
#include "util/base/parallel.h"

#define AHEAD 16U
#define FEWEST_CHAINS 6U
#define MOST_CHAINS 512U
#define OWN_CODE UINT32_MAX

/* A tally, and the frame of its chain at which the row's part of it starts. */
struct row_chain {
	u32 tally;
	u16 hop, frame;
};

/* A piece of a list. Thousands of arrays that grow side by side would be copied too often. */
struct piece {
	struct piece *next;
	size_t count;
	struct row_chain items[];
};

/* One worker's chains of one row, in time order. */
struct row_chains {
	struct row_chains *next; /* another worker's */
	const struct tally *tallies;
	struct piece *first;
};

/* What one worker adds to one member of a row. */
struct sum {
	struct profile_weight weight;
	u32 parent;	/* the index of that row's sum, or TABLE_NONE */
	u32 last_tally; /* the index, plus 1, of the last one that added to children */
	bool wants_chains;
	u32 longest_chain;
	u64 chain_period;
	struct piece *first, *last;
	struct row_chain *next, *end; /* the room that the last piece has left */
};

struct step {
	const struct tally *tally; /* the earliest */
	u32 hop;		   /* its index in that one's stack, or OWN_CODE */
	u32 worker;
};

/* The sums of the rows of a step's frames are so many in `leaves`. */
struct step_frames {
	u32 first, count;
};

struct adder {
	GPtrArray *by_time;
	bool callers_first;

	struct table own_steps, hop_steps; /* -> index in the next two */
	struct pile own_numbers, hop_numbers;
	struct pile steps;
	struct pile trails; /* u32: for each tally, how many steps it has, and then those */

	struct step_frames *frames; /* by step */
	struct pile leaves;	    /* u32: indexes in sums */
	struct table rows;	    /* a row and a member -> index in sums */
	struct pile sums;

	const struct pile *tallies; /* these two outlast the others */
	struct arena chains;
} WORKER_LOCAL;

struct chain_sums {
	const struct profile *profile;
	struct adder *adders;
	unsigned int nr_adders;
	GArray *piles; /* of the tallies */
};

static u32 *u32_at(const struct pile *pile, size_t index)
{
	return (u32 *)pile->items + index;
}

static const struct tally *first_tally(const struct adder *adder)
{
	return adder->tallies->items;
}

static struct sum *sum_at(const struct adder *adder, u32 index)
{
	return (struct sum *)adder->sums.items + index;
}

static ALWAYS_INLINE u32 number_step(struct adder *adder, struct table_key key, struct step step)
{
	struct table *keys = step.hop == OWN_CODE ? &adder->own_steps : &adder->hop_steps;
	struct pile *numbers = step.hop == OWN_CODE ? &adder->own_numbers : &adder->hop_numbers;
	u32 index = table_number(keys, key);

	if (index == numbers->count) {
		*pile_add(numbers, u32) = (u32)adder->steps.count;
		*pile_add(&adder->steps, struct step) = step;
	}
	return *u32_at(numbers, index);
}

static struct table_key hop_key(const struct tally *tally, u32 hop)
{
	return (struct table_key){ hop, (u64)tally->task << 16 | tally->event };
}

static void list_hop_steps(struct adder *adder, struct step step, const u32 *hops, size_t count)
{
	for (step.hop = 0; step.hop < count; step.hop++)
		*pile_add(&adder->trails, u32) =
			number_step(adder, hop_key(step.tally, hops[step.hop]), step);
}

static void prefetch_hop_steps(const struct adder *adder, const struct tally *tally)
{
	const u32 *hops;

	for (size_t i = 0, count = stack_hops(tally->stack, &hops); i < count; i++)
		table_prefetch(&adder->hop_steps, hop_key(tally, hops[i]));
}

static const struct tally *tally_ahead(const struct adder *adder, guint index)
{
	return adder->by_time->pdata[MIN(index, adder->by_time->len - 1)];
}

static struct table_key own_key(const struct tally *tally)
{
	return (struct table_key){ tally->at, tally->context };
}

/* Mostly it is the innermost of the @nr_hops @hops, and needs no step of its own. */
static u32 number_own_step(struct adder *adder, struct step step, const u32 *hops, size_t nr_hops)
{
	if (!nr_hops || !stack_has_own_code(step.tally->stack))
		return number_step(adder, own_key(step.tally), step);
	step.hop = adder->callers_first ? (u32)nr_hops - 1 : 0;
	return number_step(adder, hop_key(step.tally, hops[step.hop]), step);
}

static void list_steps(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	const struct chain_sums *sums = context;
	struct adder *adder = &sums->adders[index];

	tallies_list_by_time(adder->by_time, adder->tallies, 1);
	for (guint i = 0; i < adder->by_time->len; i++) {
		struct step step = { adder->by_time->pdata[i], OWN_CODE, (u32)index };
		const u32 *hops = NULL;
		size_t nr_hops = sums->profile->children ? stack_hops(step.tally->stack, &hops) : 0;

		prefetch(tally_ahead(adder, i + 2 * AHEAD));
		prefetch(&tally_ahead(adder, i + 2 * AHEAD)->context);
		stack_prefetch(tally_ahead(adder, i + AHEAD)->stack);
		table_prefetch(&adder->own_steps, own_key(tally_ahead(adder, i + AHEAD)));
		table_prefetch_key(&adder->own_steps, own_key(tally_ahead(adder, i + AHEAD / 2)));
		prefetch_hop_steps(adder, tally_ahead(adder, i + AHEAD / 2));
		*pile_add(&adder->trails, u32) = (u32)nr_hops + 1;
		*pile_add(&adder->trails, u32) = number_own_step(adder, step, hops, nr_hops);
		list_hop_steps(adder, step, hops, nr_hops);
	}
	table_clear(&adder->own_steps);
	table_clear(&adder->hop_steps);
	g_free(adder->own_numbers.items);
	g_free(adder->hop_numbers.items);
	adder->frames = g_new(struct step_frames, adder->steps.count);
}

static u32 sum_of(struct adder *adder, const struct profile_row *row, unsigned int member)
{
	u32 index = table_find(&adder->rows, (struct table_key){ (uintptr_t)row, member }), parent;

	if (index != TABLE_NONE)
		return index;
	parent = row->parent ? sum_of(adder, row->parent, member) : TABLE_NONE;
	*pile_add(&adder->sums, struct sum) =
		(struct sum){ .parent = parent,
			      .wants_chains = !member && row->table->profile->shows_chains };
	return number_of(&adder->rows, (uintptr_t)row, member);
}

static void find_rows(const struct chain_sums *sums, struct fillers *fillers,
		      const struct step *step)
{
	struct adder *adder = &sums->adders[step->worker];
	const struct named_hop *hop =
		step->hop == OWN_CODE
			? NULL
			: stack_name_hop(sums->profile->stacks, step->tally->stack, step->hop);
	struct step_frames frames = { (u32)adder->leaves.count, hop ? (u32)hop->nr_frames : 1 };

	for (u32 i = 0; i < frames.count; i++)
		*pile_add(&adder->leaves, u32) = sum_of(
			adder, fillers_leaf(fillers, step->tally, hop ? &hop->frames[i] : NULL),
			fillers_member(fillers, step->tally));
	adder->frames[step - (const struct step *)adder->steps.items] = frames;
}

static void prefetch_steps(const struct pile *steps, size_t next)
{
	const struct step *all = steps->items;
	const struct tally *far = all[MIN(next + AHEAD, steps->count - 1)].tally;

	prefetch(far);
	prefetch(&far->context);
	stack_prefetch(all[MIN(next + AHEAD / 2, steps->count - 1)].tally->stack);
}

/* Each worker's steps are in time order already. */
static void find_all_rows(const struct chain_sums *sums, struct fillers *fillers)
{
	g_autofree size_t *nr_done = g_new0(size_t, sums->nr_adders);

	for (;;) {
		const struct step *earliest = NULL;

		for (unsigned int i = 0; i < sums->nr_adders; i++) {
			const struct pile *steps = &sums->adders[i].steps;
			const struct step *next;

			if (nr_done[i] == steps->count)
				continue;
			next = (const struct step *)steps->items + nr_done[i];
			if (!earliest || tally_compare_times(next->tally, earliest->tally) < 0)
				earliest = next;
		}
		if (!earliest)
			return;
		prefetch_steps(&sums->adders[earliest->worker].steps, ++nr_done[earliest->worker]);
		find_rows(sums, fillers, earliest);
	}
}

/* It counts as full until the sum is finished. */
static void add_piece(struct adder *adder, struct sum *sum)
{
	size_t room = sum->last ? MIN(2 * sum->last->count, MOST_CHAINS) : FEWEST_CHAINS;
	struct piece *piece =
		arena_allocate(&adder->chains, sizeof(*piece) + room * sizeof(*piece->items));

	*piece = (struct piece){ .count = room };
	*(sum->last ? &sum->last->next : &sum->first) = piece;
	sum->last = piece;
	sum->next = piece->items;
	sum->end = piece->items + room;
}

/* Counts a tally among the children of the sum @leaf and of those above, once however often. */
static inline void add_chain(struct adder *adder, u32 leaf, struct row_chain chain, u64 period,
			     u32 length)
{
	struct sum *own = sum_at(adder, leaf);

	if (own->last_tally == chain.tally + 1)
		return;
	for (u32 at = leaf; at != TABLE_NONE; at = sum_at(adder, at)->parent) {
		struct sum *sum = sum_at(adder, at);

		sum->weight.children += sum->last_tally == chain.tally + 1 ? 0 : period;
		sum->last_tally = chain.tally + 1;
	}
	if (!own->wants_chains)
		return;
	if (G_UNLIKELY(own->next == own->end))
		add_piece(adder, own);
	*own->next++ = chain;
	own->chain_period += period;
	own->longest_chain = MAX(own->longest_chain, length);
}

/* The first of its @steps is its own code. */
static void add_tally(struct adder *adder, const struct tally *tally, const u32 *steps,
		      u32 nr_steps)
{
	struct step_frames at_own = adder->frames[*steps];
	u32 not_inlined = at_own.first + (adder->callers_first ? 0 : at_own.count - 1);
	u32 own = *u32_at(&adder->leaves, not_inlined), nr_frames = 0;
	struct row_chain chain = { (u32)(tally - first_tally(adder)), 0, 0 };

	for (u32 at = own; at != TABLE_NONE; at = sum_at(adder, at)->parent) {
		sum_at(adder, at)->weight.period += tally->period;
		sum_at(adder, at)->weight.count += tally->count;
	}
	for (u32 i = 1; i < nr_steps; i++)
		nr_frames += adder->frames[steps[i]].count;
	add_chain(adder, own, chain, tally->period, nr_frames);
	for (u32 i = 1; i < nr_steps; i++) {
		struct step_frames frames = adder->frames[steps[i]];

		chain.hop = (u16)(i - 1);
		for (chain.frame = 0; chain.frame < frames.count; chain.frame++)
			add_chain(adder, *u32_at(&adder->leaves, frames.first + chain.frame), chain,
				  tally->period, nr_frames--);
	}
}

static void add_tallies(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	struct adder *adder = &((const struct chain_sums *)context)->adders[index];
	const u32 *trail = adder->trails.items;

	for (guint i = 0; i < adder->by_time->len; i++, trail += 1 + *trail) {
		prefetch(tally_ahead(adder, i + AHEAD));
		add_tally(adder, adder->by_time->pdata[i], trail + 1, *trail);
	}
}

/* Adds its sums to their rows, and frees all that the call trees do not need. */
static void finish_adder(struct adder *adder)
{
	for (u32 i = 0; i < adder->rows.count; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer */
		struct profile_row *row = (struct profile_row *)(uintptr_t)adder->rows.keys[i].a;
		const struct sum *sum = sum_at(adder, i);

		profile_row_add(row, (unsigned int)adder->rows.keys[i].b, sum->weight);
		if (!sum->last)
			continue;
		sum->last->count = (size_t)(sum->next - sum->last->items);
		row->chains = arena_copy(
			&adder->chains,
			&(struct row_chains){ row->chains, first_tally(adder), sum->first },
			sizeof(*row->chains));
		row->chain_period += sum->chain_period;
		row->longest_chain = MAX(row->longest_chain, sum->longest_chain);
	}
	g_ptr_array_unref(adder->by_time);
	pile_clear(&adder->steps);
	pile_clear(&adder->trails);
	g_free(adder->frames);
	g_free(adder->leaves.items);
	table_clear(&adder->rows);
	pile_clear(&adder->sums);
}

struct chain_sums *chain_sums_new(const struct profile *profile, struct fillers *fillers,
				  const struct tallies *tallies)
{
	struct chain_sums *sums = g_new(struct chain_sums, 1);
	unsigned int count = tallies->piles->len;

	*sums = (struct chain_sums){ profile, workers_new(struct adder, count), count,
				     g_array_ref(tallies->piles) };
	for (unsigned int i = 0; i < count; i++)
		sums->adders[i] =
			(struct adder){ g_ptr_array_new(),
					stacks_options(profile->stacks)->callers_first,
					.tallies = &g_array_index(tallies->piles, struct pile, i) };
	parallel_for(count, count, list_steps, sums);
	find_all_rows(sums, fillers);
	parallel_for(count, count, add_tallies, sums);
	for (unsigned int i = 0; i < count; i++)
		finish_adder(&sums->adders[i]);
	return sums;
}

void chain_sums_free(struct chain_sums *sums)
{
	for (unsigned int i = 0; i < sums->nr_adders; i++)
		arena_clear(&sums->adders[i].chains);
	g_array_unref(sums->piles);
	free(sums->adders);
	g_free(sums);
}

/* A place in one worker's list. */
struct chain_cursor {
	const struct tally *tallies;
	const struct piece *piece;
	size_t index;
};

static const struct tally *tally_at(const struct chain_cursor *cursor, size_t ahead)
{
	const struct piece *piece = cursor->piece;

	return &cursor->tallies[piece->items[MIN(cursor->index + ahead, piece->count - 1)].tally];
}

/* In time order, so that the same chain is the first at each node with any number of workers. */
static void add_to_tree(struct call_tree *tree, struct chain_cursor *cursors, size_t count)
{
	while (count) {
		struct chain_cursor *next = cursors;

		for (size_t i = 1; i < count; i++) {
			if (tally_compare_times(tally_at(&cursors[i], 0), tally_at(next, 0)) < 0)
				next = &cursors[i];
		}
		prefetch(tally_at(next, AHEAD));
		prefetch(&tally_at(next, AHEAD)->stack);
		stack_prefetch(tally_at(next, AHEAD / 2)->stack);
		call_tree_add_part(tree, tally_at(next, 0)->stack,
				   next->piece->items[next->index].hop,
				   next->piece->items[next->index].frame, tally_at(next, 0)->count);
		if (++next->index == next->piece->count)
			*next = (struct chain_cursor){ next->tallies, next->piece->next, 0 };
		if (!next->piece)
			*next = cursors[--count];
	}
}

struct call_tree *profile_row_chains(const struct profile_row *row, u64 least_period)
{
	struct chain_cursor cursors[MAX_WORKERS];
	struct call_tree *tree;
	size_t count = 0;

	if (!row->chains || row->chain_period < least_period)
		return NULL;
	for (const struct row_chains *chains = row->chains; chains; chains = chains->next)
		cursors[count++] = (struct chain_cursor){ chains->tallies, chains->first, 0 };
	tree = call_tree_new(row->table->profile->stacks);
	add_to_tree(tree, cursors, count);
	call_tree_grow(tree, least_period);
	return tree;
}
