/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/contention/gather.h"

#include "util/evidence/contention/candidates.h"
#include "util/evidence/contention/kept.h"
#include "util/program/callchain/stacks.h"

#define UNPLACEABLE                                                     \
	(COUNTS_AS(COUNT_UNPARSED) | COUNTS_AS(COUNT_LOAD_NO_ADDRESS) | \
	 COUNTS_AS(COUNT_STORE_NO_ADDRESS))

struct worker_sums {
	struct access_tally total, shared;
	u64 nr_unmapped, load_period, first_time, last_time;
	struct map_cache code_maps;
} WORKER_LOCAL;

struct gatherer {
	struct contention *contention;
	const struct gather_rules *rules;
	struct placer *placers; /* by worker */
	struct worker_sums *workers;
	struct candidates candidates;
	struct contended_line *lines;
	struct kept *kept;
	bool counts; /* the scan at hand is of the leading evidence */
};

static bool is_kept(const struct gatherer *gatherer, const struct candidate *candidate)
{
	const struct gather_rules *rules = gatherer->rules;

	return rules->keep_all || !rules->counted ||
	       (candidate->nr_counted &&
		(double)candidate->nr_counted / (double)gatherer->candidates.nr_counted >=
			rules->min_share);
}

static void choose_lines(struct gatherer *gatherer)
{
	const struct candidates *candidates = &gatherer->candidates;
	struct contention *contention = gatherer->contention;

	for (u32 i = 0; i < candidates->keys.count; i++) {
		struct candidate *candidate = candidate_at(candidates, i);

		contention->nr_shared += candidate->contended;
		candidate->line =
			is_kept(gatherer, candidate) ? (u32)contention->nr_lines++ : NOT_KEPT;
	}
	contention->lines = gatherer->lines = g_new0(struct contended_line, contention->nr_lines);
	for (u32 i = 0; i < candidates->keys.count; i++) {
		const struct candidate *candidate = candidate_at(candidates, i);

		if (candidate->line != NOT_KEPT)
			gatherer->lines[candidate->line].key = candidates->keys.keys[i];
	}
	gatherer->kept =
		kept_new(contention->session->nr_workers, gatherer->lines, contention->nr_lines);
}

static bool is_code_mapped(struct map_cache *maps, const struct machine *machine,
			   const struct access *access)
{
	u8 likely = access->mode == PERF_RECORD_MISC_KERNEL ? PERF_RECORD_MISC_KERNEL
							    : PERF_RECORD_MISC_USER;
	u8 other = PERF_RECORD_MISC_KERNEL + PERF_RECORD_MISC_USER - likely;

	/* A precise sample can have the address of one mode and the flag of the other. */
	return map_cache_find(maps, machine, likely, access->pid, access->time, access->ip) ||
	       map_cache_find(maps, machine, other, access->pid, access->time, access->ip);
}

static void count_batch(struct worker_sums *sums, const struct machine *machine,
			const struct access_batch *batch, const bool *has_data_map)
{
	u64 first_time = sums->first_time, last_time = sums->last_time, nr_unmapped = 0;
	size_t count = batch->count;

	for (size_t i = 0; i < count; i++) {
		const struct access *access = &batch->accesses[i];
		bool has_code_map = is_code_mapped(&sums->code_maps, machine, access);

		nr_unmapped +=
			!(access->counters & UNPLACEABLE) & !(has_data_map[i] & has_code_map);
		first_time = MIN(first_time, access->time);
		last_time = MAX(last_time, access->time);
		access_tally_add(&sums->total, access->counters);
	}
	sums->first_time = first_time;
	sums->last_time = last_time;
	sums->nr_unmapped += nr_unmapped;
	sums->load_period += batch->load_period;
}

static void add_sums(struct contention *contention, const struct worker_sums *sums)
{
	struct access_totals *totals = &contention->totals;

	access_counts_add_tally(&totals->counts, &sums->total);
	access_counts_add_tally(&contention->shared, &sums->shared);
	totals->counts.of[COUNT_NO_MAP] += sums->nr_unmapped;
	totals->load_period += sums->load_period;
	totals->first_time = MIN(totals->first_time, sums->first_time);
	totals->last_time = MAX(totals->last_time, sums->last_time);
}

