/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each waiter's time goes to the thread that had the lock in the same round of looks. The holder is
 * not caught in every round, so those in which it was stand for all.
 */
#include "util/verdict/holders.h"

#include "util/base/numbering.h"

/* How well a holding fits a lock. */
enum fit {
	FIT_NONE,
	FIT_GUESS,    /* the lock names its owner, whose stack shows no lock */
	FIT_POSSIBLE, /* it is of a lock that may be this one */
	FIT_SURE,
};

/* A holder, and one waiter's time. */
struct hold {
	const struct holding *holding;
	enum fit fit;
	bool sleeps;
	u64 time;
	const struct thread_look *waiter;
};

struct search {
	const struct lock_study *study;
	const struct lock_sleeps *sleeps;
	const GArray *looks;
	GHashTable *fits; /* struct holding -> enum fit */
};

#define look_at(search, index) (&g_array_index((search)->looks, struct thread_look, index))

static enum fit compare_with_waiters(const struct search *search, const struct holding *holding)
{
	const struct waiting *waiting;
	bool differs = false;
	GHashTableIter all;

	if (holding->is_guess)
		return FIT_GUESS;
	g_hash_table_iter_init(&all, search->sleeps->waitings);
	while (g_hash_table_iter_next(&all, (void **)&waiting, NULL)) {
		enum sameness sameness = MAYBE_SAME;

		if (holding->section && waiting->section)
			sameness = sections_compare(holding->section, waiting->section);
		else if (!holding->section && holding->call.function == waiting->call.function)
			sameness = SAME;
		if (sameness == SAME)
			return FIT_SURE;
		differs |= sameness == NOT_SAME;
	}
	return differs ? FIT_NONE : FIT_POSSIBLE;
}

/* The innermost of those holdings of @look that fit best. */
static struct hold best_hold(const struct search *search, const struct thread_look *look)
{
	const GArray *holdings =
		look->stack ? readings_holdings(search->study->readings, look->stack) : NULL;
	struct hold best = { .sleeps = look->state != LOOK_RUNNING, .time = look->time };

	for (guint i = 0; holdings && i < holdings->len; i++) {
		const struct holding *holding = &g_array_index(holdings, struct holding, i);
		enum fit fit;

		if (!g_hash_table_contains(search->fits, holding))
			g_hash_table_insert(
				search->fits, (void *)holding,
				GUINT_TO_POINTER(compare_with_waiters(search, holding)));
		fit = GPOINTER_TO_UINT(g_hash_table_lookup(search->fits, holding));
		if (fit > best.fit) {
			best.holding = holding;
			best.fit = fit;
		}
	}
	return best;
}

/*
 * A thread that waits for a condition has let go of its mutex, though its code is in the section.
 */
static bool cannot_hold(const struct search *search, const struct thread_look *look)
{
	struct readings *readings = search->study->readings;
	enum wait_kind kind;

	if (look->state != LOOK_ON_WORD)
		return false;
	kind = look->stack ? readings_kind(readings, look->stack) : WAIT_CONDITION;
	return kind == WAIT_CONDITION ||
	       (wait_is_for_lock(kind) &&
		g_hash_table_contains(search->sleeps->waitings,
				      readings_waiting(readings, look->stack)));
}

/*
 * For a lock that does not name its owner. A section that only may be this lock's counts if every
 * other thread that runs was seen elsewhere.
 */
static struct hold find_any_holder(const struct search *search, guint first, guint end)
{
	struct hold possible = { 0 };
	guint nr_suspects = 0;

	for (guint i = first; i < end; i++) {
		const struct thread_look *look = look_at(search, i);
		struct hold hold =
			cannot_hold(search, look) ? (struct hold){ 0 } : best_hold(search, look);

		if (hold.fit == FIT_SURE)
			return hold;
		if (hold.fit == FIT_POSSIBLE)
			possible = hold;
		nr_suspects +=
			hold.fit == FIT_POSSIBLE || (look->state == LOOK_RUNNING && !look->stack);
	}
	return nr_suspects == 1 ? possible : (struct hold){ 0 };
}

/*
 * The lock may have passed on before its owner was seen. Without a section to show that it has not,
 * only a long hold is believed.
 */
static struct hold hold_of_owner(const struct search *search, const struct thread_look *waiter,
				 const struct thread_look *owner)
{
	struct hold hold = best_hold(search, owner);
	bool is_long = hold.sleeps ? waiter->is_steady || owner->is_steady
				   : waiter->is_steady && owner->is_steady;

	if (owner->state == LOOK_ON_WORD && owner->word == waiter->word)
		return (struct hold){ 0 };
	return hold.fit == FIT_GUESS && !is_long ? (struct hold){ 0 } : hold;
}

static struct hold find_holder(const struct search *search, guint index, bool names_owner)
{
	const struct thread_look *waiter = look_at(search, index);
	guint first = index, end = index;
	struct hold hold;

