/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The traps of a burst are the accesses to some words of a line, in order. Playing them through a
 * model of the caches gives the transfers: the accesses that had to fetch the line from another
 * CPU. Traps show that a line is contended; only the timer's samples say how much time that takes.
 */
#include "util/evidence/timer/run.h"

#include "util/base/numbering.h"
#include "util/evidence/thresholds.h"
#include "util/evidence/transfers.h"

#define MODEL_CPUS 64

/* What quiet bursts say against the coincidences on a line, or on all lines of some code. */
struct quietness {
	double surprise;     /* minus the log of the odds that real contention left them so quiet */
	bool saw_both_sides; /* they caught different threads, so they are not blind to one */
};

struct watched_line {
	u64 nr_stalls; /* parallel timer samples that waited for it */
	u64 nr_conflicts;
	u8 conflict_words; /* as in a burst: one that does not cover them all proves no quiet */

	u32 nr_trading, nr_quiet; /* bursts with at least MIN_TRANSFERS, and with fewer */
	u64 nr_transfers;	  /* in the trading ones */
	/*
	 * The nanoseconds that all those bursts would have taken without traps. The quiet ones must
	 * count: traps can hold a thread up until the next one's turn, and so cause a burst of
	 * transfers now and then.
	 */
	double time;

	const struct trap *first_quiet;
	struct quietness quietness;

	double owed; /* the fraction of a conflict that is carried over to the next stall */
};

struct watch {
	struct timer_samples *samples;
	struct table lines; /* index in the samples' lines -> index in all */
	GArray *all;
};

static struct watched_line *watched_line(struct watch *watch, u32 line)
{
	return numbered_item(watch->all, struct watched_line, number_of(&watch->lines, line, 0));
}

static const struct trap *trap_at(const struct watch *watch, guint index)
{
	return &g_array_index(watch->samples->traps, struct trap, index);
}

static u8 word_of(const struct timer_access *access)
{
	return (u8)BIT(access->address % TIMER_LINE_SIZE / sizeof(u64));
}

