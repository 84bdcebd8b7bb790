/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides which timer samples on shared lines are conflicts, by their coincidences. A sample is
 * judged by those around it, so they are unpacked in batches of time that overlap by that much, and
 * each line's coincidences are summed over the batches. A line with enough of them is judged alone.
 * Only the samples on the other lines, the sparse ones, are kept unpacked, to be judged in pools.
 */
#include "util/evidence/timer/run.h"

#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/evidence/timer/turns.h"

/* A batch judges at least so many samples, and so many times those that it only looks at. */
#define SAMPLES_IN_BATCH 32768
#define JUDGED_TO_MARGINS 2

/* The packs from `first` up to `end` are judged. Those from `before` up to `after` are unpacked. */
struct batch {
	size_t before, first, end, after;
};

/* What a batch found on one line. */
struct line_part {
	struct meetings sum;
	struct gaps gaps;
	u32 nr_stalls, first_stall; /* as in struct sampled_line */
};

struct teller {
	/* Of the batch at hand. */
	struct crowd crowd;
	size_t first, end; /* of the crowd's samples that are judged */
	struct concurrency concurrency;
	struct use_list uses;
	struct pile parts; /* struct line_part, by the list's lines */
} WORKER_LOCAL;

struct count {
	struct timer_samples *samples;
	GArray *batches;
	struct teller *tellers; /* by worker */

	/* Of the batches so far. */
	struct tick_survey survey;
	struct concurrency concurrency;
	struct meetings *sums; /* by line */
	struct gaps *gaps;     /* the same */
	struct crowd sparse; /* the samples with those of their accesses whose lines were sparse */
	struct pile origins; /* u32: for each of these accesses, its index among all */
};

static size_t samples_before(const struct timer_samples *samples, size_t pack)
{
	return pack < samples->packs->len ? timer_pack(samples, pack)->first_sample
					  : samples->count;
}

static bool is_large_enough(const struct timer_samples *samples, struct batch batch)
{
	size_t judged = samples_before(samples, batch.end) - samples_before(samples, batch.first);
	size_t all = samples_before(samples, batch.after) - samples_before(samples, batch.before);

	return judged >= MAX(SAMPLES_IN_BATCH, JUDGED_TO_MARGINS * (all - judged));
}

static bool are_in_reach(const struct timer_samples *samples, size_t earlier, size_t later,
			 u64 reach)
{
	return timer_pack(samples, later)->first_time - timer_pack(samples, earlier)->last_time <=
	       reach;
}

static GArray *plan_batches(const struct timer_samples *samples, u64 reach)
{
	GArray *batches = cleared_array_new(struct batch);
	size_t count = samples->packs->len;

	for (struct batch batch = { 0 }; batch.first < count; batch.first = batch.end) {
		while (batch.before < batch.first &&
		       !are_in_reach(samples, batch.before, batch.first, reach))
			batch.before++;
		do {
			batch.end++;
			batch.after = MAX(batch.after, batch.end);
			while (batch.after < count &&
			       are_in_reach(samples, batch.end - 1, batch.after, reach))
				batch.after++;
		} while (batch.end < count && !is_large_enough(samples, batch));
		g_array_append_val(batches, batch);
	}
	return batches;
}

/* Also marks the uses that coincide. */
static struct line_part count_on_line(const struct teller *teller, struct group line)
{
	const struct crowd *crowd = &teller->crowd;
	struct line_part part = { 0 };
	struct sweep sweep;
	size_t first = 0, i;

	while (first < line.count && line.uses[first].sample < teller->first)
		first++;
	if (first == line.count)
		return part;
	sweep = sweep_open(crowd, line, first);
	for (i = first; i < line.count && line.uses[i].sample < teller->end; i++) {
		struct timer_access *access = &crowd->ticks.accesses[line.uses[i].access];
		struct meetings meetings = meetings_of(crowd, &sweep, i);
		struct line_use ahead = line.uses[MIN(i + WINDOW_PREFETCH, line.count - 1)];

		prefetch(&crowd->ticks.accesses[ahead.access]);
		prefetch((const float *)crowd->shares_now.items + ahead.sample);
		add_meetings(&part.sum, &meetings);
		if (access->blamed && !part.nr_stalls++)
			part.first_stall = (u32)crowd->ticks.first_sample + line.uses[i].sample;
		access->coincides = meetings.all.now;
	}
	sweep_close(&sweep);
	part.gaps = gaps_count(crowd, line, first, i);
	return part;
}

static void count_batch(void *context, unsigned int worker, size_t index)
{
	const struct count *count = context;
	const struct timer_samples *samples = count->samples;
	struct batch batch = g_array_index(count->batches, struct batch, index);
	struct teller *teller = &count->tellers[worker];
	struct ticks *ticks = &teller->crowd.ticks;
	struct line_part *parts;

	ticks_load_unmarked(ticks, samples, batch.before, batch.after);
	teller->first = samples_before(samples, batch.first) - ticks->first_sample;
	teller->end = samples_before(samples, batch.end) - ticks->first_sample;
	teller->concurrency = concurrency_find(&teller->crowd, teller->first, teller->end);

	for (size_t i = 0; i < ticks->nr_accesses; i++)
		ticks->accesses[i].is_shared =
			line_is_shared(timer_line(samples, ticks->accesses[i].line));
	use_list_fill(&teller->uses, ticks);
	parts = pile_reserve(&teller->parts, teller->uses.groups.count, struct line_part);
	for (size_t i = 0; i < teller->uses.groups.count; i++)
		parts[i] = count_on_line(teller, use_list_group(&teller->uses, i));
	for (size_t i = batch.first; i < batch.end; i++)
		ticks_save_marks(ticks, samples, timer_pack(samples, i));
}