	while (first && look_at(search, first - 1)->time == waiter->time)
		first--;
	while (end < search->looks->len && look_at(search, end)->time == waiter->time)
		end++;
	for (guint i = first; waiter->owner && i < end; i++) {
		const struct thread_look *owner = look_at(search, i);

		if (owner->tid == waiter->owner)
			return hold_of_owner(search, waiter, owner);
	}
	hold = find_any_holder(search, first, end);
	/*
	 * A lock that mostly names its owner is now between two, so any suspect has another lock.
	 */
	return names_owner && hold.fit != FIT_SURE ? (struct hold){ 0 } : hold;
}

static bool mostly_names_owner(const struct search *search)
{
	const GArray *indexes = search->sleeps->looks;
	guint count = 0;

	for (guint i = 0; i < indexes->len; i++)
		count += look_at(search, g_array_index(indexes, guint, i))->owner != 0;
	return 2 * count > indexes->len;
}

/*
 * Guesses count only if they are many and hardly any section was seen, as when the lock is released
 * far from where it was taken.
 */
static GArray *find_holds(const struct search *search)
{
	GArray *holds[2] = { cleared_array_new(struct hold), cleared_array_new(struct hold) };
	const GArray *indexes = search->sleeps->looks;
	const struct thread_look *last = NULL;
	struct hold hold = { 0 };
	guint nr_rounds[2] = { 0 }, nr_tries = 0;
	bool names_owner = mostly_names_owner(search), takes_guesses;

	for (guint i = 0; i < indexes->len; i++) {
		const struct thread_look *waiter =
			look_at(search, g_array_index(indexes, guint, i));
		bool is_new = !last || last->time != waiter->time || last->owner != waiter->owner;

		if (is_new)
			hold = find_holder(search, g_array_index(indexes, guint, i), names_owner);
		nr_tries += is_new;
		hold.waiter = last = waiter;
		if (hold.fit) {
			nr_rounds[hold.fit == FIT_GUESS] += is_new;
			g_array_append_val(holds[hold.fit == FIT_GUESS], hold);
		}
	}
	takes_guesses = nr_rounds[0] < SECTIONS_SEEN * nr_rounds[1] &&
			nr_rounds[1] >= GUESSED_ROUNDS * nr_tries;
	g_array_unref(holds[!takes_guesses]);
	if (nr_rounds[takes_guesses] < MIN_HOLDER_ROUNDS)
		g_array_set_size(holds[takes_guesses], 0);
	return holds[takes_guesses];
}

/* A lock that is held briefly and often has few rounds with both sides. Any holder will do then. */
static GArray *find_any_holds(const struct search *search)
{
	GArray *holds = cleared_array_new(struct hold);
	const GArray *waiters = search->sleeps->looks;

	for (guint i = 0; i < search->looks->len; i++) {
		struct hold hold = look_at(search, i)->state == LOOK_RUNNING
					   ? best_hold(search, look_at(search, i))
					   : (struct hold){ 0 };

		hold.waiter =
			look_at(search, g_array_index(waiters, guint, holds->len % waiters->len));
		if (hold.fit == FIT_SURE)
			g_array_append_val(holds, hold);
	}
	return holds;
}

static bool is_at(const struct user_call *a, const struct user_call *b)
{
	return a->function == b->function && a->source.line == b->source.line;
}

static struct lock_site *find_site(GArray *sites, const struct user_call *call)
{
	for (guint i = 0; i < sites->len; i++) {
		if (is_at(&g_array_index(sites, struct lock_site, i).call, call))
			return &g_array_index(sites, struct lock_site, i);
	}
	g_array_append_val(sites, ((struct lock_site){ .call = *call }));
	return &g_array_index(sites, struct lock_site, sites->len - 1);
}

/* The callee at @depth that has the most time, among the holds at @site that came by @caller. */
static const char *find_top_callee(const GArray *holds, const struct lock_site *site, size_t depth,
				   const char *caller, double *seconds)
{
	g_autoptr(GArray) sums = cleared_array_new(double);
	SCOPED_TABLE(callees);
	const char *top = NULL;

	*seconds = 0;
	for (guint i = 0; i < holds->len; i++) {
		const struct hold *hold = &g_array_index(holds, struct hold, i);
		const struct holding *holding = hold->holding;
		double *sum;

		if (!is_at(&holding->call, &site->call) || depth >= holding->nr_callees ||
		    (depth && holding->callees[depth - 1] != caller))
			continue;
		sum = numbered_item(sums, double,
				    number_of(callees, (uintptr_t)holding->callees[depth], 0));
		*sum += hold->waiter->seconds;
		if (*sum > *seconds) {
			*seconds = *sum;
			top = holding->callees[depth];
		}
	}
	return top;
}

