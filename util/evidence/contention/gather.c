/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers lines in two scans: the first finds the contended ones, and the second adds up the totals
 * and keeps only what fell on those lines.
 *
 * A regrouping is made in the same scans, and not from the finished lines. Its key may join a
 * contended line with copies in other processes that are not, whose accesses would be gone by then.
 */
#include "util/evidence/contention/candidates.h"
#include "util/evidence/contention/folder.h"
#include "util/evidence/contention/kept.h"
#include "util/program/callchain/stacks.h"

#define UNPLACEABLE                                                     \
	(COUNTS_AS(COUNT_UNPARSED) | COUNTS_AS(COUNT_LOAD_NO_ADDRESS) | \
	 COUNTS_AS(COUNT_STORE_NO_ADDRESS))

/* Contended accesses. Fewer on a line may well all differ. */
#define WORTH_FOLDING 1024

struct worker_sums {
	struct access_tally total;
	struct access_tally shared; /* on the contended lines of the first grouping */
	u64 nr_unmapped, load_period, first_time, last_time;
	struct map_cache code_maps;
} WORKER_LOCAL;

/* The lines by one set of rules, while they are made. */
struct grouping {
	const struct line_rules *rules;
	struct contention *contention;
	struct placer *placers; /* by worker */
	struct candidates candidates;
	struct contended_line *lines;
	u32 nr_folded; /* those lines come first */
};

struct gatherer {
	struct session *session;
	struct stacks *stacks;
	struct worker_sums *workers;
	struct grouping *groupings, *end; /* the one that was asked for, and maybe that by memory */
};

/* The address tells whose memory it is: the kernel's code uses user memory too. */
static struct key_extent find_memory_keys(const struct machine *machine, u8 mode G_GNUC_UNUSED,
					  s32 pid, u64 time, u64 address)
{
	bool in_kernel = address & BIT(63);
	struct key_extent found = {
		.extent = machine_find_extent(
			machine, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, pid,
			time, address),
	};

	if (in_kernel)
		found.extent.first_address = MAX(found.extent.first_address, BIT(63));
	else
		found.extent.last_address = MIN(found.extent.last_address, BIT(63) - 1);
	found.origin = memory_key(found.extent.map, pid, address);
	found.origin.a -= address;
	return found;
}

static void nominate_batch(void *context, struct access_batch *batch)
{
	const struct gatherer *gatherer = context;

	for (struct grouping *grouping = gatherer->groupings; grouping < gatherer->end; grouping++)
		candidates_nominate(&grouping->candidates, batch);
}

static bool is_kept(const struct grouping *grouping, const struct candidate *candidate)
{
	const struct line_rules *rules = grouping->rules;

	return rules->keep_all || !rules->counted ||
	       (candidate->nr_counted &&
		(double)candidate->nr_counted / (double)grouping->candidates.nr_counted >=
			rules->min_share);
}

static bool is_folded(const struct grouping *grouping, const struct candidate *candidate)
{
	return grouping->rules->may_fold && candidate->nr_contended >= WORTH_FOLDING &&
	       !evidence_kind(grouping->contention->evidence)->has_latency;
}

