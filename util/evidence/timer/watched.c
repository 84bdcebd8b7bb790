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
	double surprise; /* minus the log of the odds that real contention left them so quiet */
	u32 nr_bursts;
	bool saw_both_sides; /* they caught different threads, so they are not blind to one */
};

/* What one burst caught on one line. */
struct haul {
	const struct burst *burst;
	const struct trap *last;
	u64 nr_transfers;
	u32 nr_of_second; /* the traps of the CPU that has the second most */

	/* If it is quiet: the uses of the line around it, and the line's next quiet haul. */
	u32 nr_uses, nr_coinciding, nr_covered;
	struct haul *next;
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

	/* Loops of exclusives cannot trade while watched. But two were held on it at once. */
	bool saw_meeting;

	const struct trap *first_quiet;
	struct quietness quietness;

	/* Of its quiet hauls, the first that the samples have not left behind, and the last. */
	struct haul *next_quiet, *last_quiet;

	double owed; /* the fraction of a conflict that is carried over to the next stall */
};

/* What the conflicts of one line say. */
struct votes {
	/* Those from places of that kind, less those from others. */
	s32 disproved, unsettled;
	u32 nr_conflicts;
	u32 first_thread;
	u64 bytes_of_first, bytes_of_others, bytes_written; /* BIT(offset) of each */
};

