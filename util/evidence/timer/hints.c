/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/hints.h"

#include "util/base/table.h"
#include "util/evidence/thresholds.h"

/* Bounds the memory of each table. What makes a hint comes often, so it gets in before that. */
#define MAX_ENTRIES (1 << 20)

/* How far from the stack pointer a function's own slots may lie. */
#define FRAME_REACH (64 << 10)

#define PREFETCH_DISTANCE 16

/* What a word of memory was seen to hold. */
struct pointer {
	u64 content;
	u32 nr_sightings;
	bool changed;
};

/* A thread's samples around one access that comes just before a join. */
struct path {
	u64 nr_witnesses; /* those before the join, which are certain to make it */
	u64 nr_guesses;	  /* those after it, which may have come another way */
};

struct hint_table {
	struct table keys; /* -> index in entries */
	GArray *entries;
	size_t entry_size;
	bool is_full;
};

struct hints {
	struct hint_table pointers, paths;
	struct hint_table functions; /* u64: the samples of one thread in one function */
};

/* One thing that a sample adds to a table. */
struct lesson {
	enum {
		IN_FUNCTION,
		SIGHTING,
		WITNESS,
		GUESS
	} kind;
	struct table_key key;
	u64 content; /* of a sighting */
};

struct recall {
	const struct hints *hints;
	const struct observation *observation;
};

static struct hint_table hint_table_new(size_t entry_size)
{
	return (struct hint_table){ .entries = g_array_new(false, true, entry_size),
				    .entry_size = entry_size };
}

struct hints *hints_new(void)
{
	struct hints *hints = g_new0(struct hints, 1);

	hints->pointers = hint_table_new(sizeof(struct pointer));
	hints->paths = hint_table_new(sizeof(struct path));
	hints->functions = hint_table_new(sizeof(u64));
	return hints;
}

static void clear_entries(struct hint_table *table)
{
	table_clear(&table->keys);
	g_array_unref(table->entries);
}

void hints_free(struct hints *hints)
{
	clear_entries(&hints->pointers);
	clear_entries(&hints->paths);
	clear_entries(&hints->functions);
	g_free(hints);
}

static void *entry_at(const struct hint_table *table, size_t index)
{
	return table->entries->data + index * table->entry_size;
}

static void *find_entry(const struct hint_table *table, struct table_key key)
{
	u32 index = table_find(&table->keys, key);

	return index == TABLE_NONE ? NULL : entry_at(table, index);
}

/* A new entry is zeroed. NULL if there is no room for it. */
static void *add_entry(struct hint_table *table, struct table_key key)
{
	u32 index;

	if (table->is_full)
		return find_entry(table, key);
	index = table_number(&table->keys, key);
	if (index == table->entries->len)
		g_array_set_size(table->entries, index + 1);
	return entry_at(table, index);
}

static struct table_key pointer_key(const struct observation *observation, u64 address)
{
	u8 stack_pointer = observation->site->function->arch->stack_pointer;
	u64 from_stack = address - observation->state.registers[stack_pointer] + FRAME_REACH;
	/* Functions use the same stack slots for different things. */
	u64 function = from_stack < 2 * FRAME_REACH ? observation->site->function->start : 0;

	return (struct table_key){ address, function << 32 | (u32)observation->pid };
}

/* On another path the registers may point elsewhere, so each address needs its own witnesses. */
static struct table_key path_key(const struct observation *observation,
				 const struct site_access *access)
{
	return (struct table_key){ access->join == BEFORE_JOIN
					   ? observation->values[access->address]
					   : 0,
				   access->instruction->address << 32 | (u32)observation->tid };
}

static struct table_key function_key(const struct observation *observation)
{
	return (struct table_key){ (uintptr_t)observation->site->function, (u32)observation->tid };
}

void hints_draw_lessons(struct observation *observation, struct pile *lessons)
{
	const struct sample_site *site = observation->site;
	const u64 *values = observation->values;

	*pile_add(lessons, struct lesson) =
		(struct lesson){ IN_FUNCTION, function_key(observation), 0 };
	if (!hints_need_state(site))
		return;
	observation->failed_recalls =
		solution_apply(&site->solution, &observation->state, NULL, observation->values);
	for (unsigned int i = 0; i < site->nr_sightings; i++)
		*pile_add(lessons, struct lesson) = (struct lesson){
			SIGHTING, pointer_key(observation, values[site->sightings[i].address]),
			values[site->sightings[i].content]
		};
	for (unsigned int i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];

		if (access->join && !(access->recalls & observation->failed_recalls))
			*pile_add(lessons, struct lesson) =
				(struct lesson){ access->guessed ? GUESS : WITNESS,
						 path_key(observation, access), 0 };
	}
}

