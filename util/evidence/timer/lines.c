/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the lines that threads share. Most lines are one thread's own, so a sieve first tells by
 * their hashes which may have several, and only those get numbers. Each slice of time numbers its
 * own lines, so that a busy line is merged into the list of all only once for each slice.
 */
#include "util/evidence/timer/sorter.h"

#include <stdatomic.h>

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/program/machine/map-cache.h"

/* A hole of the sieve holds 0, the index plus 1 of the one thread that was seen there, or this. */
#define SEVERAL_THREADS UINT16_MAX
#define AHEAD 32
#define TOUCHES_AT_ONCE 128
#define MAX_TOUCHES (TOUCHES_AT_ONCE + UINT8_MAX)

/* What the sieve needs of an access. */
struct touch {
	struct table_key line;
	u32 hole, thread;
};

struct surveyor {
	struct map_cache maps;
	struct packer packer;

	/* Of the slice at hand. For a while, an access's `line` is its index here plus 1. */
	struct ticks ticks;
	struct table keys;
	struct pile lines;   /* struct sampled_line, by keys */
	struct pile indexes; /* u32: in all lines, for each such `line` */
} WORKER_LOCAL;

struct survey {
	struct timer_samples *samples;
	const struct machine *machine;
	struct surveyor *surveyors;
	_Atomic u16 *sieve;
	u8 *passes; /* later, in its place: a bit for each hole that has several threads */
	unsigned int sieve_bits;
	struct table keys; /* -> index in all lines */

	atomic_size_t next_slice;
	struct turns merges;
	GArray **packs; /* by slice */
};

static ALWAYS_INLINE struct table_key line_key(const struct survey *survey, unsigned int worker,
					       u32 thread, u64 time, u64 address)
{
	s32 pid = (s32)survey->samples->threads.keys[thread].a;

	return timer_line_key(survey->samples,
			      map_cache_find(&survey->surveyors[worker].maps, survey->machine,
					     PERF_RECORD_MISC_USER, pid, time, address),
			      pid, address);
}

static u32 hole_of(const struct survey *survey, struct table_key key)
{
	return table_hash(key) >> (32 - survey->sieve_bits);
}

static void mark_hole(_Atomic u16 *hole, u32 thread)
{
	u16 own = (u16)MIN(thread + 1, SEVERAL_THREADS);
	u16 seen = atomic_load_explicit(hole, memory_order_relaxed);

	if (!seen && atomic_compare_exchange_strong(hole, &seen, own))
		return;
	if (seen != own && seen != SEVERAL_THREADS)
		atomic_store_explicit(hole, SEVERAL_THREADS, memory_order_relaxed);
}

/*
 * Lists the accesses of the worker's next few samples, from *@next on, and starts to fetch their
 * holes. Returns how many there are.
 */
static size_t list_touches(const struct survey *survey, unsigned int worker, size_t *next,
			   struct touch *touches)
{
	const struct ticks ticks = survey->surveyors[worker].ticks;
	size_t count = 0, i;

	for (i = *next; i < ticks.count && count < TOUCHES_AT_ONCE; i++) {
		const struct timer_sample *sample = &ticks.all[i];
		const struct timer_access *access = timer_access_at(&ticks, sample, 0);

		for (unsigned int left = sample->nr_accesses; left; left--, access++) {
			struct table_key key = line_key(survey, worker, sample->thread,
							sample->time, access->address);

			touches[count] =
				(struct touch){ key, hole_of(survey, key), sample->thread };
			prefetch(survey->passes
					 ? (const void *)&survey->passes[touches[count].hole / 8]
					 : (const void *)&survey->sieve[touches[count].hole]);
			count++;
		}
	}
	*next = i;
	return count;
}

static void sieve_slice(void *context, unsigned int worker, size_t slice)
{
	const struct survey *survey = context;
	struct ticks *ticks = &survey->surveyors[worker].ticks;
	struct touch touches[MAX_TOUCHES];

	sorter_peek(survey->samples->sorter, slice, ticks);
	for (size_t next = 0; next < ticks->count;) {
		size_t count = list_touches(survey, worker, &next, touches);

		for (size_t i = 0; i < count; i++)
			mark_hole(&survey->sieve[touches[i].hole], touches[i].thread);
	}
}

/* Before the samples are sorted, which is when they take the most memory. */
static void shrink_sieve(struct survey *survey)
{
	const u16 *holes = (const u16 *)survey->sieve;
	size_t size = BIT(survey->sieve_bits) / 8;
	u8 *passes = allocate_large(size, 1);

	for (size_t i = 0; i < size; i++) {
		unsigned int bits = 0;

#pragma GCC unroll 8
		for (unsigned int bit = 0; bit < 8; bit++)
			bits |= (unsigned int)(holes[8 * i + bit] == SEVERAL_THREADS) << bit;
		passes[i] = (u8)bits;
	}
	free((void *)survey->sieve);
	survey->sieve = NULL;
	survey->passes = passes;
}

/* Notes @access to the line with @key in the slice at hand. Returns its local index plus 1. */
static u32 use_locally(struct surveyor *surveyor, struct table_key key, u32 thread,
		       const struct timer_access *access)
{
	u32 index = table_number(&surveyor->keys, key);
	struct sampled_line *line;

	if (index == surveyor->lines.count)
		*pile_add(&surveyor->lines, struct sampled_line) =
			(struct sampled_line){ key, .first_thread = thread };
	line = (struct sampled_line *)surveyor->lines.items + index;
	line->has_other_thread |= line->first_thread != thread;
	line->written |= access->writes;
	line->nr_blamed += access->blamed;
	return index + 1;
}

