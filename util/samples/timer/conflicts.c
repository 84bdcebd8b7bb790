/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two visits meet if they are on one line at the same time, and one of them writes. Threads that
 * use a line side by side meet as often as their visits in the time around predict. Threads that
 * take turns meet only as the turn passes, far less often. Each meeting counts for both sides.
 */
#include "util/samples/timer/conflicts.h"

#include <math.h>

/* The least ratio of meetings to their prediction. Turns of 1.5 periods score this. */
#define MIN_SCORE (1.0 / 3)

#define MIN_LINE_MEETINGS 6 /* three, since each counts twice */

/* A line with a lower prediction cannot be cleared alone, so its visits are also pooled. */
#define SPARSE_LINE 16

#define MIN_POOL_MEETINGS 10

/* Plain accesses to the same bytes may be a hand-over. It counts if this share of samples meet. */
#define MIN_HAND_OVER_SHARE 0.002

/*
 * Threads keep to their own bytes if chance predicts at least this many overlaps, and they have at
 * most this share of those.
 */
#define MIN_CHANCE_OVERLAPS 5.0
#define MAX_OVERLAP_RATIO 0.1

#define LINES_IN_REGION (1 << 16)

struct meetings {
	u64 now, around;
	double predicted;
};

/* A busy scheduler makes threads take turns, so the visits amid others' are also counted alone. */
struct encounters {
	struct meetings all, amid;
};

/* The visits that one piece of code paid to sparse lines which other threads use too. */
struct pool {
	struct encounters on_line, in_region;
	u64 nr_overlaps; /* visits to bytes that are written, and that another thread uses */
	double chance_overlaps;
	bool locked;
};

struct judge {
	const struct visits *visits;

	u64 *thread_bytes; /* zeros between two lines */

	struct table codes; /* -> index in pools */
	GArray *pools;
	u32 *pool_of; /* for each visit; TABLE_NONE if it is in none */

	/* For each visit of the group at hand. */
	struct moment *moments;
	struct encounters *encounters;
	u32 *now, *around;
};

typedef void group_function(struct judge *judge, const u32 *members, size_t count);

/* Calls @judge_group for each piece of @nr_lines lines, with its @chosen visits in time order. */
static void for_each_group(struct judge *judge, const u32 *chosen, size_t count, u64 nr_lines,
			   group_function *judge_group)
{
	g_autofree u32 *group_of = g_new(u32, count), *members = g_new(u32, count);
	g_autofree size_t *ends = NULL;
	struct table groups = { 0 };
	size_t start = 0;

	for (size_t i = 0; i < count; i++) {
		struct table_key line = judge->visits->all[chosen[i]].line;

		group_of[i] = table_add(&groups, (struct table_key){ line.a / nr_lines, line.b });
	}
	ends = g_new0(size_t, groups.count + 1);
	for (size_t i = 0; i < count; i++)
		ends[group_of[i] + 1]++;
	for (u32 group = 1; group < groups.count; group++)
		ends[group] += ends[group - 1];
	for (size_t i = 0; i < count; i++)
		members[ends[group_of[i]]++] = chosen[i];

	for (u32 group = 0; group < groups.count; start = ends[group++])
		judge_group(judge, members + start, ends[group] - start);
	table_clear(&groups);
}

static void add_meetings(struct meetings *sum, struct meetings more)
{
	sum->now += more.now;
	sum->around += more.around;
	sum->predicted += more.predicted;
}

static void add_encounters(struct encounters *sum, const struct encounters *more)
{
	add_meetings(&sum->all, more->all);
	add_meetings(&sum->amid, more->amid);
}

static void count_meetings(struct judge *judge, const u32 *members, size_t count, bool only_amid)
{
	const struct visits *visits = judge->visits;
	u64 reach = same_time_reach(visits->period);
	size_t nr_moments = 0;

	for (size_t i = 0; i < count; i++) {
		if (!only_amid || visits->all[members[i]].company.amid)
			judge->moments[nr_moments++] = visits->all[members[i]].moment;
	}
	partners_count(visits->partners, judge->moments, nr_moments, reach, judge->now);
	partners_count(visits->partners, judge->moments, nr_moments, reach * AROUND, judge->around);

	for (size_t i = 0, at = 0; i < count; i++) {
		const struct company *company = &visits->all[members[i]].company;
		struct meetings meetings = { 0 };

		if (!only_amid || company->amid) {
			meetings.now = judge->now[at];
			meetings.around = judge->around[at++];
			meetings.predicted = (double)meetings.around * company->share_now;
		}
		*(only_amid ? &judge->encounters[i].amid : &judge->encounters[i].all) = meetings;
	}
}

/* Fills judge->moments and judge->encounters, and returns their sum. */
static struct encounters count_encounters(struct judge *judge, const u32 *members, size_t count)
{
	struct encounters sum = { 0 };

	count_meetings(judge, members, count, true);
	count_meetings(judge, members, count, false);
	for (size_t i = 0; i < count; i++)
		add_encounters(&sum, &judge->encounters[i]);
	return sum;
}

/* A standard deviation, since a meeting counts twice. */
static double noise(struct meetings meetings)
{
	return sqrt(2 * (double)MAX(meetings.now, 2));
}

static bool proves(struct meetings meetings, u64 at_least)
{
	return meetings.now >= at_least &&
	       (double)meetings.now - noise(meetings) >= MIN_SCORE * meetings.predicted;
}

static bool disproves(struct meetings meetings)
{
	return (double)meetings.now + noise(meetings) < MIN_SCORE * meetings.predicted;
}

static bool side_by_side(const struct encounters *encounters, u64 at_least)
{
	return proves(encounters->all, at_least) || proves(encounters->amid, at_least);
}