/* The first of the uses of @line that is not before @time, or their end. */
static const struct line_use *use_at(const struct timer_samples *samples,
				     const struct sampled_line *line, u64 time)
{
	u32 low = line->first_use, high = low + line->nr_uses;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (samples->all[samples->uses[middle].sample].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return &samples->uses[low];
}

/*
 * If the coincidences on the line around @burst are contention: the chance that it sees the line
 * pass between CPUs. That takes two threads on the line, and both on words that it covers.
 */
static double chance_of_trading(const struct timer_samples *samples, const struct burst *burst,
				u32 index)
{
	const struct sampled_line *line = timer_line(samples, index);
	double nr_uses = 0, nr_coinciding = 0, nr_covered = 0;
	const struct line_use *end;

	if (!line->nr_uses)
		return 0;
	end = use_at(samples, line, burst->start + BURST_SURROUNDINGS);
	for (const struct line_use *use =
		     use_at(samples, line, burst->start - MIN(burst->start, BURST_SURROUNDINGS));
	     use < end; use++) {
		nr_uses++;
		nr_coinciding += use->coincides;
		nr_covered +=
			use->coincides && word_of(&samples->accesses[use->access]) & burst->words;
	}
	if (!nr_covered)
		return 0;
	return MIN(nr_coinciding / MAX(nr_uses, MIN_SURROUNDING_USES), MOST_TRADING_CHANCE) *
	       pow(nr_covered / nr_coinciding, 2);
}

/* What one burst caught on one line. */
struct haul {
	const struct trap *last;
	u64 nr_transfers;
	u32 nr_of_second; /* the traps of the CPU that has the second most */
};

/* Processes may have a line at different addresses, of which a burst may watch just one. */
static bool is_other_side(const struct trap *a, const struct trap *b)
{
	return a->thread != b->thread &&
	       a->address / TIMER_LINE_SIZE == b->address / TIMER_LINE_SIZE;
}

static void add_quiet_burst(struct watch *watch, const struct burst *burst, struct haul haul)
{
	struct watched_line *watched = watched_line(watch, haul.last->line);
	bool covers_all = !(watched->conflict_words & ~burst->words);
	/* Two CPUs were busy on the line, one after the other: it saw a turn pass. */
	double chance = covers_all && haul.nr_transfers && haul.nr_of_second >= MIN_TURN_TRAPS
				? MOST_TRADING_CHANCE
				: chance_of_trading(watch->samples, burst, haul.last->line);

	watched->first_quiet = watched->first_quiet ?: haul.last;
	watched->quietness.saw_both_sides |=
		is_other_side(watched->first_quiet, haul.last) || haul.nr_transfers;
	watched->quietness.surprise -= log(1 - chance);
	watched->nr_quiet += covers_all;
	watched->time += covers_all ? (double)burst->length : 0;
}

static void add_trading_burst(struct watch *watch, const struct burst *burst, struct haul haul)
{
	struct watched_line *watched = watched_line(watch, haul.last->line);
	double length = (double)burst->length;

	watched->nr_trading++;
	watched->nr_transfers += haul.nr_transfers;
	/*
	 * Of two CPUs that trade a line, the one that comes less often sets the pace. So it is the
	 * time of its traps that is taken off the burst.
	 */
	watched->time += MAX(length - haul.nr_of_second * (double)watch->samples->trap_time *
					      TRAP_TIME_MARGIN,
			     length / MOST_SPEEDUP);
}

/* The traps from @first up to @end that are on the line of the first. */
static void judge_burst(struct watch *watch, const struct burst *burst, guint first, guint end)
{
	struct haul haul = { .last = trap_at(watch, first) };
	u32 by_cpu[MODEL_CPUS] = { 0 }, most = 0;
	struct transfers transfers = { 0 };

	for (guint i = first; i < end; i++) {
		const struct trap *trap = trap_at(watch, i);

		if (trap->line != haul.last->line)
			continue;
		haul.last = trap;
		by_cpu[trap->cpu % MODEL_CPUS]++;
		haul.nr_transfers += transfers_add(&transfers, trap->cpu, trap->writes);
	}
	for (size_t cpu = 0; cpu < MODEL_CPUS; cpu++) {
		haul.nr_of_second = MAX(haul.nr_of_second, MIN(most, by_cpu[cpu]));
		most = MAX(most, by_cpu[cpu]);
	}
	if (haul.nr_transfers >= MIN_TRANSFERS)
		add_trading_burst(watch, burst, haul);
	else if (!burst->is_partial)
		add_quiet_burst(watch, burst, haul);
}

/* A burst watches an address, which may be another line in each process. */
static void judge_bursts(struct watch *watch)
{
	const GArray *bursts = watch->samples->bursts;
	guint count = watch->samples->traps->len, first = 0, end;

	for (guint i = 0; i < bursts->len; i++, first = end) {
		const struct burst *burst = &g_array_index(bursts, struct burst, i);
		SCOPED_TABLE(judged);

		while (first < count && trap_at(watch, first)->time < burst->start)
			first++;
		for (end = first; end < count && trap_at(watch, end)->time <= burst->end;)
			end++;
		for (guint at = first; at < end && judged->count < MODEL_CPUS; at++) {
			u32 known = judged->count;

			if (number_of(judged, trap_at(watch, at)->line, 0) == known)
				judge_burst(watch, burst, at, end);
		}
	}
}

typedef void access_handler(struct watched_line *line, struct timer_access *access, bool is_stall,
			    u64 nr_parallel);

static void for_each_watched(struct watch *watch, u64 nr_parallel, access_handler *handle)
{
	const struct timer_samples *samples = watch->samples;

	for (size_t i = 0; i < samples->count; i++) {
		const struct timer_sample *sample = &samples->all[i];

		for (unsigned int number = 0; number < sample->nr_accesses; number++) {
			struct timer_access *access = timer_access_at(samples, sample, number);

			if (timer_line(samples, access->line)->trapped)
				handle(watched_line(watch, access->line), access,
				       access->blamed && sample->parallel, nr_parallel);
		}
	}
}

static void count_access(struct watched_line *line, struct timer_access *access, bool is_stall,
			 G_GNUC_UNUSED u64 nr_parallel)
{
	line->nr_stalls += is_stall;
	line->nr_conflicts += access->conflict;
	line->conflict_words |= access->conflict ? word_of(access) : 0;
}

/*
 * The share of the line's stalls that its transfers can have caused. Each holds up one CPU of two.
 */
static double explained_share(const struct watched_line *line, u64 nr_parallel)
{
	double waiting = (double)line->nr_transfers * TRANSFER_TIME / line->time;

	return MIN(waiting * (double)nr_parallel / 2 / (double)line->nr_stalls, 1);
}

static bool is_disproved(const struct quietness *quietness)
{
	return quietness->saw_both_sides && quietness->surprise >= -log(MAX_QUIET_ODDS);
}

/*
 * Samples coincide if they are within half a timer period, so those of threads that take short
 * turns do too. Traps tell the difference: either few samples coincide and several bursts were
 * quiet, or so many coincide that the bursts could not all have been.
 */
static bool takes_turns(const struct watched_line *line)
{
	return !line->nr_trading &&
	       (is_disproved(&line->quietness) ||
		(line->nr_quiet >= MIN_QUIET_BURSTS &&
		 (double)line->nr_conflicts < MAX_CLEARED_SHARE * (double)line->nr_stalls));
}

/* The watched lines on which the samples at one place in the code coincide. */
struct place_record {
	struct quietness quietness; /* of those that never traded */
	bool saw_trading;
	const struct watched_line *last; /* that was added */
};

static struct place_record *record_of(GArray *records, const struct timer_samples *samples, u32 use)
{
	return numbered_item(records, struct place_record,
			     samples->all[samples->uses[use].sample].place);
}

/* Returns whether that disproves the coincidences of any place. */
static bool add_to_records(GArray *records, const struct timer_samples *samples,
			   const struct sampled_line *line, const struct watched_line *watched)
{
	bool disproves = false;

	for (u32 use = line->first_use; use < line->first_use + line->nr_uses; use++) {
		struct place_record *record = record_of(records, samples, use);

		if (!samples->uses[use].coincides || record->last == watched)
			continue;
		record->last = watched;
		record->saw_trading |= watched->nr_trading;
		if (watched->nr_trading)
			continue;
		record->quietness.surprise += watched->quietness.surprise;
		record->quietness.saw_both_sides |= watched->quietness.saw_both_sides;
		disproves |= is_disproved(&record->quietness);
	}
	return disproves;
}

/* Where the same code also has a contended line, @line must have been seen quiet itself. */
static void clear_if_disproved(GArray *records, const struct timer_samples *samples,
			       const struct sampled_line *line, bool was_quiet)
{
	u32 end = line->first_use + line->nr_uses;
	s64 votes = 0;

	for (u32 use = line->first_use; use < end; use++) {
		const struct place_record *record = record_of(records, samples, use);

		if (samples->accesses[samples->uses[use].access].conflict)
			votes += is_disproved(&record->quietness) &&
						 (was_quiet || !record->saw_trading)
					 ? 1
					 : -1;
	}
	for (u32 use = line->first_use; votes > 0 && use < end; use++)
		samples->accesses[samples->uses[use].access].conflict = false;
}

/*
 * Jobs that pass between threads have a line each, and too few bursts for each. So the bursts on
 * all lines of one place in the code speak for any line whose conflicts are mostly from there.
 */
static void clear_by_code(struct watch *watch)
{
	const struct timer_samples *samples = watch->samples;
	g_autoptr(GArray) records = cleared_array_new(struct place_record);
	bool is_any_disproved = false;

	for (u32 i = 0; i < watch->lines.count; i++)
		is_any_disproved |= add_to_records(
			records, samples, timer_line(samples, (u32)watch->lines.keys[i].a),
			&g_array_index(watch->all, struct watched_line, i));
	for (u32 i = 0; is_any_disproved && i < samples->lines->len; i++) {
		const struct sampled_line *line = timer_line(samples, i);
		const struct watched_line *watched = line->trapped ? watched_line(watch, i) : NULL;

		if (!watched || !watched->nr_trading)
			clear_if_disproved(records, samples, line, watched && watched->nr_quiet);
	}
}

static void mark_access(struct watched_line *line, struct timer_access *access, bool is_stall,
			u64 nr_parallel)
{
	double share;

	if (takes_turns(line))
		access->conflict = false;
	if (!is_stall || (line->nr_trading < 2 && line->nr_transfers < AMPLE_TRANSFERS))
		return;
	share = explained_share(line, nr_parallel);
	if (share < MIN_EXPLAINED)
		return;
	line->owed += share;
	access->conflict |= line->owed >= 1;
	line->owed -= access->conflict;
}

void watched_lines_judge(struct timer_samples *samples, u64 nr_parallel)
{
	g_autoptr(GArray) all = cleared_array_new(struct watched_line);
	struct watch watch = { samples, .all = all };

	if (!samples->traps->len)
		return;
	for_each_watched(&watch, nr_parallel, count_access);
	judge_bursts(&watch);
	clear_by_code(&watch);
	for_each_watched(&watch, nr_parallel, mark_access);
	table_clear(&watch.lines);
}

/*
 * The recorder watches the lines with most stalls first. So it would have come to any line with
 * twice the stalls of the busiest one that it left out.
 */
u64 watched_lines_limit(const struct timer_samples *samples)
{
	g_autofree u32 *stalls = g_new0(u32, samples->lines->len);
	u64 limit = SURE_STALLS;

	for (size_t i = 0; i < samples->nr_accesses; i++) {
		const struct timer_access *access = &samples->accesses[i];
		const struct sampled_line *line = timer_line(samples, access->line);

		if (access->blamed && access->is_shared && !line->trapped)
			stalls[access->line]++;
		limit = MAX(limit, 2 * (u64)stalls[access->line]);
	}
	return limit;
}