static void sight_pointer(struct pointer *pointer, u64 content)
{
	pointer->changed |= pointer->nr_sightings && pointer->content != content;
	pointer->content = content;
	pointer->nr_sightings++;
}

static struct hint_table *table_for(struct hints *hints, const struct lesson *lesson)
{
	if (lesson->kind == IN_FUNCTION)
		return &hints->functions;
	return lesson->kind == SIGHTING ? &hints->pointers : &hints->paths;
}

void hints_learn(struct hints *hints, const struct pile *lessons)
{
	const struct lesson *all = lessons->items;

	hints->pointers.is_full = hints->pointers.keys.count >= MAX_ENTRIES;
	hints->paths.is_full = hints->paths.keys.count >= MAX_ENTRIES;
	hints->functions.is_full = hints->functions.keys.count >= MAX_ENTRIES;
	for (size_t i = 0; i < lessons->count; i++) {
		const struct lesson *ahead = &all[MIN(i + PREFETCH_DISTANCE, lessons->count - 1)];
		void *entry = add_entry(table_for(hints, &all[i]), all[i].key);

		table_prefetch(&table_for(hints, ahead)->keys, ahead->key);
		if (!entry)
			continue;
		if (all[i].kind == IN_FUNCTION)
			++*(u64 *)entry;
		else if (all[i].kind == SIGHTING)
			sight_pointer(entry, all[i].content);
		else if (all[i].kind == GUESS)
			((struct path *)entry)->nr_guesses++;
		else
			((struct path *)entry)->nr_witnesses++;
	}
}

static bool recall_pointer(void *context, u64 address, u64 *content)
{
	const struct recall *recall = context;
	const struct pointer *pointer =
		find_entry(&recall->hints->pointers, pointer_key(recall->observation, address));

	if (!pointer || pointer->changed || pointer->nr_sightings < MIN_POINTER_SIGHTINGS)
		return false;
	*content = pointer->content;
	return true;
}

void hints_evaluate(const struct hints *hints, struct observation *observation)
{
	struct recall recall = { hints, observation };
	struct memory_reader reader = { recall_pointer, &recall };

	observation->failed_recalls = solution_apply(
		&observation->site->solution, &observation->state, &reader, observation->values);
}

/*
 * Whether the samples at a loop's entry came around the loop. If it were left at once, the function
 * would have as many samples before and after it.
 */
static bool is_busy_loop(const struct hints *hints, const struct observation *observation,
			 const struct path *path)
{
	const u64 *nr_samples = find_entry(&hints->functions, function_key(observation));

	/* An excerpt has the samples of one instruction only. */
	return nr_samples && !observation->site->function->is_excerpt &&
	       path->nr_guesses >= MIN_LOOP_GUESSES && 2 * path->nr_guesses > *nr_samples;
}

static bool is_borne_out(const struct hints *hints, const struct observation *observation,
			 const struct site_access *access)
{
	const struct path *path = find_entry(&hints->paths, path_key(observation, access));

	if (!path)
		return false;
	return path->nr_witnesses * MAX_GUESSES_A_WITNESS >= path->nr_guesses ||
	       (access->join == BEFORE_LOOP_ENTRY && is_busy_loop(hints, observation, path));
}

enum certainty hints_confirm(const struct hints *hints, const struct observation *observation,
			     const struct site_access *access)
{
	const struct arch *arch = observation->site->function->arch;
	bool flags_tell = access->condition && observation->state.flags;

	if (flags_tell && !arch->condition_holds(access->condition, observation->state.flags))
		return ACCESS_NOT_MADE;
	if (access->recalls & observation->failed_recalls)
		return ACCESS_UNKNOWN;
	return !access->guessed || flags_tell || is_borne_out(hints, observation, access)
		       ? ACCESS_MADE
		       : ACCESS_UNKNOWN;
}