/* Whether it is so far: more batches can only end that. */
static bool is_sparse(const struct count *count, u32 line)
{
	return count->sums[line].all.predicted < SPARSE_LINE;
}

static void keep_if_sparse(struct count *count, const struct crowd *crowd, size_t index)
{
	struct timer_sample sample = crowd->ticks.all[index];
	struct timer_access kept[UINT8_MAX];
	u8 nr_kept = 0;

	for (u32 at = sample.first_access; at < sample.first_access + sample.nr_accesses; at++) {
		const struct timer_access *access = &crowd->ticks.accesses[at];

		if (!access->is_shared || !is_sparse(count, access->line))
			continue;
		kept[nr_kept++] = *access;
		*pile_add(&count->origins, u32) = (u32)crowd->ticks.first_access + at;
	}
	if (!nr_kept)
		return;
	sample.nr_accesses = nr_kept;
	ticks_make_room(&count->sparse.ticks, 1, nr_kept, false);
	ticks_add(&count->sparse.ticks, &sample, kept, NULL);
	*pile_add(&count->sparse.shares_now, float) =
		((const float *)crowd->shares_now.items)[index];
}

static void add_batch(void *context, unsigned int worker, size_t index G_GNUC_UNUSED)
{
	struct count *count = context;
	const struct teller *teller = &count->tellers[worker];
	const struct line_part *parts = teller->parts.items;
	bool has_sparse = false;

	tick_survey_add(&count->survey, &teller->crowd.ticks, teller->first, teller->end);
	count->concurrency.nr_parallel += teller->concurrency.nr_parallel;
	count->concurrency.nr_others += teller->concurrency.nr_others;
	for (size_t i = 0; i < teller->uses.groups.count; i++) {
		u32 number = use_list_line(&teller->uses, i);
		struct sampled_line *line = timer_line(count->samples, number);

		add_meetings(&count->sums[number], &parts[i].sum);
		add_gaps(&count->gaps[number], parts[i].gaps);
		if (!line->nr_stalls)
			line->first_stall = parts[i].first_stall;
		line->nr_stalls += parts[i].nr_stalls;
		has_sparse |= is_sparse(count, number);
	}
	for (size_t i = teller->first; has_sparse && i < teller->end; i++)
		keep_if_sparse(count, &teller->crowd, i);
}

static void count_coincidences(struct count *count, u64 period, unsigned int nr_workers)
{
	g_autoptr(GArray) batches = plan_batches(count->samples, farthest_reach(period));
	g_autofree struct teller *tellers = workers_new(struct teller, nr_workers);

	nr_workers = MIN(nr_workers, batches->len);
	count->batches = batches;
	count->tellers = tellers;
	for (unsigned int i = 0; i < nr_workers; i++) {
		tellers[i].crowd = crowd_of(count->samples, period);
		tellers[i].uses = use_list_of(count->samples);
	}
	parallel_for_in_order(nr_workers, batches->len, count_batch, add_batch, count);
	for (unsigned int i = 0; i < nr_workers; i++) {
		crowd_clear(&tellers[i].crowd);
		use_list_clear(&tellers[i].uses);
		g_free(tellers[i].parts.items);
	}
}

void timer_mark_coinciding(void *samples, struct ticks *ticks)
{
	for (struct timer_access *access = ticks->accesses;
	     access < ticks->accesses + ticks->nr_accesses; access++)
		access->conflict |=
			access->coincides & timer_line(samples, access->line)->side_by_side;
}

/* Lines that have since ceased to be sparse, or show turns, are passed over as if private. */
static void judge_sparse(struct count *count)
{
	struct ticks *ticks = &count->sparse.ticks;
	const u32 *origins = count->origins.items;

	timer_mark_coinciding(count->samples, ticks);
	for (size_t i = 0; i < ticks->nr_accesses; i++) {
		u32 line = ticks->accesses[i].line;

		ticks->accesses[i].is_shared =
			is_sparse(count, line) && !gaps_show_turns(count->gaps[line]);
	}
	g_clear_pointer(&count->sums, g_free);
	g_clear_pointer(&count->gaps, g_free);
	pools_judge(count->samples, &count->sparse, count->concurrency.nr_parallel);
	for (size_t i = 0; i < ticks->nr_accesses; i++) {
		if (ticks->accesses[i].is_shared)
			count->samples->access_marks[origins[i]] = ticks->accesses[i].marks;
	}
}

void timer_find_conflicts(struct timer_run *timer)
{
	struct timer_samples *samples = timer->samples;
	struct count count = { samples, .survey = tick_survey_start(samples, timer->period),
			       .sums = g_new0(struct meetings, samples->lines->len),
			       .gaps = g_new0(struct gaps, samples->lines->len),
			       .sparse = crowd_of(samples, timer->period) };

	count_coincidences(&count, timer->period, samples->nr_workers);
	tick_survey_finish(&count.survey);
	timer->survey = count.survey;
	timer->nr_parallel = count.concurrency.nr_parallel;
	timer->others_running =
		MIN((double)count.concurrency.nr_others / (double)MAX(timer->nr_parallel, 1),
		    samples->threads.count - 1.0);
	for (u32 i = 0; i < samples->lines->len; i++) {
		struct sampled_line *line = timer_line(samples, i);

		line->side_by_side = side_by_side(&count.sums[i], MIN_LINE_COINCIDENCES) &&
				     !gaps_show_turns(count.gaps[i]);
		line->meets_closely =
			line->side_by_side && count.gaps[i].nr_close >= MIN_CLOSE_PAIRS;
	}
	judge_sparse(&count);
	crowd_clear(&count.sparse);
	g_free(count.origins.items);
}
