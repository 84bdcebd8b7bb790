/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who waited for whom, and when: each contended sample counts once in each of these sums. */
#include "util/advice/describe/parts.h"

#include "util/base/numbering.h"

struct party {
	struct finding_party shown;
	u64 nr_waits;
	u32 number;
};

/* Threads or nodes, and how often each waited for each other. */
struct roster {
	struct table party_numbers;
	GArray *parties;
	struct table pairs; /* the numbers of a waiter and of a holder */
	GArray *nr_waits;   /* u64, by pairs */
};

/* Who made an access. */
struct actor {
	const struct function *function; /* NULL for nobody */
	u64 thread;			 /* see thread_key() */
	u32 access;			 /* its index on the line */
	bool writes;
};

/* The two latest accesses of some kind that came from different threads. */
struct latest {
	struct actor actors[2];
};

struct tally {
	const struct describer *describer;
	struct finding *finding;
	struct roster threads, nodes;
	struct table pair_numbers;
	struct table writing_code; /* struct code * that studies have found to write */
	GArray *pairs;		   /* struct finding_pair */
};

static struct party *find_party(struct roster *roster, u64 id)
{
	u32 number = number_of(&roster->party_numbers, 0, id);
	struct party *party = numbered_item(roster->parties, struct party, number);

	party->shown.id = id;
	party->number = number;
	party->nr_waits++;
	return party;
}

static void count_wait(struct roster *roster, u32 waiter, u32 holder)
{
	++*numbered_item(roster->nr_waits, u64, number_of(&roster->pairs, waiter, holder));
}

static u32 thread_party(struct tally *tally, const struct access *access)
{
	struct party *party = find_party(&tally->threads, (u32)access->tid);

	if (party->nr_waits == 1)
		party->shown.name = machine_thread_name(
			tally->describer->contention->session->machine, access->tid, access->time);
	return party->number;
}

/* Of the accesses of @line with these indexes. */
static void count_parties(struct tally *tally, const struct contended_line *line, u32 waiting,
			  u32 holding)
{
	struct access waiter = line_access(line, waiting), holder = line_access(line, holding);
	const struct topology *topology = tally->describer->contention->session->topology;
	int waiter_node = topology_cpu_node(topology, waiter.cpu);
	int holder_node = topology_cpu_node(topology, holder.cpu);
	u32 first = thread_party(tally, &waiter);

	count_wait(&tally->threads, first, thread_party(tally, &holder));
	if (waiter_node == NO_NODE || holder_node == NO_NODE)
		return;
	first = find_party(&tally->nodes, topology->node_ids[waiter_node])->number;
	count_wait(&tally->nodes, first,
		   find_party(&tally->nodes, topology->node_ids[holder_node])->number);
}

static void count_pair(struct tally *tally, const struct actor *waiter, const struct actor *holder)
{
	struct finding_pair key = { .reader = waiter->function->stable_name };
	struct finding_pair *pair;

	if (holder && holder->writes)
		key.writer = holder->function->stable_name;
	else if (holder && waiter->writes)
		key = (struct finding_pair){ holder->function->stable_name, key.reader, 0 };
	pair = numbered_item(
		tally->pairs, struct finding_pair,
		number_of(&tally->pair_numbers, (uintptr_t)key.reader, (uintptr_t)key.writer));
	key.contended = pair->contended + 1;
	*pair = key;
}

static void count_time(struct tally *tally, u64 time)
{
	const struct contention *contention = tally->describer->contention;
	double part;

	if (!tally->finding->nr_slices)
		return;
	time = CLAMP(time, contention->totals.first_time, contention->totals.last_time);
	part = (double)(time - contention->totals.first_time) /
	       (double)(contention->totals.last_time - contention->totals.first_time);
	tally->finding->timeline[MIN((size_t)(part * MAX_TIME_SLICES), MAX_TIME_SLICES - 1)]++;
}

static void remember(struct latest *latest, struct actor actor)
{
	if (latest->actors[0].thread != actor.thread)
		latest->actors[1] = latest->actors[0];
	latest->actors[0] = actor;
}

/* The latest of another thread than @actor's; or NULL. */
static const struct actor *recall(const struct latest *latest, struct actor actor)
{
	const struct actor *other = &latest->actors[latest->actors[0].thread == actor.thread];

	return other->function ? other : NULL;
}

/* @study is that of @line, or NULL. */
static ALWAYS_INLINE struct actor actor_at(const struct tally *tally,
					   const struct contended_line *line,
					   const struct study *study, u32 index)
{
	struct access access = line_access(line, index);
	const struct spot *spot = study ? study_spot(study, index) : NULL;
	const struct code *code;

	if (spot)
		return (struct actor){ spot->function, thread_key(&access), index, spot->writes };
	code = access_code(tally->describer->contention->session, &access);
	return (struct actor){ code_function(code), thread_key(&access), index,
			       access.counters & WRITING ||
				       table_find(&tally->writing_code,
						  (struct table_key){ (uintptr_t)code, 0 }) !=
					       TABLE_NONE };
}

/* Where @actor is the first, or the first of another thread, it goes to @earliest. */
static void foresee(struct latest *earliest, struct actor actor)
{
	if (!earliest->actors[0].function)
		earliest->actors[0] = actor;
	else if (!earliest->actors[1].function && earliest->actors[0].thread != actor.thread)
		earliest->actors[1] = actor;
}

