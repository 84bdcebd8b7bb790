/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/profile/rows.h"

#include "util/base/numbering.h"

#define BATCH_SIZE 32U

struct filler {
	struct profile_table *table;
	GHashTable *rows;	   /* a set, found by parent and keys */
	struct table places;	   /* a task, and what place_of() gives or an inlined frame */
	GPtrArray *leaves;	   /* by the index in places */
	const struct tally *tally; /* at hand */
};

/* Where the tallies of an event go. */
struct destination {
	struct filler *filler;
	unsigned int member;
};

struct fillers {
	struct destination *destinations; /* by event */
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

/* Codes with the same result are in one row, for any one task. */
static uintptr_t place_of(const struct filler *filler, const struct code *code)
{
	return code->symbol && !(filler->table->profile->order.inputs & READS_LINE)
		       ? (uintptr_t)code->symbol
		       : (uintptr_t)code;
}

unsigned int fillers_member(const struct fillers *fillers, const struct tally *tally)
{
	return fillers->destinations[tally->event].member;
}

/* With call chains, many tallies have one code and task, and then nothing else decides the row. */
struct profile_row *fillers_leaf(struct fillers *fillers, const struct tally *tally,
				 const struct frame *frame)
{
	struct filler *filler = fillers->destinations[tally->event].filler;
	const struct profile *profile = filler->table->profile;
	const struct code *code = frame ? frame->code : tally_code(profile->session, tally);
	bool is_inlined = frame && frame->inlined;
	u32 index = number_of(&filler->places,
			      is_inlined ? (uintptr_t)frame : place_of(filler, code), tally->task);

	if (index == filler->leaves->len) {
		struct profile_spot spot = spot_of(profile, tally);

		spot.code = code;
		spot.inlined = is_inlined ? frame->function : NULL;
		filler->tally = tally;
		g_ptr_array_add(filler->leaves, get_leaf(filler, &spot));
	}
	return filler->leaves->pdata[index];
}

void profile_row_add(struct profile_row *row, unsigned int member, struct profile_weight weight)
{
	row->weights[member].period += weight.period;
	row->weights[member].count += weight.count;
	row->weights[member].children += weight.children;
	if (!row->parent)
		row->table->members[member].period += weight.period;
}

static void add_tally(const struct fillers *fillers, const struct tally *tally)
{
	struct destination to = fillers->destinations[tally->event];
	struct profile_spot spot;

	if (tally->is_block || !to.filler)
		return;
	spot = spot_of(to.filler->table->profile, tally);
	to.filler->tally = tally;
	for (struct profile_row *row = get_leaf(to.filler, &spot); row; row = row->parent)
		profile_row_add(row, to.member,
				(struct profile_weight){ tally->period, .count = tally->count });
}

/* The tallies are in time order, and so all over memory. In short loops, the misses overlap. */
static void add_without_chains(struct session *session, const struct fillers *fillers,
			       const GPtrArray *tallies)
{
	for (guint first = 0, end; first < tallies->len; first = end) {
		end = MIN(first + BATCH_SIZE, tallies->len);
		for (guint i = end; i < MIN(end + BATCH_SIZE, tallies->len); i++) {
			prefetch(tallies->pdata[i]);
			prefetch(&((const struct tally *)tallies->pdata[i])->branch);
		}
		for (guint i = first; i < end; i++)
			prefetch(tally_code(session, tallies->pdata[i]));
		for (guint i = first; i < end; i++)
			add_tally(fillers, tallies->pdata[i]);
	}
}

static void finish_filler(struct filler *filler)
{
	g_hash_table_unref(filler->rows);
	table_clear(&filler->places);
	g_ptr_array_unref(filler->leaves);
	profile_rank_rows(filler->table->profile, filler->table->rows);
}

void profile_fill_tables(struct profile *profile, struct tallies *tallies)
{
	g_autofree struct filler *all = g_new(struct filler, profile->tables->len);
	g_autofree struct destination *destinations =
		g_new0(struct destination, profile->session->recording->nr_events);
	struct fillers fillers = { destinations };

	for (guint i = 0; i < profile->tables->len; i++) {
		struct profile_table *table = profile->tables->pdata[i];

		all[i] = (struct filler){ table, g_hash_table_new(hash_row, same_row),
					  .leaves = g_ptr_array_new() };
		for (unsigned int member = 0; member < table->nr_members; member++)
			destinations[table->members[member].event->index] =
				(struct destination){ &all[i], member };
	}
	if (profile->stacks) {
		profile->chains = chain_sums_new(profile, &fillers, tallies);
	} else {
		tallies_list_by_time(tallies->list, (const struct pile *)tallies->piles->data,
				     tallies->piles->len);
		add_without_chains(profile->session, &fillers, tallies->list);
	}
	for (guint i = 0; i < profile->tables->len; i++)
		finish_filler(&all[i]);
}