static void number_locally(const struct survey *survey, unsigned int worker)
{
	struct surveyor *surveyor = &survey->surveyors[worker];
	struct timer_access *accesses = surveyor->ticks.accesses;
	struct touch touches[MAX_TOUCHES];

	for (size_t next = 0; next < surveyor->ticks.count;) {
		size_t count = list_touches(survey, worker, &next, touches), nr_passed = 0;
		u16 passed[MAX_TOUCHES];

		/* Which way an access goes cannot be predicted, so this loop has no branch. */
		for (size_t i = 0; i < count; i++) {
			passed[nr_passed] = (u16)i;
			nr_passed += survey->passes[touches[i].hole / 8] >> touches[i].hole % 8 & 1;
			accesses[i].line = PRIVATE_LINE;
		}
		for (const u16 *i = passed; i < passed + nr_passed; i++)
			accesses[*i].line = use_locally(surveyor, touches[*i].line,
							touches[*i].thread, &accesses[*i]);
		accesses += count;
	}
}

/* Returns its index in all lines. */
static u32 merge_line(struct survey *survey, const struct sampled_line *more)
{
	GArray *lines = survey->samples->lines;
	u32 index = table_number(&survey->keys, more->key);
	struct sampled_line *line;

	if (index == lines->len) {
		g_array_append_vals(lines, more, 1);
		return index;
	}
	line = timer_line(survey->samples, index);
	line->has_other_thread |=
		more->has_other_thread || line->first_thread != more->first_thread;
	line->written |= more->written;
	line->trapped |= more->trapped;
	line->nr_blamed += more->nr_blamed;
	return index;
}

/* Returns the surveyor's indexes. */
static const u32 *merge_lines(struct survey *survey, struct surveyor *surveyor)
{
	const struct sampled_line *locals = surveyor->lines.items;
	u32 *indexes = pile_reserve(&surveyor->indexes, surveyor->lines.count + 1, u32);

	indexes[0] = PRIVATE_LINE;
	for (size_t i = 0; i < surveyor->lines.count; i++) {
		if (i + AHEAD < surveyor->lines.count)
			table_prefetch(&survey->keys, locals[i + AHEAD].key);
		indexes[i + 1] = merge_line(survey, &locals[i]);
	}
	return indexes;
}

/* Slices are merged in their order, so that lines have the same numbers with any workers. */
static void number_slices(void *context, unsigned int worker)
{
	struct survey *survey = context;
	struct surveyor *surveyor = &survey->surveyors[worker];
	struct sorter *sorter = survey->samples->sorter;
	struct ticks *ticks = &surveyor->ticks;

	for (size_t slice; (slice = survey->next_slice++) < sorter_nr_slices(sorter);) {
		const u32 *indexes;

		sorter_take(sorter, worker, slice, ticks);
		number_locally(survey, worker);
		turns_wait(&survey->merges, slice);
		indexes = merge_lines(survey, surveyor);
		turns_pass(&survey->merges);

		for (size_t i = 0; i < ticks->nr_accesses; i++)
			ticks->accesses[i].line = indexes[ticks->accesses[i].line];
		survey->packs[slice] = ticks_make_packs(ticks, &surveyor->packer);
		surveyor->lines.count = 0;
		table_empty(&surveyor->keys);
	}
}

static struct table_key key_of_trap(const struct survey *survey, const struct trap *trap)
{
	return line_key(survey, 0, trap->thread, trap->time, trap->address);
}

static void add_trap(struct survey *survey, struct trap *trap)
{
	struct sampled_line line = { key_of_trap(survey, trap), .first_thread = trap->thread,
				     .written = trap->writes, .trapped = true };

	trap->line = merge_line(survey, &line);
}

static void surveyor_clear(struct surveyor *surveyor)
{
	packer_clear(&surveyor->packer);
	ticks_clear(&surveyor->ticks);
	table_clear(&surveyor->keys);
	g_free(surveyor->lines.items);
	g_free(surveyor->indexes.items);
}

void timer_samples_find_lines(struct timer_samples *samples, const struct session *session)
{
	unsigned int nr_workers = session->nr_workers,
		     bits = g_bit_storage(samples->nr_accesses | 8);
	size_t nr_slices = sorter_nr_slices(samples->sorter);
	g_autofree struct surveyor *surveyors = workers_new(struct surveyor, nr_workers);
	g_autofree GArray **packs = g_new(GArray *, nr_slices);
	void *sieve = memset(allocate_large(BIT(bits), sizeof(u16)), 0, BIT(bits) * sizeof(u16));
	struct survey survey = { samples,	session->machine,   surveyors,
				 sieve,		.sieve_bits = bits, .merges = TURNS_INIT,
				 .packs = packs };
	struct trap *traps = (struct trap *)samples->traps->data;

	number_of(&survey.keys, UINT64_MAX, 0); /* PRIVATE_LINE */
	for (guint i = 0; i < samples->traps->len; i++)
		survey.sieve[hole_of(&survey, key_of_trap(&survey, &traps[i]))] = SEVERAL_THREADS;
	parallel_for(nr_workers, nr_slices, sieve_slice, &survey);
	shrink_sieve(&survey);
	parallel_run((unsigned int)MIN(nr_workers, nr_slices), number_slices, &survey);
	for (guint i = 0; i < samples->traps->len; i++)
		add_trap(&survey, &traps[i]);

	free(survey.passes);
	table_clear(&survey.keys);
	for (unsigned int i = 0; i < nr_workers; i++)
		surveyor_clear(&surveyors[i]);
	g_clear_pointer(&samples->sorter, sorter_free);
	for (size_t i = 0; i < nr_slices; i++)
		timer_samples_add_packs(samples, packs[i]);
	timer_samples_seal(samples);
}
