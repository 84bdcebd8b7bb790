/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A load such as `p = p->field` overwrites the register that held its address. But other samples
 * may have sighted that pointer: caught it in a register just after it was read from memory. If all
 * sightings of a word agree, it is taken to be constant, and any sample can recall it.
 */
#include "util/evidence/thresholds.h"
#include "util/evidence/timer/hints.h"

/* How far from the stack pointer a function's own slots may lie. */
#define FRAME_REACH (64 << 10)

/* What a word of memory was seen to hold. */
struct pointer {
	u64 content;
	u32 nr_sightings;
	bool changed;
};

/* A word that is reached through other pointers. Where it lies is known only once they are. */
struct distant_pointer {
	struct pointer seen;
	const struct sighting *sighting;
	struct table_key key; /* of the first of those; once it is located, its own */
	bool is_located;
};

struct pointers {
	struct hint_table known, distant;
};

struct lesson {
	struct table_key key;
	u64 content;
	const struct sighting *sighting;
};

struct recall {
	const struct pointers *pointers;
	const struct observation *observation;
};

struct pointers *pointers_new(void)
{
	struct pointers *pointers = g_new0(struct pointers, 1);

	pointers->known.entries = cleared_array_new(struct pointer);
	pointers->distant.entries = cleared_array_new(struct distant_pointer);
	return pointers;
}

void pointers_free(struct pointers *pointers)
{
	hint_table_clear(&pointers->known);
	hint_table_clear(&pointers->distant);
	g_free(pointers);
}

static bool is_near(u64 address, u64 on_stack)
{
	return address - on_stack + FRAME_REACH < 2 * FRAME_REACH;
}

/* Functions use the same stack slots for different things, so a slot's key has its function. */
static struct table_key pointer_key(const struct observation *observation, u64 address)
{
	const struct decoded_function *function = observation->site->function;
	u64 stack = observation->state.registers[function->arch->stack_pointer];
	u64 owner = is_near(address, stack) ? function->start : 0;

	return (struct table_key){ address, owner << 32 | (u32)observation->pid };
}

void pointers_draw(const struct observation *observation, struct pile *lessons)
{
	const u64 *values = observation->values;

	for (unsigned int i = 0; i < observation->site->nr_sightings; i++) {
		const struct sighting *sighting = &observation->site->sightings[i];

		*pile_add(lessons, struct lesson) =
			(struct lesson){ pointer_key(observation, values[sighting->address]),
					 values[sighting->content], sighting };
	}
}

/* @pointer is NULL if there was no room for it. */
static void add_sightings(struct pointer *pointer, struct pointer more)
{
	if (!pointer)
		return;
	pointer->changed |=
		more.changed || (pointer->nr_sightings && pointer->content != more.content);
	pointer->content = more.content;
	pointer->nr_sightings += more.nr_sightings;
}

static struct pointer *add_known(struct pointers *pointers, struct table_key key)
{
	return hint_at(&pointers->known, struct pointer, hint_table_add(&pointers->known, key));
}

static struct pointer *add_distant(struct pointers *pointers, const struct lesson *lesson)
{
	struct table_key key = { lesson->key.a,
				 (u64)(uintptr_t)lesson->sighting << 32 ^ lesson->key.b };
	struct distant_pointer *distant = hint_at(&pointers->distant, struct distant_pointer,
						  hint_table_add(&pointers->distant, key));

	if (!distant)
		return NULL;
	distant->sighting = lesson->sighting;
	distant->key = lesson->key;
	return &distant->seen;
}

void pointers_learn(struct pointers *pointers, const struct pile *lessons)
{
	const struct lesson *all = lessons->items;

	hint_table_check_room(&pointers->known);
	hint_table_check_room(&pointers->distant);
	for (size_t i = 0; i < lessons->count; i++) {
		table_prefetch(&pointers->known.keys,
			       all[MIN(i + HINT_PREFETCH_DISTANCE, lessons->count - 1)].key);
		add_sightings(all[i].sighting->nr_hops ? add_distant(pointers, &all[i])
						       : add_known(pointers, all[i].key),
			      (struct pointer){ all[i].content, .nr_sightings = 1 });
	}
}

static bool find_constant(const struct pointers *pointers, struct table_key key, u64 *content)
{
	const struct pointer *pointer =
		hint_at(&pointers->known, struct pointer, table_find(&pointers->known.keys, key));

	if (!pointer || pointer->changed || pointer->nr_sightings < MIN_POINTER_SIGHTINGS)
		return false;
	*content = pointer->content;
	return true;
}

static void locate(const struct pointers *pointers, struct distant_pointer *distant)
{
	struct table_key key = distant->key;

	for (unsigned int i = 0; i < distant->sighting->nr_hops; i++) {
		if (!find_constant(pointers, key, &key.a))
			return;
		key.a += (u64)(s64)distant->sighting->hops[i];
		key.b = is_near(key.a, distant->key.a) ? distant->key.b : (u32)distant->key.b;
	}
	distant->key = key;
	distant->is_located = true;
}

/* The nearer ones lead to the others. Those equally far do not help each other, for any order. */
void pointers_finish(struct pointers *pointers)
{
	struct distant_pointer *all = (void *)pointers->distant.entries->data;

	for (unsigned int nr_hops = 1; nr_hops <= MAX_HOPS; nr_hops++) {
		for (u32 i = 0; i < pointers->distant.keys.count; i++) {
			if (all[i].sighting->nr_hops == nr_hops)
				locate(pointers, &all[i]);
		}
		for (u32 i = 0; i < pointers->distant.keys.count; i++) {
			if (all[i].sighting->nr_hops == nr_hops && all[i].is_located)
				add_sightings(add_known(pointers, all[i].key), all[i].seen);
		}
	}
}

static bool recall_pointer(void *context, u64 address, u64 *content)
{
	const struct recall *recall = context;

	return find_constant(recall->pointers, pointer_key(recall->observation, address), content);
}

void pointers_evaluate(const struct pointers *pointers, struct observation *observation)
{
	struct memory_reader reader = { recall_pointer, &(struct recall){ pointers, observation } };

	observation->failed_recalls = solution_apply(
		&observation->site->solution, &observation->state, &reader, observation->values);
}
