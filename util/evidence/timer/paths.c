/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * In `if (ready) count++;` a thread that waits for count is sampled just after it, where the path
 * that skipped it joins. That it followed the access is then a guess. The flags may settle it. Else
 * the thread must be known to come that way often: from timer samples on the way to the access, or
 * from a watchpoint that traps it round after round.
 */
#include <stdlib.h>

#include "util/base/sort.h"
#include "util/evidence/thresholds.h"
#include "util/evidence/timer/hints.h"

/* What is known of one thread's way through one access that comes just before a join. */
struct path {
	u64 nr_witnesses; /* timer samples before the join, which are certain to make the access */
	u64 nr_guesses;	  /* those after it, which may have come another way */
	u32 nr_traps, nr_laps, last_streak; /* see count_laps() */
	u64 lowest, highest;		    /* of the addresses that trapped */
	u32 nr_settled;			    /* traps whose flags ruled the other paths out */
};

struct noted_trap {
	u64 time, address;
	u32 tid;
	u32 path; /* its index, or TABLE_NONE */
};

struct thread_paths {
	struct hint_table paths;
	struct hint_table functions; /* u64: the timer samples of one thread in one function */
	struct pile traps;	     /* struct noted_trap */
};

struct lesson {
	enum {
		IN_FUNCTION,
		WITNESS,
		GUESS,
		TRAP_ON_PATH,
		SETTLED_TRAP, /* the same, and its flags would have told so */
		OTHER_TRAP,
	} kind;
	u32 nr_repeats;	      /* of IN_FUNCTION */
	struct table_key key; /* each kind has the tid in the low half of b */
	u64 trap_time, trapped_address;
};

struct thread_paths *paths_new(void)
{
	struct thread_paths *paths = g_new0(struct thread_paths, 1);

	paths->paths.entries = cleared_array_new(struct path);
	paths->functions.entries = cleared_array_new(u64);
	return paths;
}

void paths_free(struct thread_paths *paths)
{
	hint_table_clear(&paths->paths);
	hint_table_clear(&paths->functions);
	g_free(paths->traps.items);
	g_free(paths);
}

/* On another path the registers may point elsewhere, so each address must be borne out itself. */
static struct table_key path_key(const struct observation *observation,
				 const struct site_access *access)
{
	u64 address = access->join == BEFORE_JOIN ? observation->values[access->address] : 0;

	return (struct table_key){ address,
				   access->instruction->address << 32 | (u32)observation->tid };
}

/* A watchpoint covers few elements of an array, so the traps on all of them count together. */
static struct table_key trap_key(const struct observation *observation,
				 const struct site_access *access)
{
	struct table_key key = path_key(observation, access);

	if (access->memory->index != NO_REGISTER)
		key.a = 0;
	return key;
}

static struct table_key function_key(const struct observation *observation)
{
	return (struct table_key){ (uintptr_t)observation->site->function, (u32)observation->tid };
}

static bool shows_path(const struct observation *observation, const struct site_access *access)
{
	return access->join && !(access->recalls & observation->failed_recalls);
}

/* What the flags say of the path to a guessed @access. */
static enum certainty ask_flags(const struct observation *observation,
				const struct site_access *access)
{
	const struct arch *arch = observation->site->function->arch;
	u64 flags = observation->state.flags;

	if (flags && access->condition)
		return arch->condition_holds(access->condition, flags) ? ACCESS_MADE
								       : ACCESS_NOT_MADE;
	if (flags && access->other_condition &&
	    !arch->condition_holds(access->other_condition, flags))
		return ACCESS_MADE;
	return ACCESS_UNKNOWN;
}

/* A trap is no witness: it comes however seldom its path is taken. */
static struct lesson lesson_of_trap(const struct observation *observation)
{
	const struct sample_site *site = observation->site;

	for (unsigned int i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];

