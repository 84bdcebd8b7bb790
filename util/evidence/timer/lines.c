/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the lines that threads share. Most lines are one thread's own, so a sieve first tells by
 * their hashes which may have several, and only those get numbers. Each run of samples numbers its
 * own lines, so that a busy line is merged into the list of all only once for each run.
 */
#include "util/evidence/timer/samples.h"

#include <stdatomic.h>

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/program/machine/map-cache.h"

/* A hole of the sieve holds 0, the index plus 1 of the one thread that was seen there, or this. */
#define SEVERAL_THREADS UINT16_MAX
#define AHEAD 32
#define NO_SAMPLE UINT32_MAX

/* A line within one run. An access's `line` is for a while the index of this, plus 1. */
struct local_line {
	struct sampled_line line;
	u32 last_sample;
};

/* Where the uses of a local line go. */
struct destination {
	u32 line;     /* index in all lines */
	u32 next_use; /* among those of that line */
};

struct surveyor {
	struct map_cache maps;
	struct table keys; /* of the run at hand */
	struct pile lines; /* struct local_line, by keys */
} WORKER_LOCAL;

struct survey {
	struct timer_samples *samples;
	const struct machine *machine;
	struct surveyor *surveyors;
	_Atomic u16 *sieve;
	unsigned int sieve_bits;
	struct destination **destinations; /* by run and local line */
	struct table keys;		   /* -> index in all lines */
};

