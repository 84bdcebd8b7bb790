/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sleeps are gathered by their word. The stacks tell which words are locks, and where those start.
 * Locks of one name that the same function takes are then judged together.
 */
#include "util/verdict/locks.h"

#include <math.h>

#include "util/base/numbering.h"
#include "util/verdict/holders.h"

struct word {
	double seconds, on_lock;       /* in all, and by stacks that wait for a lock */
	double on_other;	       /* by the other stacks */
	const struct thread_look *top; /* the longest of those for a lock */
	u32 lock;		       /* its number plus one, or 0 */
};

/* One lock in memory. */
struct single_lock {
	struct contended_lock known; /* only what names it */
	u32 leader;		     /* the number of another lock of its group, or its own */
	u32 group;		     /* of a leader: its number plus one, once it has one */
};

struct group {
	struct contended_lock lock;
	struct lock_sleeps sleeps;
	bool is_seen_enough; /* for its time asleep to count */
	bool matters;
};

struct gathering {
	struct lock_study *study;
	struct session *session;
	const GArray *looks;
	u32 *word_numbers; /* for each look; TABLE_NONE unless it slept on one */
	struct table *word_keys, *lock_keys;
	GArray *words, *locks, *groups;
};

#define look_at(gathering, index) (&g_array_index((gathering)->looks, struct thread_look, index))
#define word_at(gathering, number) (&g_array_index((gathering)->words, struct word, number))
#define lock_at(gathering, number) (&g_array_index((gathering)->locks, struct single_lock, number))
#define group_at(gathering, number) (&g_array_index((gathering)->groups, struct group, number))

static enum wait_kind kind_of(const struct gathering *gathering, const struct thread_look *look)
{
	return look->stack ? readings_kind(gathering->study->readings, look->stack) : WAIT_UNKNOWN;
}

static const struct waiting *waiting_of(const struct gathering *gathering,
					const struct thread_look *look)
{
	return readings_waiting(gathering->study->readings, look->stack);
}

static struct table_key key_of(const struct gathering *gathering, const struct thread_look *look,
			       u64 address)
{
	return machine_memory_key(gathering->session->machine, look->pid, look->time, address);
}

static void gather_words(struct gathering *gathering)
{
	for (guint i = 0; i < gathering->looks->len; i++) {
		const struct thread_look *look = look_at(gathering, i);
		struct word *word;

		gathering->word_numbers[i] = TABLE_NONE;
		if (look->state != LOOK_ON_WORD || !(look->seconds > 0))
			continue;
		gathering->word_numbers[i] =
			table_number(gathering->word_keys, key_of(gathering, look, look->word));
		word = numbered_item(gathering->words, struct word, gathering->word_numbers[i]);
		word->seconds += look->seconds;
		if (!wait_is_for_lock(kind_of(gathering, look))) {
			word->on_other += look->stack && !look->owner ? look->seconds : 0;
			continue;
		}
		word->on_lock += look->seconds;
		if (!word->top || look->seconds > word->top->seconds)
			word->top = look;
	}
}

static struct contended_lock name_lock(const struct gathering *gathering,
				       const struct thread_look *look, u64 address)
{
	struct contended_lock lock = { kind_of(gathering, look), .address = address,
				       .waiting = waiting_of(gathering, look),
				       .name = look->stack->lock, .key = look->stack->lock };

	if (!lock.name) {
		lock.field = readings_name_lock(gathering->study->readings, look, address);
		lock.name = lock.field->name;
		lock.key = lock.field->folded_name;
	}
	return lock;
}

static void gather_locks(struct gathering *gathering)
{
	for (guint i = 0; i < gathering->words->len; i++) {
		struct word *word = word_at(gathering, i);
		const struct wait_rule *rule;
		u64 address;

		if (word->on_lock <= word->on_other)
			continue;
		rule = waiting_of(gathering, word->top)->rule;
		address = (word->top->word & ~(u64)rule->word_bits) - rule->word_offset;
		word->lock = 1 + table_number(gathering->lock_keys,
					      key_of(gathering, word->top, address));
		if (word->lock > gathering->locks->len)
			*numbered_item(gathering->locks, struct single_lock, word->lock - 1) =
				(struct single_lock){ name_lock(gathering, word->top, address),
						      .leader = word->lock - 1 };
		lock_at(gathering, word->lock - 1)->known.seconds += word->seconds;
	}
}