/* Its share is still in seconds. */
static void find_doing(const GArray *holds, struct lock_site *site)
{
	double asleep = 0, seconds;
	const char *callee;

	for (size_t depth = 0;
	     (callee = find_top_callee(holds, site, depth, site->doing, &seconds)) &&
	     seconds >= HOLDER_MAJORITY * site->share;
	     depth++)
		site->doing = callee;
	for (guint i = 0; i < holds->len; i++) {
		const struct hold *hold = &g_array_index(holds, struct hold, i);

		if (hold->sleeps && is_at(&hold->holding->call, &site->call))
			asleep += hold->waiter->seconds;
	}
	site->sleeps = asleep > HOLDER_MAJORITY * site->share;
}

static int compare_sites(const void *left, const void *right)
{
	const struct lock_site *a = left, *b = right;

	return COMPARE(b->share, a->share);
}

static void rank_sites(GArray *sites)
{
	double sum = 0;

	for (guint i = 0; i < sites->len; i++)
		sum += g_array_index(sites, struct lock_site, i).share;
	for (guint i = 0; i < sites->len; i++)
		g_array_index(sites, struct lock_site, i).share /= sum;
	g_array_sort(sites, compare_sites);
}

/* NULL if the look has no stack that reaches the program's code. */
static const struct user_call *call_of(const struct search *search, const struct thread_look *look)
{
	const struct waiting *waiting =
		look->stack ? readings_waiting(search->study->readings, look->stack) : NULL;

	return waiting && waiting->call.function ? &waiting->call : NULL;
}

static int compare_pairs(const void *left, const void *right)
{
	const struct lock_pair *a = left, *b = right;

	return COMPARE(b->share, a->share);
}

static void add_pair(GArray *pairs, struct table *numbers, struct lock_pair pair)
{
	struct lock_pair *sum =
		numbered_item(pairs, struct lock_pair,
			      number_of(numbers, (uintptr_t)pair.waiter, (uintptr_t)pair.holder));

	pair.share += sum->share;
	*sum = pair;
}

/* Each waiter's share is divided among the holders that it was seen to wait for. */
static void find_pairs(const struct search *search, const GArray *holds,
		       struct contended_lock *lock)
{
	SCOPED_TABLE(numbers);

	for (guint i = 0; i < lock->waiters->len; i++) {
		const struct lock_site *site = &g_array_index(lock->waiters, struct lock_site, i);
		g_autoptr(GPtrArray) own = g_ptr_array_new();
		double seconds = 0;

		for (guint j = 0; j < holds->len; j++) {
			struct hold *hold = &g_array_index(holds, struct hold, j);
			const struct user_call *call = call_of(search, hold->waiter);

			if (call && is_at(call, &site->call)) {
				g_ptr_array_add(own, hold);
				seconds += hold->waiter->seconds;
			}
		}
		for (guint j = 0; j < own->len; j++) {
			const struct hold *hold = own->pdata[j];

			add_pair(lock->pairs, numbers,
				 (struct lock_pair){
					 site->call.function, hold->holding->call.function,
					 site->share * hold->waiter->seconds / seconds });
		}
		if (!own->len)
			add_pair(lock->pairs, numbers,
				 (struct lock_pair){ site->call.function, NULL, site->share });
	}
	g_array_sort(lock->pairs, compare_pairs);
}

void lock_find_parties(const struct lock_study *study, const struct lock_sleeps *sleeps,
		       struct contended_lock *lock)
{
	g_autoptr(GHashTable) fits = g_hash_table_new(NULL, NULL);
	const struct search search = { study, sleeps, study->waits->looks, fits };
	g_autoptr(GArray) holds = find_holds(&search);

	if (!holds->len) {
		g_array_unref(holds);
		holds = find_any_holds(&search);
	}
	lock->waiters = cleared_array_new(struct lock_site);
	lock->holders = cleared_array_new(struct lock_site);
	lock->pairs = cleared_array_new(struct lock_pair);
	for (guint i = 0; i < sleeps->looks->len; i++) {
		const struct thread_look *look =
			look_at(&search, g_array_index(sleeps->looks, guint, i));

		if (call_of(&search, look))
			find_site(lock->waiters, call_of(&search, look))->share += look->seconds;
	}
	for (guint i = 0; i < holds->len; i++) {
		const struct hold *hold = &g_array_index(holds, struct hold, i);
		struct lock_site *site = find_site(lock->holders, &hold->holding->call);

		site->share += hold->waiter->seconds;
		site->is_guess = hold->fit == FIT_GUESS;
	}
	for (guint i = 0; i < lock->holders->len; i++)
		find_doing(holds, &g_array_index(lock->holders, struct lock_site, i));
	rank_sites(lock->waiters);
	rank_sites(lock->holders);
	find_pairs(&search, holds, lock);
}
