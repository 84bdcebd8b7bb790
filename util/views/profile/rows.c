/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/profile/rows.h"

#include "util/base/numbering.h"

#define PREFETCH_DISTANCE 16U
#define BATCH_SIZE 32U
#define FEWEST_CHAINS 4U
#define MOST_CHAINS 256U

/* Equal samples, and the frame of their chain at which the row's part of it starts. */
struct row_chain {
	const struct stack *stack;
	u32 count, first_frame;
};

/* A piece of a row's list. Thousands of arrays that grow side by side would be copied too often. */
struct row_chains {
	struct row_chains *next;
	u32 count, room;
	struct row_chain items[];
};

struct filler {
	struct profile_table *table;
	struct arena *chains;
	GHashTable *rows;    /* a set, found by parent and keys */
	struct table places; /* a task, and what place_of() gives or an inlined frame */
	GPtrArray *leaves;   /* by the index in places */
	GPtrArray *frames;   /* of the tally at hand, with children */
	const struct tally *tally;
	unsigned int member;
};

/* Where the tallies of an event go. */
struct destination {
	struct filler *filler;
	unsigned int member;
};

int profile_table_member(const struct profile_table *table, unsigned int index)
{
	for (unsigned int i = 0; i < table->nr_members; i++) {
		if (table->members[i].event->index == index)
			return (int)i;
	}
	return -1;
}

void profile_row_free(void *data)
{
	struct profile_row *row = data;

	g_clear_pointer(&row->rows, g_ptr_array_unref);
	g_free(row);
}

int profile_row_compare_keys(const struct profile_row *a, const struct profile_row *b)
{
	return spot_compare(&a->table->profile->order, a->level, &a->spot, &b->spot);
}

static guint hash_row(gconstpointer row)
{
	return ((const struct profile_row *)row)->hash;
}

static gboolean same_row(gconstpointer row_a, gconstpointer row_b)
{
	const struct profile_row *a = row_a, *b = row_b;

	return a->parent == b->parent && !profile_row_compare_keys(a, b);
}

/* perf calls a thread that has no name by its number. */
static const char *name_or_number(const struct profile *profile, const char *name, s32 tid)
{
	char number[sizeof(":-2147483648")];

	if (name)
		return name;
	g_snprintf(number, sizeof(number), ":%d", tid);
	return g_string_chunk_insert_const(profile->names, number);
}

static const char *last_name(const struct profile *profile, s32 tid, u64 time)
{
	const struct machine *machine = profile->session->machine;

	return name_or_number(profile,
			      machine_last_thread_name(machine, tid, time)
				      ?: machine_thread_name(machine, tid, time),
			      tid);
}

static struct profile_row *get_row(struct filler *filler, struct profile_row *parent,
				   const struct profile_spot *spot)
{
	struct profile_table *table = filler->table;
	const struct sort_order *order = &table->profile->order;
	struct profile_row wanted = { table, parent, .level = parent ? parent->level + 1 : 0,
				      .spot = *spot };
	struct profile_row *row;

	wanted.hash = spot_hash(order, wanted.level, spot) + g_direct_hash(parent);
	row = g_hash_table_lookup(filler->rows, &wanted);
	if (row)
		return row;
	row = g_malloc0(sizeof(*row) + table->nr_members * sizeof(*row->weights));
	*row = wanted;
	row->spot.thread_name = last_name(table->profile, spot->tid, filler->tally->time);
	row->spot.process_name = last_name(table->profile, spot->pid, filler->tally->time);
	if (row->level + 1 < order->nr_levels)
		row->rows = g_ptr_array_new_with_free_func(profile_row_free);
	g_ptr_array_add(parent ? parent->rows : table->rows, row);
	g_hash_table_add(filler->rows, row);
	return row;
}

static struct profile_spot spot_of(const struct profile *profile, const struct tally *tally)
{
	struct session *session = profile->session;
	const char *comm = machine_thread_name(session->machine, tally->tid, tally->time);
	const struct code *code = tally_code(session, tally);
	struct profile_spot spot = {
		.comm = name_or_number(profile, comm, tally->tid),
		.pid = tally->pid,
		.tid = tally->tid,
		.cpu = tally->cpu,
		.code = code,
	};