static void keep_access(const struct gatherer *gatherer, const struct access_batch *batch,
			u32 place, u32 line)
{
	struct access *copy = kept_add(gatherer->kept, batch->worker, batch->run, line);
	struct stacks *stacks = gatherer->contention->stacks;

	*copy = batch->accesses[place];
	if (stacks && batch->samples)
		copy->stack = stacks_capture(stacks, batch->worker, &batch->samples[place]);
}

static void place_batch(void *context, struct access_batch *batch)
{
	const struct gatherer *gatherer = context;
	struct worker_sums *sums = &gatherer->workers[batch->worker];
	struct placer *placer = &gatherer->placers[batch->worker];
	u32 places[ACCESS_BATCH], indexes[ACCESS_BATCH], lines[ACCESS_BATCH];
	size_t count = batch->count, nr_kept = 0;
	struct table_key keys[ACCESS_BATCH];
	bool has_map[ACCESS_BATCH];

	for (size_t i = 0; i < count; i++) {
		const struct access *access = &batch->accesses[i];
		struct place place =
			place_of(placer, access->mode, access->pid, access->time, access->address);

		keys[i] = place.line;
		has_map[i] = place.is_mapped;
	}
	if (gatherer->counts)
		count_batch(sums, gatherer->contention->session->machine, batch, has_map);
	count = candidates_find(&gatherer->candidates, keys, count, places, indexes);
	for (size_t i = 0; i < count; i++) {
		const struct candidate *candidate = candidate_at(&gatherer->candidates, indexes[i]);

		if (gatherer->counts && candidate->contended)
			access_tally_add(&sums->shared, batch->accesses[places[i]].counters);
		places[nr_kept] = places[i];
		lines[nr_kept] = candidate->line;
		nr_kept += candidate->line != NOT_KEPT;
	}
	for (size_t i = 0; i < nr_kept; i++)
		keep_access(gatherer, batch, places[i], lines[i]);
}

static bool finish_lines(struct gatherer *gatherer, GError **error)
{
	struct contention *contention = gatherer->contention;

	contention->accesses = kept_deal(gatherer->kept);
	for (size_t i = 0; i < contention->nr_lines; i++) {
		struct contended_line *line = &gatherer->lines[i];

		if (!line->nr_accesses)
			return fail(error, "%s changed while it was being read",
				    contention->session->recording->name);
		line->address = line->accesses->address & ~(u64)(contention->line_size - 1);
	}
	return true;
}

static bool run_scans(struct gatherer *gatherer, struct access_source *source, GError **error)
{
	struct contention *contention = gatherer->contention;
	struct access_totals *totals = &contention->totals;

	if (!candidates_scan(&gatherer->candidates, source, gatherer->placers, error))
		return false;
	choose_lines(gatherer);
	if (contention->stacks && !stacks_prepare(contention->stacks, error))
		return false;
	if (!access_source_scan(source, source->is_used_once ? EVERY_ACCESS_ONCE : EVERY_ACCESS,
				place_batch, gatherer, error))
		return false;
	gatherer->counts = false;
	if (gatherer->rules->with_support && contention->nr_lines)
		access_source_scan_support(source, place_batch, gatherer);

	totals->first_time = UINT64_MAX;
	for (unsigned int i = 0; i < contention->session->nr_workers; i++)
		add_sums(contention, &gatherer->workers[i]);
	totals->first_time = MIN(totals->first_time, totals->last_time);
	access_source_assess(source, totals, &contention->coverage);
	return true;
}

struct contention *contention_gather(struct access_source *source, const struct gather_rules *rules,
				     GError **error)
{
	unsigned int nr_workers = source->session->nr_workers;
	AUTO(contention_free) struct contention *contention = g_new(struct contention, 1);
	struct gatherer gatherer = {
		.contention = contention,
		.rules = rules,
		.workers = workers_new(struct worker_sums, nr_workers),
		.counts = true,
	};
	bool done;

	*contention = (struct contention){
		.session = source->session,
		.stacks = source->stacks,
		.evidence = source->evidence,
		.line_size = source->session->topology->line_size << rules->double_lines,
	};
	for (unsigned int i = 0; i < nr_workers; i++)
		gatherer.workers[i].first_time = UINT64_MAX;
	gatherer.placers = placers_new(contention, rules);
	done = run_scans(&gatherer, source, error);
	free(gatherer.placers);
	free(gatherer.workers);
	candidates_clear(&gatherer.candidates);
	done = done && finish_lines(&gatherer, error);
	g_clear_pointer(&gatherer.kept, kept_free);
	return done ? g_steal_pointer(&contention) : NULL;
}