/* The culprit is the last write by another thread; failing that, its last access. */
static void count_line(struct tally *tally, const struct contended_line *line,
		       const struct study *study)
{
	struct latest writes = { 0 }, any = { 0 };

	/* The earliest accesses get the culprits that follow them. Two writers do for all. */
	for (u32 i = 0; i < line->nr_accesses && !writes.actors[1].function; i++) {
		struct actor actor = actor_at(tally, line, study, i);

		foresee(actor.writes ? &writes : &any, actor);
	}
	for (u32 i = 0; i < line->nr_accesses; i++) {
		struct actor actor = actor_at(tally, line, study, i);
		const struct actor *culprit = recall(&writes, actor) ?: recall(&any, actor);
		struct access access = line_access(line, i);

		if (is_contended(&access)) {
			count_time(tally, access.time);
			count_pair(tally, &actor, culprit);
			if (culprit)
				count_parties(tally, line, i, culprit->access);
		}
		remember(actor.writes ? &writes : &any, actor);
	}
}

/* A hardware sample of an update may show only its load. */
static void find_writing_code(struct tally *tally, const struct study *study)
{
	for (const struct spot *spot = study->spots; spot < study->spots + study->nr_spots;
	     spot++) {
		if (spot->writes && !(spot->first->counters & WRITING))
			number_of(&tally->writing_code, (uintptr_t)spot->code, 0);
	}
}

static void count_set(struct tally *tally, const struct line_set *set)
{
	const struct contended_line *const *lines = (const void *)set->lines->pdata;

	for (guint i = 0; i < set->studies->len; i++)
		find_writing_code(tally, line_set_study(set, i));
	for (guint i = 0, next = 0; i < set->lines->len; i++) {
		const struct study *study = line_set_next_study(set, lines[i], &next);

		line_set_prefetch(set, i);
		count_line(tally, study ? &study->line : lines[i], study);
	}
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(((const struct party *)left)->shown.id,
		       ((const struct party *)right)->shown.id);
}

static int compare_activity(const void *left, const void *right)
{
	const struct party *a = left, *b = right;

	return COMPARE(b->nr_waits, a->nr_waits) ?: compare_ids(a, b);
}

static void keep_matrix(struct findings *owner, struct roster *roster,
			struct finding_matrix *matrix)
{
	size_t count = MIN(roster->parties->len, MAX_FINDING_PARTIES);
	/* By a party's number: its place in the matrix plus 1, or 0 if it is left out. */
	g_autofree size_t *places = g_new0(size_t, roster->parties->len + 1);

	matrix->nr_parties = count;
	matrix->nr_parties_left_out = roster->parties->len - count;
	matrix->parties = findings_alloc(owner, count, sizeof(*matrix->parties));
	matrix->nr_cells = count * count;
	matrix->cells = findings_alloc(owner, matrix->nr_cells, sizeof(*matrix->cells));

	g_array_sort(roster->parties, compare_activity);
	g_array_sort(g_array_set_size(roster->parties, count), compare_ids);
	for (size_t i = 0; i < count; i++) {
		const struct party *party = &g_array_index(roster->parties, struct party, i);

		matrix->parties[i].id = party->shown.id;
		matrix->parties[i].name = findings_text(owner, party->shown.name);
		places[party->number] = i + 1;
	}
	for (u32 i = 0; i < roster->pairs.count; i++) {
		size_t row = places[roster->pairs.keys[i].a],
		       column = places[roster->pairs.keys[i].b];

		if (row && column)
			matrix->cells[(row - 1) * count + column - 1] =
				g_array_index(roster->nr_waits, u64, i);
	}
}

static int compare_pairs(const void *left, const void *right)
{
	const struct finding_pair *a = left, *b = right;

	return COMPARE(b->contended, a->contended) ?:
		       strcmp(a->reader, b->reader) ?: g_strcmp0(a->writer, b->writer);
}

static void keep_pairs(struct findings *owner, GArray *pairs, struct finding *finding)
{
	g_array_sort(pairs, compare_pairs);
	finding->nr_pairs = MIN(pairs->len, MAX_FINDING_PAIRS);
	finding->nr_pairs_left_out = pairs->len - finding->nr_pairs;
	finding->pairs = findings_keep(owner, pairs, finding->nr_pairs);
	for (size_t i = 0; i < finding->nr_pairs; i++) {
		finding->pairs[i].reader = findings_text(owner, finding->pairs[i].reader);
		finding->pairs[i].writer = findings_text(owner, finding->pairs[i].writer);
	}
}

static struct roster roster_new(void)
{
	return (struct roster){ .parties = cleared_array_new(struct party),
				.nr_waits = cleared_array_new(u64) };
}

static void roster_clear(struct roster *roster)
{
	table_clear(&roster->party_numbers);
	g_array_unref(roster->parties);
	table_clear(&roster->pairs);
	g_array_unref(roster->nr_waits);
}

void describe_pairs(const struct describer *describer, const struct line_set *set,
		    struct finding *finding)
{
	g_autoptr(GArray) pairs = cleared_array_new(struct finding_pair);
	struct tally tally = { describer, finding, roster_new(), roster_new(), .pairs = pairs };
	struct findings *owner = describer->owner;

	if (describer->contention->totals.last_time > describer->contention->totals.first_time)
		finding->nr_slices = MAX_TIME_SLICES;
	finding->timeline = findings_alloc(owner, finding->nr_slices, sizeof(*finding->timeline));
	count_set(&tally, set);

	keep_pairs(owner, pairs, finding);
	keep_matrix(owner, &tally.threads, &finding->threads);
	keep_matrix(owner, &tally.nodes, &finding->nodes);
	roster_clear(&tally.threads);
	roster_clear(&tally.nodes);
	table_clear(&tally.pair_numbers);
	table_clear(&tally.writing_code);
}