	if (profile->view != PROFILE_SAMPLES) {
		spot.from = tally_source_code(session, tally);
		spot.branch = tally_branch(tally);
	}
	return spot;
}

/* The row of @spot at the last level. */
static struct profile_row *get_leaf(struct filler *filler, const struct profile_spot *spot)
{
	struct profile_row *row = get_row(filler, NULL, spot);

	while (row->rows)
		row = get_row(filler, row, spot);
	return row;
}

static struct row_chain *room_for_chain(struct arena *arena, struct profile_row *row)
{
	struct row_chains *last = row->last_chains;

	if (G_UNLIKELY(!last || last->count == last->room)) {
		u32 room = last ? MIN(2 * last->room, MOST_CHAINS) : FEWEST_CHAINS;
		struct row_chains **link = last ? &last->next : &row->chains;

		last = arena_allocate(arena, sizeof(*last) + room * sizeof(*last->items));
		*last = (struct row_chains){ .room = room };
		row->last_chains = *link = last;
	}
	return &last->items[last->count++];
}

/* Counts the tally at hand among the children of @leaf and the rows above, once however often. */
static void add_chain(struct filler *filler, struct profile_row *leaf, guint first_frame)
{
	const struct tally *tally = filler->tally;

	if (leaf->weights[filler->member].last_tally == tally)
		return;
	for (struct profile_row *row = leaf; row; row = row->parent) {
		struct profile_weight *weight = &row->weights[filler->member];

		weight->children += weight->last_tally == tally ? 0 : tally->period;
		weight->last_tally = tally;
	}
	if (filler->member || !filler->table->profile->shows_chains)
		return;
	for (u64 left = tally->count; left; left -= MIN(left, UINT32_MAX))
		*room_for_chain(filler->chains, leaf) =
			(struct row_chain){ tally->stack, (u32)MIN(left, UINT32_MAX), first_frame };
	leaf->chain_period += tally->period;
	leaf->longest_chain = MAX(leaf->longest_chain, filler->frames->len - first_frame);
}

/* Codes with the same result are in one row, for any one task. */
static uintptr_t place_of(const struct filler *filler, const struct code *code,
			  const struct symbol *symbol)
{
	return symbol && !(filler->table->profile->order.inputs & READS_LINE) ? (uintptr_t)symbol
									      : (uintptr_t)code;
}

static void add_callers(struct filler *filler)
{
	const struct profile *profile = filler->table->profile;

	for (guint i = 0; i < filler->frames->len; i++) {
		const struct frame *frame = filler->frames->pdata[i];
		u32 index = number_of(&filler->places,
				      frame->inlined ? (uintptr_t)frame
						     : place_of(filler, frame->code, frame->symbol),
				      filler->tally->task);

		if (index == filler->leaves->len) {
			struct profile_spot spot = spot_of(profile, filler->tally);

			spot.code = frame->code;
			spot.inlined = frame->inlined ? frame->function : NULL;
			g_ptr_array_add(filler->leaves, get_leaf(filler, &spot));
		}
		add_chain(filler, filler->leaves->pdata[index], i);
	}
}

/* With call chains, many tallies have one code and task, and then nothing else decides the row. */
static struct profile_row *get_own_leaf(struct filler *filler, const struct code *code)
{
	const struct tally *tally = filler->tally;
	bool has_stack = filler->table->profile->stacks;
	u32 index = has_stack ? number_of(&filler->places, place_of(filler, code, code->symbol),
					  tally->task)
			      : TABLE_NONE;
	struct profile_spot spot;
	struct profile_row *leaf;

	if (index < filler->leaves->len)
		return filler->leaves->pdata[index];
	spot = spot_of(filler->table->profile, tally);
	leaf = get_leaf(filler, &spot);
	if (has_stack)
		g_ptr_array_add(filler->leaves, leaf);
	return leaf;
}