static ALWAYS_INLINE struct table_key line_key(const struct survey *survey, unsigned int worker,
					       u32 thread, u64 time, u64 address)
{
	s32 pid = (s32)survey->samples->threads.keys[thread].a;
	struct table_key key =
		memory_key(map_cache_find(&survey->surveyors[worker].maps, survey->machine,
					  PERF_RECORD_MISC_USER, pid, time, address),
			   pid, address);

	key.a /= TIMER_LINE_SIZE;
	return key;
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

/* Leaves each access's hole in its `line`. */
static void sieve_run(void *context, unsigned int worker, size_t run)
{
	const struct survey *survey = context;
	const struct timer_samples *samples = survey->samples;
	const struct timer_sample *end = samples->all + timer_run_start(samples, run + 1);

	for (const struct timer_sample *first = samples->all + timer_run_start(samples, run), *last;
	     first < end; first = last) {
		last = first + MIN(end - first, 4 * AHEAD);
		for (const struct timer_sample *sample = first; sample < last; sample++) {
			struct timer_access *access = timer_access_at(samples, sample, 0);

			timer_prefetch(samples, sample);
			for (unsigned int left = sample->nr_accesses; left; left--, access++) {
				access->line =
					hole_of(survey, line_key(survey, worker, sample->thread,
								 sample->time, access->address));
				prefetch((const void *)&survey->sieve[access->line]);
			}
		}
		for (const struct timer_sample *sample = first; sample < last; sample++) {
			for (unsigned int i = 0; i < sample->nr_accesses; i++)
				mark_hole(&survey->sieve[timer_access_at(samples, sample, i)->line],
					  sample->thread);
		}
	}
}

/* Notes a use of the line with @key in the run at hand. Returns its local index plus 1. */
static u32 use_locally(struct surveyor *surveyor, struct table_key key, u32 sample, u32 thread,
		       bool writes)
{
	u32 index = table_number(&surveyor->keys, key);
	struct local_line *local;

	if (index == surveyor->lines.count)
		*pile_add(&surveyor->lines, struct local_line) =
			(struct local_line){ { key, .first_thread = thread }, NO_SAMPLE };
	local = (struct local_line *)surveyor->lines.items + index;
	local->line.has_other_thread |= local->line.first_thread != thread;
	local->line.written |= writes;
	local->line.nr_uses += local->last_sample != sample;
	local->last_sample = sample;
	return index + 1;
}

static void number_run(void *context, unsigned int worker, size_t run)
{
	const struct survey *survey = context;
	const struct timer_samples *samples = survey->samples;
	size_t first = timer_run_start(samples, run), end = timer_run_start(samples, run + 1);
	struct timer_access *from, *to;

	if (first == end)
		return;
	from = timer_access_at(samples, &samples->all[first], 0);
	to = timer_access_at(samples, &samples->all[end - 1], samples->all[end - 1].nr_accesses);
	/* A loop of its own, without branches, so that the CPU waits for many holes at once. */
	for (struct timer_access *access = from; access < to; access++)
		access->line = atomic_load_explicit(&survey->sieve[access->line],
						    memory_order_relaxed) == SEVERAL_THREADS;
	for (size_t i = first; i < end; i++) {
		const struct timer_sample sample = samples->all[i];
		struct timer_access *access = timer_access_at(samples, &sample, 0);

		timer_prefetch(samples, &samples->all[i]);
		for (unsigned int left = sample.nr_accesses; left; left--, access++) {
			if (access->line)
				access->line = use_locally(&survey->surveyors[worker],
							   line_key(survey, worker, sample.thread,
								    sample.time, access->address),
							   (u32)i, sample.thread, access->writes);
		}
	}
}

static struct destination merge_line(struct survey *survey, const struct sampled_line *more)
{
	GArray *lines = survey->samples->lines;
	u32 index = table_number(&survey->keys, more->key);
	struct sampled_line *line;

	if (index == lines->len) {
		g_array_append_vals(lines, more, 1);
		return (struct destination){ index, 0 };
	}
	line = timer_line(survey->samples, index);
	line->has_other_thread |=
		more->has_other_thread || line->first_thread != more->first_thread;
	line->written |= more->written;
	line->trapped |= more->trapped;
	line->nr_uses += more->nr_uses;
	return (struct destination){ index, line->nr_uses - more->nr_uses };
}

static void merge_run(void *context, unsigned int worker, size_t run)
{
	struct survey *survey = context;
	struct surveyor *surveyor = &survey->surveyors[worker];
	const struct local_line *locals = surveyor->lines.items;
	struct destination *destinations = g_new(struct destination, surveyor->lines.count + 1);

	destinations[0] = (struct destination){ PRIVATE_LINE, 0 };
	for (size_t i = 0; i < surveyor->lines.count; i++) {
		if (i + AHEAD < surveyor->lines.count)
			table_prefetch(&survey->keys, locals[i + AHEAD].line.key);
		destinations[i + 1] = merge_line(survey, &locals[i].line);
	}
	survey->destinations[run] = destinations;
	surveyor->lines.count = 0;
	table_empty(&surveyor->keys);
}

static struct table_key key_of_trap(const struct survey *survey, const struct trap *trap)
{
	return line_key(survey, 0, trap->thread, trap->time, trap->address);
}

static void add_trap(struct survey *survey, struct trap *trap)
{
	struct sampled_line line = { key_of_trap(survey, trap), .first_thread = trap->thread,
				     .written = trap->writes, .trapped = true };

	trap->line = merge_line(survey, &line).line;
}

static void make_room_for_uses(struct timer_samples *samples)
{
	u32 count = 0;

	for (u32 i = 0; i < samples->lines->len; i++) {
		struct sampled_line *line = timer_line(samples, i);

		line->nr_uses = line->has_other_thread && line->written ? line->nr_uses : 0;
		line->first_use = count;
		count += line->nr_uses;
	}
	samples->uses = allocate_large(count, sizeof(struct line_use));
}

static bool is_first_on_line(const struct timer_access *accesses, unsigned int number)
{
	for (unsigned int i = 0; i < number; i++) {
		if (accesses[i].line == accesses[number].line)
			return false;
	}
	return true;
}

static void list_uses(void *context, unsigned int worker G_GNUC_UNUSED, size_t run)
{
	const struct survey *survey = context;
	const struct timer_samples *samples = survey->samples;
	g_autofree struct destination *destinations = survey->destinations[run];
	size_t end = timer_run_start(samples, run + 1);

	for (size_t i = timer_run_start(samples, run); i < end; i++) {
		const struct timer_sample sample = samples->all[i];
		struct timer_access *accesses = timer_access_at(samples, &sample, 0);

		timer_prefetch(samples, &samples->all[i]);
		for (unsigned int number = 0; number < sample.nr_accesses; number++) {
			struct timer_access *access = &accesses[number];
			struct destination *to = &destinations[access->line];
			const struct sampled_line *line = timer_line(samples, to->line);

			access->line = to->line;
			if (!line->nr_uses)
				continue;
			access->is_shared = true;
			if (is_first_on_line(accesses, number))
				samples->uses[line->first_use + to->next_use++] =
					(struct line_use){ (u32)i, sample.first_access + number,
							   .writes = access->writes };
			else
				samples->uses[line->first_use + to->next_use - 1].writes |=
					access->writes;
		}
	}
}

void timer_samples_find_lines(struct timer_samples *samples, const struct session *session)
{
	unsigned int nr_workers = session->nr_workers,
		     bits = MIN(g_bit_storage(samples->nr_accesses) + 1, 31);
	size_t nr_runs = timer_nr_runs(samples);
	g_autofree struct surveyor *surveyors = workers_new(struct surveyor, nr_workers);
	g_autofree struct destination **destinations = g_new(struct destination *, nr_runs);
	void *sieve = memset(allocate_large(BIT(bits), sizeof(u16)), 0, BIT(bits) * sizeof(u16));
	struct survey survey = { samples,   session->machine,
				 surveyors, sieve,
				 bits,	    .destinations = destinations };
	struct trap *traps = (struct trap *)samples->traps->data;

	number_of(&survey.keys, UINT64_MAX, 0); /* PRIVATE_LINE */
	for (guint i = 0; i < samples->traps->len; i++)
		survey.sieve[hole_of(&survey, key_of_trap(&survey, &traps[i]))] = SEVERAL_THREADS;
	parallel_for(nr_workers, nr_runs, sieve_run, &survey);
	parallel_for_in_order(nr_workers, nr_runs, number_run, merge_run, &survey);
	for (guint i = 0; i < samples->traps->len; i++)
		add_trap(&survey, &traps[i]);

	free(sieve);
	table_clear(&survey.keys);
	for (unsigned int i = 0; i < nr_workers; i++) {
		table_clear(&surveyors[i].keys);
		g_free(surveyors[i].lines.items);
	}
	make_room_for_uses(samples);
	parallel_for(nr_workers, nr_runs, list_uses, &survey);
}