struct line_bytes {
	u64 used, shared, written;
};

/* Also fills judge->thread_bytes. */
static struct line_bytes survey_bytes(struct judge *judge, const u32 *members, size_t count)
{
	struct line_bytes bytes = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct visit *visit = &judge->visits->all[members[i]];
		u64 *own = &judge->thread_bytes[visit->moment.thread];

		bytes.shared |= visit->bytes & bytes.used & ~*own;
		bytes.used |= visit->bytes;
		bytes.written |= visit->moment.writes ? visit->bytes : 0;
		*own |= visit->bytes;
	}
	return bytes;
}

static struct pool *join_pool(struct judge *judge, u32 index)
{
	struct table_key code = { .a = judge->visits->all[index].code };

	judge->pool_of[index] = table_add(&judge->codes, code);
	g_array_set_size(judge->pools, judge->codes.count);
	return &g_array_index(judge->pools, struct pool, judge->pool_of[index]);
}

static void pool_line(struct judge *judge, const u32 *members, size_t count)
{
	struct line_bytes bytes = survey_bytes(judge, members, count);

	partners_count(judge->visits->partners, judge->moments, count, UINT64_MAX, judge->around);
	for (size_t i = 0; i < count; i++) {
		const struct visit *visit = &judge->visits->all[members[i]];
		u64 others =
			bytes.shared | (bytes.used & ~judge->thread_bytes[visit->moment.thread]);
		struct pool *pool;

		if (!judge->around[i])
			continue;
		pool = join_pool(judge, members[i]);
		add_encounters(&pool->on_line, &judge->encounters[i]);
		pool->nr_overlaps += !!(visit->bytes & bytes.shared & bytes.written);
		pool->chance_overlaps += (double)__builtin_popcountll(others) / X86_LINE_SIZE;
		pool->locked |= visit->locked;
	}
	for (size_t i = 0; i < count; i++)
		judge->thread_bytes[judge->moments[i].thread] = 0;
}

static void judge_line(struct judge *judge, const u32 *members, size_t count)
{
	struct encounters sum = count_encounters(judge, members, count);

	if (side_by_side(&sum, MIN_LINE_MEETINGS)) {
		for (size_t i = 0; i < count; i++)
			judge->visits->all[members[i]].conflict = judge->encounters[i].all.now;
	}
	if (sum.all.predicted < SPARSE_LINE)
		pool_line(judge, members, count);
}

static void survey_region(struct judge *judge, const u32 *members, size_t count)
{
	count_encounters(judge, members, count);
	for (size_t i = 0; i < count; i++) {
		struct pool *pool =
			&g_array_index(judge->pools, struct pool, judge->pool_of[members[i]]);

		add_encounters(&pool->in_region, &judge->encounters[i]);
	}
}

static bool keeps_to_own_bytes(const struct pool *pool)
{
	return pool->chance_overlaps >= MIN_CHANCE_OVERLAPS &&
	       (double)pool->nr_overlaps <= MAX_OVERLAP_RATIO * pool->chance_overlaps;
}

static bool is_contended(const struct pool *pool, u64 nr_parallel)
{
	if (!pool->locked && !keeps_to_own_bytes(pool))
		return side_by_side(&pool->on_line, MIN_POOL_MEETINGS) &&
		       (double)pool->on_line.all.now >= MIN_HAND_OVER_SHARE * (double)nr_parallel;
	/*
	 * In a large array threads are rarely caught on one line. It is enough that they come to
	 * the same lines shortly after each other, and are in the array at the same time.
	 */
	return pool->on_line.all.around >= MIN_POOL_MEETINGS && !disproves(pool->on_line.amid) &&
	       side_by_side(&pool->in_region, MIN_POOL_MEETINGS);
}

static void judge_all(struct judge *judge)
{
	const struct visits *visits = judge->visits;
	g_autofree u32 *chosen = g_new(u32, visits->count);
	size_t nr_pooled = 0;

	for (size_t i = 0; i < visits->count; i++) {
		chosen[i] = i;
		judge->pool_of[i] = TABLE_NONE;
	}
	for_each_group(judge, chosen, visits->count, 1, judge_line);

	for (size_t i = 0; i < visits->count; i++) {
		if (judge->pool_of[i] != TABLE_NONE)
			chosen[nr_pooled++] = i;
	}
	for_each_group(judge, chosen, nr_pooled, LINES_IN_REGION, survey_region);

	for (size_t i = 0; i < nr_pooled; i++) {
		const struct pool *pool =
			&g_array_index(judge->pools, struct pool, judge->pool_of[chosen[i]]);
		struct visit *visit = &visits->all[chosen[i]];

		visit->conflict |=
			visit->company.parallel && is_contended(pool, visits->nr_parallel);
	}
}

void visits_find_conflicts(const struct visits *visits)
{
	g_autoptr(GArray) pools = g_array_new(false, true, sizeof(struct pool));
	g_autofree u64 *thread_bytes = g_new0(u64, visits->nr_threads);
	g_autofree struct moment *moments = g_new(struct moment, visits->count);
	g_autofree u32 *pool_of = g_new(u32, visits->count), *now = g_new(u32, visits->count);
	g_autofree u32 *around = g_new(u32, visits->count);
	g_autofree struct encounters *encounters = g_new(struct encounters, visits->count);
	struct judge judge = {
		.visits = visits,
		.thread_bytes = thread_bytes,
		.pools = pools,
		.pool_of = pool_of,
		.moments = moments,
		.now = now,
		.around = around,
		.encounters = encounters,
	};

	judge_all(&judge);
	table_clear(&judge.codes);
}
