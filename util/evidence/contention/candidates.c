/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/contention/candidates.h"

#include "util/base/memory.h"
#include "util/base/numbering.h"

#define CACHED_KEYS 16384 /* a table of so many stays in a core's cache */
#define FILTER_BITS_A_KEY 32
#define MAX_FILTER_BITS 21 /* of a place in it: a larger one would miss the cache */

/* An access that may earn its line a place. Which line that is takes the machine to tell. */
struct nomination {
	u64 time, address;
	s32 pid;
	u8 mode;
	bool contended, counted;
};

struct nominator {
	struct placer *placer;
	struct pile waiting; /* struct nomination */
	struct candidates found;
} WORKER_LOCAL;

static void prefetch_all(const struct candidates *candidates, const struct table_key *keys,
			 size_t count)
{
	if (candidates->keys.count <= CACHED_KEYS)
		return;
	for (size_t i = 0; i < count; i++)
		table_prefetch(&candidates->keys, keys[i]);
	for (size_t i = 0; i < count; i++) {
		u32 index = table_prefetch_key(&candidates->keys, keys[i]);

		if (index != TABLE_NONE)
			prefetch(candidate_at(candidates, index));
	}
}

static void add_all(struct candidates *candidates, const struct table_key *keys,
		    const struct candidate *more, size_t count)
{
	prefetch_all(candidates, keys, count);
	if (candidates->all->len < candidates->keys.count + count)
		g_array_set_size(candidates->all, candidates->keys.count + count);
	for (size_t i = 0; i < count; i++) {
		struct candidate *candidate =
			candidate_at(candidates, table_number(&candidates->keys, keys[i]));

		candidate->nr_contended += more[i].nr_contended;
		candidate->nr_counted += more[i].nr_counted;
		candidates->nr_counted += more[i].nr_counted;
	}
}

static void add_waiting(struct nominator *nominator)
{
	for (size_t first = 0; first < nominator->waiting.count; first += ACCESS_BATCH) {
		const struct nomination *next =
			(struct nomination *)nominator->waiting.items + first;
		size_t count = MIN(nominator->waiting.count - first, ACCESS_BATCH);
		struct table_key keys[ACCESS_BATCH];
		struct candidate more[ACCESS_BATCH];

		for (size_t i = 0; i < count; i++, next++) {
			struct placement place = place_of(nominator->placer, next->mode, next->pid,
							  next->time, next->address);

			keys[i] = place.line;
			more[i].nr_counted = next->counted;
			more[i].nr_contended = next->contended;
		}
		add_all(&nominator->found, keys, more, count);
	}
	nominator->waiting.count = 0;
}

void candidates_start(struct candidates *candidates, struct placer *placers)
{
	unsigned int nr_workers = placers->session->nr_workers;

	candidates->nominators = workers_new(struct nominator, nr_workers);
	for (unsigned int i = 0; i < nr_workers; i++) {
		candidates->nominators[i].placer = &placers[i];
		candidates->nominators[i].found.all = cleared_array_new(struct candidate);
	}
}

void candidates_nominate(struct candidates *candidates, const struct access_batch *batch)
{
	struct nominator *nominator = &candidates->nominators[batch->worker];
	const struct line_rules *rules = nominator->placer->rules;

	for (const struct access *access = batch->accesses; access < batch->accesses + batch->count;
	     access++) {
		if (rules->keep_all || is_contended(access))
			*pile_add(&nominator->waiting, struct nomination) = (struct nomination){
				.time = access->time,
				.address = access->address,
				.pid = access->pid,
				.mode = access->mode,
				.contended = is_contended(access),
				.counted = access->counters & rules->counted,
			};
	}
	if (nominator->placer->session->machine)
		add_waiting(nominator);
}

static void finish_nominating(void *context, unsigned int worker)
{
	struct nominator *nominator = (struct nominator *)context + worker;

	if (nominator->placer->session->machine)
		add_waiting(nominator);
	g_free(nominator->waiting.items);
}

static void absorb(struct candidates *candidates, struct candidates *other)
{
	for (u32 first = 0; first < other->keys.count; first += ACCESS_BATCH)
		add_all(candidates, other->keys.keys + first, candidate_at(other, first),
			MIN(other->keys.count - first, ACCESS_BATCH));
	candidates_clear(other);
}

static u64 filter_bit(struct table_key key, unsigned int bits)
{
	return hash_quickly(key.a + key.b * 3, bits);
}

static void make_filter(struct candidates *candidates)
{
	const struct table *keys = &candidates->keys;
	unsigned int bits =
		CLAMP(g_bit_storage((gulong)keys->count * FILTER_BITS_A_KEY), 6, MAX_FILTER_BITS);

	candidates->filter = g_new0(u64, BIT(bits) / 64);
	candidates->filter_bits = bits;
	for (u32 i = 0; i < keys->count; i++) {
		u64 bit = filter_bit(keys->keys[i], candidates->filter_bits);

		candidates->filter[bit / 64] |= BIT(bit % 64);
	}
}

void candidates_finish(struct candidates *candidates)
{
	g_autofree struct nominator *nominators = candidates->nominators;
	unsigned int nr_workers = nominators->placer->session->nr_workers;

	parallel_run(nr_workers, finish_nominating, nominators);
	*candidates = nominators[0].found;
	for (unsigned int i = 1; i < nr_workers; i++)
		absorb(candidates, &nominators[i].found);
	make_filter(candidates);
}

void candidates_clear(struct candidates *candidates)
{
	table_clear(&candidates->keys);
	g_clear_pointer(&candidates->all, g_array_unref);
	g_free(candidates->filter);
	*candidates = (struct candidates){ 0 };
}

/*
 * Which way a step goes cannot be predicted. In short loops without branches, the CPU overlaps
 * many.
 */
size_t candidates_find(const struct candidates *candidates, const struct table_key *keys,
		       size_t count, u32 *restrict places, u32 *restrict indexes)
{
	struct table_key likely[ACCESS_BATCH];
	size_t nr_likely = 0, nr_found = 0;

	for (size_t i = 0; i < count; i++) {
		u64 bit = filter_bit(keys[i], candidates->filter_bits);

		places[nr_likely] = (u32)i;
		nr_likely += candidates->filter[bit / 64] >> bit % 64 & 1;
	}
	if (!nr_likely)
		return 0;
	for (size_t i = 0; i < nr_likely; i++)
		likely[i] = keys[places[i]];
	prefetch_all(candidates, likely, nr_likely);
	for (size_t i = 0; i < nr_likely; i++) {
		indexes[nr_found] = table_find(&candidates->keys, likely[i]);
		places[nr_found] = places[i];
		nr_found += indexes[nr_found] != TABLE_NONE;
	}
	return nr_found;
}