/* The number of the lock that look @index slept on, or TABLE_NONE. */
static u32 lock_of_look(const struct gathering *gathering, guint index)
{
	u32 word = gathering->word_numbers[index];

	return word == TABLE_NONE ? TABLE_NONE : word_at(gathering, word)->lock - 1;
}

static u32 leader_of(const struct gathering *gathering, u32 number)
{
	while (lock_at(gathering, number)->leader != number) {
		struct single_lock *lock = lock_at(gathering, number);

		number = lock->leader = lock_at(gathering, lock->leader)->leader;
	}
	return number;
}

/* The lock that was slept on most leads its group. */
static void join_locks(struct gathering *gathering)
{
	g_autoptr(GArray) firsts =
		cleared_array_new(u32); /* by name and function: a lock plus one */
	SCOPED_TABLE(ways);

	for (guint i = 0; i < gathering->looks->len; i++) {
		u32 number = lock_of_look(gathering, i), *first, a, b;

		if (number == TABLE_NONE || !look_at(gathering, i)->stack)
			continue;
		first = numbered_item(
			firsts, u32,
			number_of(ways, (uintptr_t)lock_at(gathering, number)->known.key,
				  (uintptr_t)waiting_of(gathering, look_at(gathering, i))
					  ->call.function));
		*first = *first ?: number + 1;
		a = leader_of(gathering, *first - 1);
		b = leader_of(gathering, number);
		if (lock_at(gathering, a)->known.seconds < lock_at(gathering, b)->known.seconds)
			lock_at(gathering, a)->leader = b;
		else
			lock_at(gathering, b)->leader = a;
	}
}

static struct group *group_of(const struct gathering *gathering, u32 number)
{
	struct single_lock *leader = lock_at(gathering, leader_of(gathering, number));

	if (!leader->group) {
		struct group group = { leader->known, .sleeps = { cleared_array_new(guint),
								  g_hash_table_new(NULL, NULL) } };

		group.lock.top_share = leader->known.seconds;
		group.lock.seconds = 0;
		g_array_append_val(gathering->groups, group);
		leader->group = gathering->groups->len;
	}
	return group_at(gathering, leader->group - 1);
}

static void clear_group(void *item)
{
	struct group *group = item;

	g_array_unref(group->sleeps.looks);
	g_hash_table_unref(group->sleeps.waitings);
}

static void gather_groups(struct gathering *gathering)
{
	for (guint i = 0; i < gathering->locks->len; i++)
		group_of(gathering, i)->lock.nr_locks++;
	for (guint i = 0; i < gathering->looks->len; i++) {
		const struct thread_look *look = look_at(gathering, i);
		struct group *group;

		if (lock_of_look(gathering, i) == TABLE_NONE)
			continue;
		group = group_of(gathering, lock_of_look(gathering, i));
		group->lock.seconds += look->seconds;
		g_array_append_val(group->sleeps.looks, i);
		if (look->stack)
			g_hash_table_add(group->sleeps.waitings,
					 (void *)waiting_of(gathering, look));
	}
}

/* Fills its counts of threads, and returns in how many rounds it was slept on. */
static guint count_sleepers(const struct gathering *gathering, struct group *group)
{
	SCOPED_TABLE(threads);
	SCOPED_TABLE(processes);
	SCOPED_TABLE(rounds);

	for (guint i = 0; i < group->sleeps.looks->len; i++) {
		const struct thread_look *look =
			look_at(gathering, g_array_index(group->sleeps.looks, guint, i));

		number_of(threads, (u32)look->pid, (u32)look->tid);
		number_of(processes, (u32)look->pid, 0);
		number_of(rounds, look->time, 0);
	}
	group->lock.nr_threads = threads->count;
	group->lock.nr_processes = processes->count;
	return rounds->count;
}

/*
 * A semaphore also counts the work in a queue, or wakes one process. It is a lock where those who
 * wait for it go on to post it.
 */