		if (access->instruction == site->trapped && shows_path(observation, access) &&
		    site_access_overlaps(access, observation->values, observation->trapped_word))
			return (struct lesson){ ask_flags(observation, access) == ACCESS_MADE
							? SETTLED_TRAP
							: TRAP_ON_PATH,
						.key = trap_key(observation, access),
						observation->trap_time,
						observation->values[access->address] };
	}
	return (struct lesson){ OTHER_TRAP, .key = function_key(observation),
				observation->trap_time, 0 };
}

/* A thread's ticks mostly come in a row, and often in one function. */
static void draw_function(struct table_key key, struct pile *lessons)
{
	struct lesson *last =
		lessons->count ? (struct lesson *)lessons->items + lessons->count - 1 : NULL;

	if (last && last->kind == IN_FUNCTION && table_keys_equal(last->key, key))
		last->nr_repeats++;
	else
		*pile_add(lessons, struct lesson) = (struct lesson){ IN_FUNCTION, .key = key };
}

void paths_draw(const struct observation *observation, struct pile *lessons)
{
	const struct sample_site *site = observation->site;

	if (observation->trap_time) {
		*pile_add(lessons, struct lesson) = lesson_of_trap(observation);
		return;
	}
	draw_function(function_key(observation), lessons);
	for (unsigned int i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];

		if (shows_path(observation, access))
			*pile_add(lessons, struct lesson) =
				(struct lesson){ access->guessed ? GUESS : WITNESS,
						 .key = path_key(observation, access) };
	}
}

static struct hint_table *table_for(struct thread_paths *paths, const struct lesson *lesson)
{
	return lesson->kind == IN_FUNCTION ? &paths->functions : &paths->paths;
}

static void learn(struct thread_paths *paths, const struct lesson *lesson)
{
	struct hint_table *table = table_for(paths, lesson);
	u32 index = lesson->kind == OTHER_TRAP ? TABLE_NONE : hint_table_add(table, lesson->key);

	if (lesson->trap_time)
		*pile_add(&paths->traps, struct noted_trap) =
			(struct noted_trap){ lesson->trap_time, lesson->trapped_address,
					     (u32)lesson->key.b, index };
	if (index == TABLE_NONE)
		return;
	if (lesson->kind == IN_FUNCTION)
		*hint_at(table, u64, index) += 1 + lesson->nr_repeats;
	else if (lesson->kind == GUESS)
		hint_at(table, struct path, index)->nr_guesses++;
	else if (lesson->kind == WITNESS)
		hint_at(table, struct path, index)->nr_witnesses++;
	else if (lesson->kind == SETTLED_TRAP)
		hint_at(table, struct path, index)->nr_settled++;
}

void paths_learn(struct thread_paths *paths, const struct pile *lessons)
{
	const struct lesson *all = lessons->items;

	hint_table_check_room(&paths->paths);
	hint_table_check_room(&paths->functions);
	for (size_t i = 0; i < lessons->count; i++) {
		const struct lesson *ahead =
			&all[MIN(i + HINT_PREFETCH_DISTANCE, lessons->count - 1)];

		table_prefetch(&table_for(paths, ahead)->keys, ahead->key);
		learn(paths, &all[i]);
	}
}

static int compare_traps(const void *left, const void *right)
{
	const struct noted_trap *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time);
}

/* The time since its thread's last trap, among sorted @traps. */
static u64 gap_before(const struct noted_trap *traps, size_t index)
{
	if (!index || traps[index - 1].tid != traps[index].tid)
		return UINT64_MAX;
	return traps[index].time - traps[index - 1].time;
}

/* The shortest common gap: a tenth are shorter. */
static double find_trap_time(const struct noted_trap *traps, size_t count)
{
	g_autofree struct keyed *gaps = g_new0(struct keyed, 2 * count);

	for (size_t i = 0; i < count; i++)
		gaps[i].key = gap_before(traps, i);
	sort_keyed(gaps, gaps + count, count);
	return (double)MIN(gaps[count / 10].key, MAX_TRAP_TIME);
}

/*
 * A streak is traps of one thread with next to no time between them. Each time that it comes back
 * to an access is a lap: the thread is in a loop so tight that the access can be what it waits for.
 */
