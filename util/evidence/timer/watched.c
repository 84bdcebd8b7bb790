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

/* The traps from @first up to @end that are on @line. */
static void judge_burst(struct watch *watch, const struct burst *burst, guint first, guint end,
			u32 line)
{
	struct watched_line *watched = watched_line(watch, line);
	double length = (double)(burst->end - burst->start);
	u32 by_cpu[MODEL_CPUS] = { 0 }, most = 0, second = 0;
	struct transfers transfers = { 0 };

	for (guint i = first; i < end; i++) {
		const struct trap *trap = trap_at(watch, i);

		if (trap->line != line)
			continue;
		by_cpu[trap->cpu % MODEL_CPUS]++;
		transfers_add(&transfers, trap->cpu, trap->writes);
	}
	if (transfers.count < MIN_TRANSFERS) {
		if (!(watched->conflict_words & ~burst->words)) {
			watched->nr_quiet++;
			watched->time += length;
		}
		return;
	}
	for (size_t cpu = 0; cpu < MODEL_CPUS; cpu++) {
		second = MAX(second, MIN(most, by_cpu[cpu]));
		most = MAX(most, by_cpu[cpu]);
	}
	/*
	 * Of two CPUs that trade a line, the one that comes less often sets the pace. So it is the
	 * time of its traps that is taken off the burst.
	 */
	watched->nr_trading++;
	watched->nr_transfers += transfers.count;
	watched->time += MAX(length - second * watch->samples->trap_time * TRAP_TIME_MARGIN,
			     length / MOST_SPEEDUP);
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
				judge_burst(watch, burst, at, end, trap_at(watch, at)->line);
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
	line->conflict_words |= access->conflict << access->address % TIMER_LINE_SIZE / sizeof(u64);
}

/*
 * The share of the line's stalls that its transfers can have caused. Each holds up one CPU of two.
 */
static double explained_share(const struct watched_line *line, u64 nr_parallel)
{
	double waiting = (double)line->nr_transfers * TRANSFER_TIME / line->time;

	return MIN(waiting * (double)nr_parallel / 2 / (double)line->nr_stalls, 1);
}

static bool takes_turns(const struct watched_line *line)
{
	return !line->nr_trading && line->nr_quiet >= MIN_QUIET_BURSTS &&
	       (double)line->nr_conflicts < MAX_CLEARED_SHARE * (double)line->nr_stalls;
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