static bool is_used_as_lock(const struct gathering *gathering, const struct group *group)
{
	double paired = 0, all = 0;

	for (guint i = 0; group->lock.kind == WAIT_SEMAPHORE && i < group->sleeps.looks->len; i++) {
		const struct thread_look *look =
			look_at(gathering, g_array_index(group->sleeps.looks, guint, i));
		const struct section *section =
			look->stack ? waiting_of(gathering, look)->section : NULL;

		all += look->stack ? look->seconds : 0;
		paired += section && section->is_paired ? look->seconds : 0;
	}
	return 2 * paired >= all;
}

/* Whether its sleeps are no more than the last moments of far longer ones on a condition. */
static bool only_ends_conditions(const struct gathering *gathering, const struct group *group)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	double ending = 0, on_conditions = 0;

	for (guint i = 0; i < group->sleeps.looks->len; i++) {
		const struct thread_look *look =
			look_at(gathering, g_array_index(group->sleeps.looks, guint, i));

		if (look->stack && waiting_of(gathering, look)->ends_condition) {
			ending += look->seconds;
			g_hash_table_add(functions,
					 (void *)waiting_of(gathering, look)->call.function);
		}
	}
	if (2 * ending < group->lock.seconds)
		return false;
	for (guint i = 0; i < gathering->looks->len; i++) {
		const struct thread_look *look = look_at(gathering, i);

		if (look->is_worker && kind_of(gathering, look) == WAIT_CONDITION &&
		    g_hash_table_contains(functions, waiting_of(gathering, look)->call.function))
			on_conditions += look->seconds;
	}
	return group->lock.seconds < WAKING_SHARE * on_conditions;
}

/* Returns whether any group is a lock that was seen often enough to be judged. */
static bool find_candidates(struct gathering *gathering)
{
	bool found = false;

	for (guint i = 0; i < gathering->groups->len; i++) {
		struct group *group = group_at(gathering, i);
		guint nr_rounds = count_sleepers(gathering, group);

		group->matters = nr_rounds >= MIN_LOCK_ROUNDS &&
				 is_used_as_lock(gathering, group) &&
				 !only_ends_conditions(gathering, group);
		group->is_seen_enough = nr_rounds >= FAIR_LOCK_ROUNDS;
		group->lock.strength =
			nr_rounds >= STRONG_LOCK_ROUNDS ? STRENGTH_STRONG : STRENGTH_FAIR;
		group->lock.top_share /= group->lock.seconds;
		found |= group->matters;
	}
	return found;
}

static void judge_groups(struct gathering *gathering)
{
	const struct waits *waits = gathering->study->waits;
	double wanted = waits->running + fmax(waits->runnable, 0);

	for (guint i = 0; i < gathering->groups->len; i++)
		wanted +=
			group_at(gathering, i)->matters ? group_at(gathering, i)->lock.seconds : 0;
	for (guint i = 0; i < gathering->groups->len; i++) {
		struct group *group = group_at(gathering, i);
		double cost = (group->is_seen_enough ? group->lock.seconds : 0) +
			      fmax(group->lock.kernel_seconds, 0);

		group->matters &=
			cost >= LOCK_SHARE * wanted && cost >= LOCK_SLEEPERS * waits->duration;
	}
}

/* A runtime's threads sleep on words of their own, which are not the lock's. */
static void add_kernel_time(struct gathering *gathering)
{
	g_autofree double *seconds = g_new0(double, gathering->words->len + 1);
	bool is_known = waits_find_kernel_time(gathering->session, gathering->word_keys, seconds);

	for (guint i = 0; i < gathering->words->len; i++) {
		struct contended_lock *lock;

		if (!word_at(gathering, i)->lock)
			continue;
		lock = &group_of(gathering, word_at(gathering, i)->lock - 1)->lock;
		lock->kernel_seconds += is_known && lock->field ? seconds[i] : NAN;
	}
}

static void free_lock(void *item)
{
	struct contended_lock *lock = item;

	g_array_unref(lock->waiters);
	g_array_unref(lock->holders);
	g_array_unref(lock->pairs);
	g_free(lock);
}

static int compare_locks(const void *left, const void *right)
{
	const struct contended_lock *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->seconds, a->seconds);
}