static void count_laps(struct thread_paths *paths, double trap_time)
{
	const struct noted_trap *traps = paths->traps.items;
	u32 streak = 0;

	for (size_t i = 0; i < paths->traps.count; i++) {
		struct path *path = hint_at(&paths->paths, struct path, traps[i].path);

		streak += (double)gap_before(traps, i) > trap_time * TRAP_TIME_MARGIN;
		if (!path)
			continue;
		path->lowest =
			path->nr_traps++ ? MIN(path->lowest, traps[i].address) : traps[i].address;
		path->highest = MAX(path->highest, traps[i].address);
		path->nr_laps += path->last_streak == streak;
		path->last_streak = streak;
	}
}

double paths_finish(struct thread_paths *paths)
{
	double trap_time;

	if (!paths->traps.count)
		return 0;
	qsort(paths->traps.items, paths->traps.count, sizeof(struct noted_trap), compare_traps);
	trap_time = find_trap_time(paths->traps.items, paths->traps.count);
	count_laps(paths, trap_time);
	return trap_time;
}

/*
 * Whether the samples at a loop's entry came around the loop. If it were left at once, the function
 * would have as many samples before and after it.
 */
static bool is_busy_loop(const struct thread_paths *paths, const struct observation *observation,
			 const struct path *path)
{
	const u64 *nr_samples =
		hint_at(&paths->functions, u64,
			table_find(&paths->functions.keys, function_key(observation)));

	/* An excerpt has the samples of one instruction only. */
	return nr_samples && !observation->site->function->is_excerpt &&
	       path->nr_guesses >= MIN_LOOP_GUESSES && 2 * path->nr_guesses > *nr_samples;
}

static const struct path *find_path(const struct thread_paths *paths, struct table_key key)
{
	return hint_at(&paths->paths, struct path, table_find(&paths->paths.keys, key));
}

/* An index that was out of range may be why the access was skipped, so the traps set the bounds. */
static bool is_lapped(const struct thread_paths *paths, const struct observation *observation,
		      const struct site_access *access)
{
	const struct path *path = find_path(paths, trap_key(observation, access));
	u64 address = observation->values[access->address];

	return path && path->nr_laps >= MIN_LAPS &&
	       path->nr_laps >= MIN_LAP_SHARE * path->nr_traps &&
	       (access->join == BEFORE_LOOP_ENTRY ||
		(address >= path->lowest && address <= path->highest));
}

static bool is_borne_out(const struct thread_paths *paths, const struct observation *observation,
			 const struct site_access *access)
{
	const struct path *path = find_path(paths, path_key(observation, access));

	if (!path)
		return false;
	return path->nr_witnesses * MAX_GUESSES_A_WITNESS >= path->nr_guesses ||
	       (access->join == BEFORE_LOOP_ENTRY && is_busy_loop(paths, observation, path)) ||
	       is_lapped(paths, observation, access);
}

/* If the access always leaves flags that tell, a sample whose flags do not came another way. */
static bool always_tells(const struct thread_paths *paths, const struct observation *observation,
			 const struct site_access *access)
{
	const struct path *path = find_path(paths, trap_key(observation, access));

	return path && path->nr_traps >= MIN_SETTLED_TRAPS && path->nr_settled == path->nr_traps;
}

enum certainty paths_confirm(const struct thread_paths *paths,
			     const struct observation *observation,
			     const struct site_access *access)
{
	enum certainty made = access->guessed ? ask_flags(observation, access) : ACCESS_MADE;

	if (made == ACCESS_NOT_MADE)
		return made;
	if (access->recalls & observation->failed_recalls)
		return ACCESS_UNKNOWN;
	if (made == ACCESS_MADE)
		return made;
	if (always_tells(paths, observation, access))
		return ACCESS_NOT_MADE;
	return is_borne_out(paths, observation, access) ? ACCESS_MADE : ACCESS_UNKNOWN;
}