struct watch {
	struct timer_samples *samples;
	u64 nr_parallel;
	struct table lines; /* index in the samples' lines -> index in all */
	GArray *all;
	GPtrArray *quiet;	 /* struct haul *, in time order */
	struct table coinciding; /* each watched line, with each place where a use coincides */
	GArray *records;	 /* struct place_record, by place */
	struct votes *votes;	 /* by line */
	bool withholds;		 /* the conflicts of unsettled lines */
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

/*
 * If the coincidences on the line around its burst are contention: the chance that @haul shows the
 * line pass between CPUs. That takes two threads on the line, and both on words that it covers.
 */
static double chance_of_trading(const struct haul *haul)
{
	double nr_coinciding = haul->nr_coinciding;

	if (!haul->nr_covered)
		return 0;
	return MIN(nr_coinciding / MAX(haul->nr_uses, MIN_SURROUNDING_USES), MOST_TRADING_CHANCE) *
	       pow(haul->nr_covered / nr_coinciding, 2);
}

/* Processes may have a line at different addresses, of which a burst may watch just one. */
static bool is_other_side(const struct trap *a, const struct trap *b)
{
	return a->thread != b->thread &&
	       a->address / TIMER_LINE_SIZE == b->address / TIMER_LINE_SIZE;
}

/* It is judged once the samples around it are counted. */
static void put_off_quiet(struct watch *watch, struct haul haul)
{
	struct watched_line *watched = watched_line(watch, haul.last->line);
	struct haul *kept = g_memdup2(&haul, sizeof(haul));

	g_ptr_array_add(watch->quiet, kept);
	*(watched->last_quiet ? &watched->last_quiet->next : &watched->next_quiet) = kept;
	watched->last_quiet = kept;
}

static void add_quiet_burst(struct watch *watch, struct haul haul)
{
	const struct burst *burst = haul.burst;
	struct watched_line *watched = watched_line(watch, haul.last->line);
	bool covers_all = !(watched->conflict_words & ~burst->words);
	/* Two CPUs were busy on the line, one after the other: it saw a turn pass. */
	double chance = covers_all && haul.nr_transfers && haul.nr_of_second >= MIN_TURN_TRAPS
				? MOST_TRADING_CHANCE
				: chance_of_trading(&haul);

	watched->first_quiet = watched->first_quiet ?: haul.last;
	watched->quietness.saw_both_sides |=
		is_other_side(watched->first_quiet, haul.last) || haul.nr_transfers;
	watched->quietness.surprise -= log(1 - chance);
	watched->quietness.nr_bursts++;
	watched->nr_quiet += covers_all;
	watched->time += covers_all ? (double)burst->length : 0;
}

static void add_trading_burst(struct watch *watch, struct haul haul)
{
	struct watched_line *watched = watched_line(watch, haul.last->line);
	double length = (double)haul.burst->length;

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
	struct haul haul = { burst, .last = trap_at(watch, first) };
	u32 by_cpu[MODEL_CPUS] = { 0 }, most = 0;
	struct transfers transfers = { 0 };
	bool was_held = false;

	for (guint i = first; i < end; i++) {
		const struct trap *trap = trap_at(watch, i);

		if (trap->line != haul.last->line)
			continue;
		haul.last = trap;
		by_cpu[trap->cpu % MODEL_CPUS]++;
		was_held |= trap->was_held;
		watched_line(watch, trap->line)->saw_meeting |= trap->was_joined;
		haul.nr_transfers += transfers_add(&transfers, trap->cpu, trap->writes);
	}
	for (size_t cpu = 0; cpu < MODEL_CPUS; cpu++) {
		haul.nr_of_second = MAX(haul.nr_of_second, MIN(most, by_cpu[cpu]));
		most = MAX(most, by_cpu[cpu]);
	}
	if (haul.nr_transfers >= MIN_TRANSFERS)
		add_trading_burst(watch, haul);
	else if (was_held && haul.nr_of_second) /* without the traps, they might have traded */
		timer_line(watch->samples, haul.last->line)->was_held = true;
	else if (!burst->is_partial)
		put_off_quiet(watch, haul);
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

typedef void access_handler(struct watch *watch, const struct timer_sample *sample,
			    struct timer_access *access);

struct access_walk {
	struct watch *watch;
	access_handler *handle;
};

static void handle_ticks(void *context, struct ticks *ticks)
{
	const struct access_walk walk = *(const struct access_walk *)context;

	for (size_t i = 0; i < ticks->count; i++) {
		const struct timer_sample *sample = &ticks->all[i];
		struct timer_access *access = timer_access_at(ticks, sample, 0);

		for (unsigned int left = sample->nr_accesses; left; left--, access++) {
			if (access->is_shared ||
			    timer_line(walk.watch->samples, access->line)->trapped)
				walk.handle(walk.watch, sample, access);
		}
	}
}

/* In time order. It leaves out the accesses to lines that are neither shared nor watched. */
static void for_each_access(struct watch *watch, access_handler *handle)
{
	timer_samples_visit_in_order(watch->samples, handle_ticks,
				     &(struct access_walk){ watch, handle });
}

/* NULL unless a watchpoint caught an access to it. */
static struct watched_line *if_watched(struct watch *watch, u32 line)
{
	return timer_line(watch->samples, line)->trapped ? watched_line(watch, line) : NULL;
}

static bool is_stall(const struct timer_sample *sample, const struct timer_access *access)
{
	return access->blamed && sample->parallel;
}

static bool surrounds(const struct haul *haul, u64 time)
{
	u64 start = haul->burst->start;

	return time < start ? start - time <= BURST_SURROUNDINGS
			    : time - start < BURST_SURROUNDINGS;
}

static void count_around_quiet(struct watched_line *line, u64 time, const struct timer_access *use)
{
	while (line->next_quiet && line->next_quiet->burst->start < time &&
	       !surrounds(line->next_quiet, time))
		line->next_quiet = line->next_quiet->next;
	for (struct haul *haul = line->next_quiet; haul && surrounds(haul, time);
	     haul = haul->next) {
		haul->nr_uses++;
		haul->nr_coinciding += use->coincides;
		haul->nr_covered += use->coincides && word_of(use) & haul->burst->words;
	}
}

static void count_access(struct watch *watch, const struct timer_sample *sample,
			 struct timer_access *access)
{
	struct watched_line *line = if_watched(watch, access->line);

	if (!line)
		return;
	line->nr_stalls += is_stall(sample, access);
	line->nr_conflicts += access->conflict;
	line->conflict_words |= access->conflict ? word_of(access) : 0;
	if (access->is_use)
		count_around_quiet(line, sample->time, access);
	if (access->coincides)
		number_of(&watch->coinciding, access->line, sample->place);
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

/* Many bursts that all caught one thread were blind to the other. A few may just have missed it. */
static bool casts_doubt(const struct quietness *quietness)
{
	return quietness->surprise >= -log(MAX_DOUBTFUL_ODDS) &&
	       (quietness->saw_both_sides || quietness->nr_bursts < MIN_QUIET_BURSTS);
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
};

/* Returns whether that casts doubt on the coincidences of any place. */
static bool fill_records(struct watch *watch)
{
	bool doubts = false;

	for (u32 i = 0; i < watch->coinciding.count; i++) {
		struct table_key key = watch->coinciding.keys[i];
		const struct watched_line *watched = watched_line(watch, (u32)key.a);
		struct place_record *record =
			numbered_item(watch->records, struct place_record, (u32)key.b);

		record->saw_trading |= watched->nr_trading;
		if (watched->nr_trading)
			continue;
		record->quietness.surprise += watched->quietness.surprise;
		record->quietness.saw_both_sides |= watched->quietness.saw_both_sides;
		record->quietness.nr_bursts += watched->quietness.nr_bursts;
		doubts |= casts_doubt(&record->quietness);
	}
	return doubts;
}

static void count_conflict(struct votes *votes, u32 thread, u64 bytes, bool writes)
{
	if (!votes->nr_conflicts++)
		votes->first_thread = thread;
	*(thread == votes->first_thread ? &votes->bytes_of_first : &votes->bytes_of_others) |=
		bytes;
	votes->bytes_written |= writes ? bytes : 0;
}

/*
 * Jobs that pass between threads have a line each, and too few bursts for each. So the bursts on
 * all lines of one place in the code speak for any line whose conflicts are mostly from there.
 * Where the same code also has a contended line, the line must have been seen quiet itself.
 */
static void vote_by_code(struct watch *watch, const struct timer_sample *sample,
			 struct timer_access *access)
{
	const struct watched_line *watched = if_watched(watch, access->line);
	struct votes *votes = &watch->votes[access->line];
	const struct place_record *record;

	if (!access->conflict || (watched && watched->nr_trading))
		return;
	record = numbered_item(watch->records, struct place_record, sample->place);
	if (is_disproved(&record->quietness) &&
	    ((watched && watched->nr_quiet) || !record->saw_trading))
		votes->disproved++;
	else
		votes->disproved--;
	votes->unsettled += casts_doubt(&record->quietness) && !record->saw_trading ? 1 : -1;
	count_conflict(votes, sample->thread,
		       timer_access_bytes(access, watch->samples->line_shift), access->writes);
}

static bool share_bytes(const struct votes *votes)
{
	return votes->bytes_of_first & votes->bytes_of_others & votes->bytes_written;
}

/*
 * Quiet bursts cannot clear threads that are seen on their own bytes at the same moment. While the
 * recorder takes one's CPU to arm them, the others may reach a barrier and wait out the burst.
 */
static bool is_cleared(struct watch *watch, u32 line)
{
	const struct watched_line *watched = if_watched(watch, line);
	const struct votes *votes = &watch->votes[line];

	if (timer_line(watch->samples, line)->meets_closely && votes->nr_conflicts &&
	    !share_bytes(votes))
		return false;
	return votes->disproved > 0 || (watched && takes_turns(watched));
}

/*
 * Its samples coincide on the same bytes, as a job's do, and its code's bursts were all quiet, but
 * too few to clear it. A busy machine leaves any line so quiet, and a large array's lines always
 * are; but there threads keep to their own bytes, or the lines are judged in pools.
 */
static bool is_unsettled(struct watch *watch, u32 line)
{
	const struct watched_line *watched = if_watched(watch, line);
	const struct votes *votes = &watch->votes[line];

	return votes->unsettled > 0 && !(watched && watched->saw_meeting) && share_bytes(votes) &&
	       timer_line(watch->samples, line)->side_by_side && !is_cleared(watch, line);
}

static u64 count_unsettled(struct watch *watch)
{
	u64 count = 0;

	for (u32 line = 0; line < watch->samples->lines->len; line++)
		count += is_unsettled(watch, line) ? watch->votes[line].nr_conflicts : 0;
	return count;
}

static void mark_access(struct watch *watch, const struct timer_sample *sample,
			struct timer_access *access)
{
	struct watched_line *line = if_watched(watch, access->line);
	double share;

	if (access->conflict && (is_cleared(watch, access->line) ||
				 (watch->withholds && is_unsettled(watch, access->line))))
		access->conflict = false;
	if (!line || !is_stall(sample, access) ||
	    (line->nr_trading < 2 && line->nr_transfers < AMPLE_TRANSFERS))
		return;
	share = explained_share(line, watch->nr_parallel);
	if (share < MIN_EXPLAINED)
		return;
	line->owed += share;
	access->conflict |= line->owed >= 1;
	line->owed -= access->conflict;
}

u64 watched_lines_judge(struct timer_samples *samples, u64 nr_parallel)
{
	g_autoptr(GArray) all = cleared_array_new(struct watched_line);
	g_autoptr(GArray) records = cleared_array_new(struct place_record);
	g_autoptr(GPtrArray) quiet = g_ptr_array_new_with_free_func(g_free);
	g_autofree struct votes *votes = g_new0(struct votes, samples->lines->len);
	struct watch watch = { samples,	       nr_parallel,	   .all = all,
			       .quiet = quiet, .records = records, .votes = votes };
	u64 nr_unsettled;

	judge_bursts(&watch);
	for_each_access(&watch, count_access);
	for (guint i = 0; i < quiet->len; i++)
		add_quiet_burst(&watch, *(const struct haul *)quiet->pdata[i]);
	if (fill_records(&watch))
		for_each_access(&watch, vote_by_code);
	nr_unsettled = count_unsettled(&watch);
	watch.withholds = (double)nr_unsettled >= MIN_UNSETTLED_SHARE * (double)nr_parallel;
	for_each_access(&watch, mark_access);
	table_clear(&watch.lines);
	table_clear(&watch.coinciding);
	return watch.withholds ? nr_unsettled : 0;
}

/*
 * The recorder watches the lines with most stalls first. So it would have come to any line with
 * twice the stalls of the busiest one that it left out.
 */
u64 watched_lines_limit(const struct timer_samples *samples)
{
	u64 limit = SURE_STALLS;

	for (u32 i = 0; i < samples->lines->len; i++) {
		const struct sampled_line *line = timer_line(samples, i);

		if (line_is_shared(line) && (!line->trapped || line->was_held))
			limit = MAX(limit, 2 * (u64)line->nr_blamed);
	}
	return limit;
}