static void add_tally(struct filler *filler, const struct code *code)
{
	const struct profile *profile = filler->table->profile;
	const struct tally *tally = filler->tally;
	struct profile_row *leaf = get_own_leaf(filler, code);

	filler->table->members[filler->member].period += tally->period;
	for (struct profile_row *row = leaf; row; row = row->parent) {
		row->weights[filler->member].period += tally->period;
		row->weights[filler->member].count += tally->count;
	}
	if (!profile->stacks)
		return;
	if (profile->children)
		stack_list_frames(profile->stacks, tally->stack, filler->frames);
	add_chain(filler, leaf, 0);
	add_callers(filler);
}

static void start_filler(struct filler *filler, struct profile *profile,
			 struct profile_table *table)
{
	*filler = (struct filler){ table, &profile->chains, g_hash_table_new(hash_row, same_row),
				   .leaves = g_ptr_array_new(), .frames = g_ptr_array_new() };
}

static void finish_filler(struct filler *filler)
{
	g_hash_table_unref(filler->rows);
	table_clear(&filler->places);
	g_ptr_array_unref(filler->leaves);
	g_ptr_array_unref(filler->frames);
	profile_rank_rows(filler->table->profile, filler->table->rows);
}

/* The tallies are in time order, and so all over memory. In short loops, the misses overlap. */
static void add_batch(const struct profile *profile, const struct destination *destinations,
		      const struct tally *const *batch, size_t count)
{
	const struct code *codes[BATCH_SIZE];

	for (size_t i = 0; profile->stacks && i < count; i++)
		stack_prefetch(profile->stacks, batch[i]->stack, STACK_STEP_ITSELF);
	for (size_t i = 0; i < count; i++)
		prefetch(codes[i] = tally_code(profile->session, batch[i]));
	for (enum stack_step step = STACK_STEP_ADDRESSES;
	     profile->children && step <= STACK_STEP_NAMES; step++) {
		for (size_t i = 0; i < count; i++)
			stack_prefetch(profile->stacks, batch[i]->stack, step);
	}
	for (size_t i = 0; i < count; i++) {
		struct destination destination = destinations[batch[i]->event];

		if (batch[i]->is_block || !destination.filler)
			continue;
		destination.filler->tally = batch[i];
		destination.filler->member = destination.member;
		add_tally(destination.filler, codes[i]);
	}
}

void profile_fill_tables(struct profile *profile, const GPtrArray *tallies)
{
	g_autofree struct filler *fillers = g_new(struct filler, profile->tables->len);
	g_autofree struct destination *destinations =
		g_new0(struct destination, profile->session->recording->nr_events);

	for (guint i = 0; i < profile->tables->len; i++) {
		struct profile_table *table = profile->tables->pdata[i];

		start_filler(&fillers[i], profile, table);
		for (unsigned int member = 0; member < table->nr_members; member++)
			destinations[table->members[member].event->index] =
				(struct destination){ &fillers[i], member };
	}
	for (guint first = 0; first < tallies->len; first += BATCH_SIZE) {
		for (guint i = first + BATCH_SIZE; i < MIN(first + 2 * BATCH_SIZE, tallies->len);
		     i++) {
			prefetch(tallies->pdata[i]);
			prefetch(&((const struct tally *)tallies->pdata[i])->branch);
		}
		add_batch(profile, destinations, (const void *)(tallies->pdata + first),
			  MIN(tallies->len - first, BATCH_SIZE));
	}
	for (guint i = 0; i < profile->tables->len; i++)
		finish_filler(&fillers[i]);
}

struct call_tree *profile_row_chains(const struct profile_row *row, u64 least_period)
{
	struct call_tree *tree;

	if (!row->chains || row->chain_period < least_period)
		return NULL;
	tree = call_tree_new(row->table->profile->stacks);
	for (const struct row_chains *piece = row->chains; piece; piece = piece->next) {
		const struct row_chain *chains = piece->items;

		for (u32 i = 0; i < piece->count; i++) {
			stack_prefetch(tree->stacks,
				       chains[MIN(i + PREFETCH_DISTANCE, piece->count - 1)].stack,
				       STACK_STEP_ITSELF);
			call_tree_add_part(tree, chains[i].stack, chains[i].first_frame,
					   chains[i].count);
		}
	}
	call_tree_grow(tree, least_period);
	return tree;
}