static void list_locks(struct gathering *gathering)
{
	struct lock_study *study = gathering->study;

	for (guint i = 0; i < gathering->groups->len; i++) {
		struct group *group = group_at(gathering, i);

		if (!group->matters)
			continue;
		lock_find_parties(study, &group->sleeps, &group->lock);
		g_ptr_array_add(study->locks, g_memdup2(&group->lock, sizeof(group->lock)));
		study->on_locks += group->lock.seconds;
	}
	g_ptr_array_sort(study->locks, compare_locks);
}

static int compare_others(const void *left, const void *right)
{
	const struct other_wait *a = left, *b = right;

	return COMPARE(b->of_workers, a->of_workers) ?: COMPARE(b->seconds, a->seconds);
}

static void add_other(struct gathering *gathering, const struct thread_look *look,
		      struct table *sites, struct table *threads)
{
	const struct waiting *waiting = waiting_of(gathering, look);
	u32 nr_threads = threads->count, number;
	struct other_wait *other;

	if (!waiting->call.function)
		return;
	number = number_of(sites, (uintptr_t)waiting->call.function,
			   (u64)waiting->call.source.line * NR_WAIT_KINDS + waiting->kind);
	other = numbered_item(gathering->study->others, struct other_wait, number);
	other->call = waiting->call;
	other->kind = waiting->kind;
	other->seconds += look->seconds;
	other->of_workers += look->is_worker ? look->seconds : 0;
	other->nr_threads += number_of(threads, number, (u32)look->tid) == nr_threads;
	gathering->study->on_others += look->is_worker ? look->seconds : 0;
}

static void list_others(struct gathering *gathering)
{
	struct lock_study *study = gathering->study;
	double least = fmax(OTHER_WAIT_SHARE * study->waits->running,
			    LOCK_SLEEPERS * study->waits->duration);
	SCOPED_TABLE(sites);
	SCOPED_TABLE(threads);

	for (guint i = 0; i < gathering->looks->len; i++) {
		const struct thread_look *look = look_at(gathering, i);
		u32 lock = lock_of_look(gathering, i);

		if (gathering->word_numbers[i] == TABLE_NONE || !look->stack ||
		    (lock != TABLE_NONE && group_of(gathering, lock)->matters))
			continue;
		study->has_parked_tasks |= kind_of(gathering, look) == WAIT_PARKED;
		if (kind_of(gathering, look) < WAIT_IDLE)
			add_other(gathering, look, sites, threads);
	}
	for (guint i = study->others->len; i--;) {
		if (g_array_index(study->others, struct other_wait, i).seconds < least)
			g_array_remove_index(study->others, i);
	}
	g_array_sort(study->others, compare_others);
}

static void study_waits(struct lock_study *study, struct session *session)
{
	g_autofree u32 *word_numbers = g_new(u32, study->waits->looks->len);
	g_autoptr(GArray) words = cleared_array_new(struct word);
	g_autoptr(GArray) locks = cleared_array_new(struct single_lock);
	g_autoptr(GArray) groups = cleared_array_new(struct group);
	SCOPED_TABLE(word_keys);
	SCOPED_TABLE(lock_keys);
	struct gathering gathering = { study,	     session,	study->waits->looks,
				       word_numbers, word_keys, lock_keys,
				       words,	     locks,	groups };

	g_array_set_clear_func(groups, clear_group);
	gather_words(&gathering);
	gather_locks(&gathering);
	join_locks(&gathering);
	gather_groups(&gathering);
	if (find_candidates(&gathering))
		add_kernel_time(&gathering);
	judge_groups(&gathering);
	list_locks(&gathering);
	list_others(&gathering);
}

struct lock_study *lock_study_new(struct session *session, struct naming *naming)
{
	struct waits *waits = waits_read(session);
	struct lock_study *study;

	if (!waits)
		return NULL;
	study = g_new(struct lock_study, 1);
	*study = (struct lock_study){ waits, g_ptr_array_new_with_free_func(free_lock),
				      cleared_array_new(struct other_wait),
				      .readings = readings_new(session, naming) };
	study_waits(study, session);
	return study;
}

void lock_study_free(struct lock_study *study)
{
	g_array_unref(study->others);
	g_ptr_array_unref(study->locks);
	readings_free(study->readings);
	waits_free(study->waits);
	g_free(study);
}