static void choose_lines(struct grouping *grouping)
{
	struct candidates *candidates = &grouping->candidates;
	struct contention *contention = grouping->contention;
	unsigned int nr_workers = contention->session->nr_workers;
	u32 next_folded = 0;

	candidates_finish(candidates);
	for (u32 i = 0; i < candidates->keys.count; i++)
		grouping->nr_folded += is_folded(grouping, candidate_at(candidates, i));
	contention->nr_lines = grouping->nr_folded;
	for (u32 i = 0; i < candidates->keys.count; i++) {
		struct candidate *candidate = candidate_at(candidates, i);

		contention->nr_shared += !!candidate->nr_contended;
		if (is_folded(grouping, candidate))
			candidate->line = next_folded++;
		else if (is_kept(grouping, candidate))
			candidate->line = (u32)contention->nr_lines++;
		else
			candidate->line = NOT_KEPT;
	}
	contention->lines = grouping->lines = g_new0(struct contended_line, contention->nr_lines);
	for (u32 i = 0; i < candidates->keys.count; i++) {
		const struct candidate *candidate = candidate_at(candidates, i);

		if (candidate->line != NOT_KEPT)
			grouping->lines[candidate->line].key = candidates->keys.keys[i];
	}
	contention->kept = kept_new(nr_workers, contention->nr_lines - grouping->nr_folded,
				    sizeof(struct access));
	if (grouping->nr_folded)
		contention->folder = folder_new(nr_workers, grouping->nr_folded);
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

static void keep_access(const struct grouping *grouping, struct access_batch *batch, u32 index,
			u32 line)
{
	struct stacks *stacks = grouping->contention->stacks;
	struct access *access = &batch->accesses[index];

	if (stacks && batch->samples && !access->stack)
		access->stack = stacks_capture(stacks, batch->worker, &batch->samples[index]);
	if (line < grouping->nr_folded)
		folder_add(grouping->contention->folder, batch->worker, batch->run, line, access);
	else
		*(struct access *)kept_add(grouping->contention->kept, batch->worker, batch->run,
					   line - grouping->nr_folded) = *access;
}

/* Adds the batch to @sums too, unless that is NULL. */
static void group_batch(const struct grouping *grouping, struct access_batch *batch,
			struct worker_sums *sums)
{
	struct placer *placer = &grouping->placers[batch->worker];
	u32 places[ACCESS_BATCH], indexes[ACCESS_BATCH], lines[ACCESS_BATCH];
	size_t count = batch->count, nr_kept = 0;
	struct table_key keys[ACCESS_BATCH];
	bool has_map[ACCESS_BATCH];

	for (size_t i = 0; i < count; i++) {
		const struct access *access = &batch->accesses[i];
		struct placement place =
			place_of(placer, access->mode, access->pid, access->time, access->address);

		keys[i] = place.line;
		has_map[i] = place.is_mapped;
	}
	if (sums)
		count_batch(sums, placer->session->machine, batch, has_map);
	count = candidates_find(&grouping->candidates, keys, count, places, indexes);
	for (size_t i = 0; i < count; i++) {
		const struct candidate *candidate = candidate_at(&grouping->candidates, indexes[i]);

		if (sums && candidate->nr_contended)
			access_tally_add(&sums->shared, batch->accesses[places[i]].counters);
		places[nr_kept] = places[i];
		lines[nr_kept] = candidate->line;
		nr_kept += candidate->line != NOT_KEPT;
	}
	for (size_t i = 0; i < nr_kept; i++)
		keep_access(grouping, batch, places[i], lines[i]);
}

static void place_batch(void *context, struct access_batch *batch)
{
	const struct gatherer *gatherer = context;

	for (struct grouping *grouping = gatherer->groupings; grouping < gatherer->end; grouping++)
		group_batch(grouping, batch,
			    grouping == gatherer->groupings ? &gatherer->workers[batch->worker]
							    : NULL);
}

static bool run_scans(struct gatherer *gatherer, const struct evidence_kind *evidence, void *reader,
		      GError **error)
{
	struct grouping *first = gatherer->groupings, *grouping;
	struct access_totals *totals = &first->contention->totals;
	bool done;

	for (grouping = first; grouping < gatherer->end; grouping++)
		candidates_start(&grouping->candidates, grouping->placers);
	done = evidence->scan(reader, first->rules->keep_all ? EVERY_ACCESS : CONTENDED_ACCESSES,
			      nominate_batch, gatherer, error);
	for (grouping = first; grouping < gatherer->end; grouping++)
		choose_lines(grouping);
	if (!done || (gatherer->stacks && !stacks_prepare(gatherer->stacks, error)) ||
	    !evidence->scan(reader, EVERY_ACCESS_ONCE, place_batch, gatherer, error))
		return false;

	totals->first_time = UINT64_MAX;
	for (unsigned int i = 0; i < gatherer->session->nr_workers; i++)
		add_sums(first->contention, &gatherer->workers[i]);
	totals->first_time = MIN(totals->first_time, totals->last_time);
	for (grouping = first; grouping < gatherer->end; grouping++) {
		grouping->contention->totals = *totals;
		evidence->assess(reader, totals, &grouping->contention->coverage);
	}
	return true;
}

static bool read_evidence(struct gatherer *gatherer, GError **error)
{
	const struct evidence_kind *evidence =
		evidence_kind(gatherer->groupings->contention->evidence);
	unsigned int nr_workers = gatherer->session->nr_workers;
	void *reader = evidence->open(gatherer->session, gatherer->stacks, error);
	bool done;

	if (!reader)
		return false;
	gatherer->workers = workers_new(struct worker_sums, nr_workers);
	for (unsigned int i = 0; i < nr_workers; i++)
		gatherer->workers[i].first_time = UINT64_MAX;
	done = run_scans(gatherer, evidence, reader, error);
	free(gatherer->workers);
	evidence->close(reader);
	return done;
}

static u32 find_memory(const struct grouping *memory, const struct contended_line *line)
{
	for (size_t i = 0; i < line->nr_accesses; i++) {
		struct access access = line_access(line, i);
		u32 index;

		if (!is_contended(&access))
			continue;
		index = table_find(&memory->candidates.keys,
				   place_of(memory->placers, access.mode, access.pid, access.time,
					    access.address)
					   .line);
		return index == TABLE_NONE ? index : candidate_at(&memory->candidates, index)->line;
	}
	return TABLE_NONE;
}

/* @memory is the unfinished grouping by memory, if this is a regrouping of it; else NULL. */
static bool finish_lines(struct grouping *grouping, const struct grouping *memory, GError **error)
{
	struct contention *contention = grouping->contention;

	candidates_clear(&grouping->candidates);
	if (contention->folder)
		folder_deal(contention->folder, grouping->lines);
	if (contention->nr_lines)
		kept_deal(contention->kept, grouping->lines + grouping->nr_folded);
	for (size_t i = 0; i < contention->nr_lines; i++) {
		struct contended_line *line = &grouping->lines[i];

		if (!line->nr_accesses)
			return fail(error, "%s changed while it was being read",
				    contention->session->recording->name);
		line->address = line_access(line, 0).address & ~(u64)(contention->line_size - 1);
		line->memory_id = memory ? find_memory(memory, line) : TABLE_NONE;
	}
	return true;
}

static struct grouping grouping_by(const struct line_rules *rules, struct session *session,
				   struct stacks *stacks)
{
	struct contention *contention = g_new(struct contention, 1);

	*contention = (struct contention){
		.session = session,
		.stacks = stacks,
		.evidence = evidence_of(session->recording),
		.line_size = session->topology->line_size << rules->double_lines,
	};
	coverage_init(&contention->coverage);
	return (struct grouping){ rules, contention, .placers = placers_new(contention, rules) };
}

struct contention *contention_regrouped(struct session *session, struct stacks *stacks,
					const struct line_rules *rules, struct contention **memory,
					GError **error)
{
	const struct line_rules by_memory = { find_memory_keys, .double_lines = rules->double_lines,
					      .may_fold = true };
	struct grouping groupings[2] = { grouping_by(rules, session, stacks) };
	struct gatherer gatherer = { session, stacks, .groupings = groupings, groupings + 1 };
	bool done;

	if (memory)
		*gatherer.end++ = grouping_by(&by_memory, session, stacks);
	done = read_evidence(&gatherer, error) &&
	       finish_lines(&groupings[0], memory ? &groupings[1] : NULL, error) &&
	       (!memory || finish_lines(&groupings[1], NULL, error));
	for (struct grouping *grouping = groupings; grouping < gatherer.end; grouping++) {
		free(grouping->placers);
		candidates_clear(&grouping->candidates);
		if (!done)
			g_clear_pointer(&grouping->contention, contention_free);
	}
	if (memory)
		*memory = groupings[1].contention;
	return groupings[0].contention;
}

struct contention *contention_new(struct session *session, struct stacks *stacks, bool double_lines,
				  GError **error)
{
	const struct line_rules by_memory = { find_memory_keys, .double_lines = double_lines,
					      .may_fold = true };

	return contention_regrouped(session, stacks, &by_memory, NULL, error);
}
