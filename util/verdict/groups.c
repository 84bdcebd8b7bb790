/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts a line's bytes into groups that the same threads use in the same way.
 *
 * Two spans belong together if one thread goes from one to the other about as often as two threads
 * are on them side by side. If that is only ever two threads, they belong apart.
 */
#include "util/verdict/study.h"

#include "util/base/numbering.h"
#include "util/verdict/pairs.h"

#define ANY_SPAN UINT32_MAX

enum habit {
	HABIT_READ_ONLY,
	HABIT_PRIVATE,
	HABIT_SHARED,
};

/* Pairs of samples that have one span on each side. */
struct link {
	double within; /* both of one thread */
	double across; /* of two threads; scaled down, so that both kinds have as many pairs in all
			*/
};

struct grouping {
	struct study *study;
	struct span *spans;
	enum habit *habits;
	u32 *order; /* the spans by their start */

	/* Spans with one start have one row of the links, which bounds their number. */
	u32 *row_of, nr_rows;
	struct link *links;
};

static struct link *link_at(const struct grouping *grouping, u32 a, u32 b)
{
	u32 row = grouping->row_of[a], column = grouping->row_of[b];

	return &grouping->links[MIN(row, column) * grouping->nr_rows + MAX(row, column)];
}

/* How many pairs of samples have a given span on each side, by the rows of those. */
struct pair_counts {
	const struct grouping *grouping;
	u64 *cells;
	u64 total;
};

static ALWAYS_INLINE void count_pair(void *context, const struct sample_range *earlier,
				     const struct sample_range *later)
{
	struct pair_counts *counts = context;
	const struct study *study = counts->grouping->study;
	const u32 *row_of = counts->grouping->row_of;
	size_t nr_rows = counts->grouping->nr_rows;

	counts->total++;
	if (G_LIKELY(are_single(earlier, later))) {
		counts->cells[row_of[earlier->span] * nr_rows + row_of[later->span]]++;
		return;
	}
	for (u32 i = earlier->first; i < earlier->end; i++) {
		for (u32 j = later->first; j < later->end; j++)
			counts->cells[row_of[study_spot(study, i)->span] * nr_rows +
				      row_of[study_spot(study, j)->span]]++;
	}
}

static void count_links(struct grouping *grouping)
{
	size_t nr_rows = grouping->nr_rows, count = nr_rows * nr_rows;
	g_autofree u64 *cells = g_new0(u64, 2 * count);
	struct pair_counts within = { grouping, cells, 0 }, across = { grouping, cells + count, 0 };

	grouping->links = g_new0(struct link, count);
	if (nr_rows == 1)
		return;
	pairs_within_threads(grouping->study, count_pair, &within);
	pairs_across_threads(grouping->study, count_pair, &across);
	for (size_t i = 0; i < count; i++) {
		size_t row = i / nr_rows, column = i % nr_rows;
		struct link *link = &grouping->links[MIN(row, column) * nr_rows + MAX(row, column)];

		link->within += (double)within.cells[i];
		link->across += (double)across.cells[i];
	}
	for (size_t i = 0; across.total && i < count; i++)
		grouping->links[i].across *= MIN((double)within.total / (double)across.total, 1);
}

/* A lock is written, whether or not a write was sampled. */
static bool is_written(const struct study *study, const struct span *span)
{
	for (u32 i = 0; i < study->nr_spans; i++) {
		if (study->spans[i].nr_writes && spans_overlap(&study->spans[i], span))
			return true;
	}
	return span->lock;
}

/* The links of @span with those of the first @count spans in order that are in @group. */
static struct link link_with_group(const struct grouping *grouping, u32 span, u32 group, u32 count)
{
	struct link sum = { 0 };

	for (u32 i = 0; i < count; i++) {
		u32 other = grouping->order[i];

		if (grouping->spans[other].group == group) {
			sum.within += link_at(grouping, span, other)->within;
			sum.across += link_at(grouping, span, other)->across;
		}
	}
	return sum;
}

static bool have_one_owner(struct link link)
{
	return link.within > ONE_OWNER_RATIO * link.across;
}

static bool have_other_users(struct link link)
{
	return link.across >= MIN_PREDICTED && link.within < OTHER_USERS_RATIO * link.across;
}

/* Whether the span at @place in the order belongs in the group that @leader began. */
static bool joins(const struct grouping *grouping, u32 place, u32 leader)
{
	u32 span = grouping->order[place];
	enum habit habit = grouping->habits[span];
	struct link link;

	if (habit != grouping->habits[leader])
		return false;
	if (habit == HABIT_READ_ONLY ||
	    (habit == HABIT_SHARED &&
	     spans_overlap(&grouping->spans[span], &grouping->spans[leader])))
		return true;
	link = link_with_group(grouping, span, leader, place);
	if (habit == HABIT_PRIVATE)
		return have_one_owner(link) || grouping->row_of[span] == grouping->row_of[leader];
	return !grouping->spans[span].element && !have_other_users(link);
}

/*
 * Each span joins the nearest group before it that it fits, or starts one. A group's number is the
 * index of its first span.
 */
static void form_groups(struct grouping *grouping)
{
	for (u32 place = 0; place < grouping->study->nr_spans; place++) {
		u32 span = grouping->order[place], group = span;

		for (u32 before = place; before-- > 0 && group == span;) {
			u32 leader = grouping->order[before];

			if (grouping->spans[leader].group == leader &&
			    joins(grouping, place, leader))
				group = leader;
		}
		grouping->spans[span].group = group;
	}
}

/* What only one owner reads belongs with what only that owner writes. */
static void adopt_read_only(struct grouping *grouping, u32 span)
{
	if (grouping->habits[span] != HABIT_READ_ONLY ||
	    grouping->spans[span].sharing >= MIN_SHARING)
		return;
	for (u32 i = 0; i < grouping->study->nr_spans; i++) {
		if (grouping->habits[i] == HABIT_PRIVATE &&
		    have_one_owner(*link_at(grouping, span, i)))
			grouping->habits[span] = HABIT_PRIVATE;
	}
}

/* Whether those who use @span take @lock, and no other lock of an array lies between the two. */
static bool takes_lock(const struct grouping *grouping, u32 span, u32 lock)
{
	const struct span *spans = grouping->spans;

	if (span == lock)
		return true;
	if (spans[lock].element && (spans[span].element || spans[span].start < spans[lock].start))
		return false;
	return !have_other_users(
		link_with_group(grouping, span, spans[lock].group, grouping->study->nr_spans));
}

static bool has_several_writers(const struct study *study, u32 span)
{
	const struct access *first = NULL;

	for (const struct spot *spot = study->spots; spot < study->spots + study->nr_spots;
	     spot++) {
		if (!spot->writes || (span != ANY_SPAN && spot->span != span))
			continue;
		first = first ?: spot->first;
		if (spot->changes_threads || thread_key(spot->first) != thread_key(first))
			return true;
	}
	return false;
}

/*
 * Whether @span counts with @lock however much it costs. A lock that is hardly written is taken
 * elsewhere, as an inflated Java monitor is. Then its holders' writes are what fetches this line,
 * and they look private, since the lock keeps them apart.
 */
static bool is_part_of_lock(const struct study *study, u32 span, const struct span *lock)
{
	return study->spans[span].lock || study->spans[span].shared ||
	       (lock->nr_samples > MOST_USES_A_LOCKING * lock->nr_writes &&
		has_several_writers(study, span));
}

/*
 * What the takers of a lock use beside it counts as guarded by it. But taking the lock fetches the
 * line, so guarded data is cheap: what is only read and costs more than the lock is used outside
 * it, and so is what single owners write if it costs half as much.
 */
static void gather_guarded(struct grouping *grouping, u32 lock)
{
	u32 count = grouping->study->nr_spans, group = grouping->spans[lock].group;
	g_autofree bool *beside = g_new(bool, count);
	struct span *spans = grouping->spans;
	u64 lock_cost = 0, unshared_cost = 0;

	for (u32 i = 0; i < count; i++) {
		beside[i] = takes_lock(grouping, i, lock);
		if (beside[i] && is_part_of_lock(grouping->study, i, &spans[lock]))
			lock_cost += spans[i].nr_contended;
		else if (beside[i])
			unshared_cost += spans[i].nr_contended * (spans[i].nr_writes ? 2 : 1);
	}
	for (u32 i = 0; i < count; i++) {
		if (beside[i] && (is_part_of_lock(grouping->study, i, &spans[lock]) ||
				  unshared_cost <= lock_cost)) {
			spans[i].group = group;
			spans[i].goes_with_shared = true;
		}
	}
}

/* How the shared bytes of a line are written. */
struct shared_writes {
	u32 group;
	u64 nr_samples;
	struct table functions; /* their ids */
};

/* Returns false if the shared bytes are in several groups, each with its own users. */
static bool survey_shared_writes(const struct study *study, struct shared_writes *writes)
{
	for (const struct spot *spot = study->spots; spot < study->spots + study->nr_spots;
	     spot++) {
		const struct span *span = study_span(study, spot);

		if (!spot->writes || !span->shared)
			continue;
		if (writes->nr_samples && span->group != writes->group)
			return false;
		writes->group = span->group;
		writes->nr_samples += spot->nr_samples;
		number_of(&writes->functions, spot->function->id, 0);
	}
	return writes->nr_samples;
}

/*
 * Code that writes shared bytes has to fetch their line anyway. So what it reads beside them each
 * time belongs with them, as an object's header does with its reference count. So does what the
 * line's only writer writes with them: the parts of a message that its reader has no use for.
 */
static void gather_companions(struct grouping *grouping)
{
	const struct study *study = grouping->study;
	g_autofree u64 *by_writers = g_new0(u64, study->nr_spans); /* samples */
	bool is_message = !has_several_writers(study, ANY_SPAN);
	struct shared_writes writes = { 0 };
	u32 nr_spots = survey_shared_writes(study, &writes) ? study->nr_spots : 0;

	for (const struct spot *spot = study->spots; spot < study->spots + nr_spots; spot++) {
		if (table_find(&writes.functions, (struct table_key){ spot->function->id, 0 }) !=
		    TABLE_NONE)
			by_writers[spot->span] += spot->nr_samples;
	}
	for (u32 i = 0; i < study->nr_spans; i++) {
		struct span *span = &grouping->spans[i];

		if (2 * by_writers[i] > span->nr_samples &&
		    span->nr_samples + span->nr_writes <= MAX_USES_A_WRITE * writes.nr_samples &&
		    (!span->nr_writes || is_message)) {
			span->group = writes.group;
			span->goes_with_shared = true;
		}
	}
	table_clear(&writes.functions);
}

static int compare_starts(const void *left, const void *right, void *context)
{
	const struct span *spans = context;
	const struct span *a = &spans[*(const u32 *)left], *b = &spans[*(const u32 *)right];

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

void group_spans(struct study *study)
{
	u32 count = study->nr_spans;
	g_autofree enum habit *habits = g_new(enum habit, count);
	g_autofree u32 *order = g_new(u32, count), *row_of = g_new(u32, count);
	struct grouping grouping = { study, study->spans, habits, order, .row_of = row_of };
	SCOPED_TABLE(starts);

	for (u32 i = 0; i < count; i++) {
		struct span *span = &study->spans[i];
		bool written = is_written(study, span);

		span->shared = written && span->sharing >= MIN_SHARING;
		habits[i] = span->shared ? HABIT_SHARED : written ? HABIT_PRIVATE : HABIT_READ_ONLY;
		row_of[i] = number_of(starts, 0, span->start);
		order[i] = i;
	}
	qsort_r(order, count, sizeof(*order), compare_starts, study->spans);
	grouping.nr_rows = starts->count;
	count_links(&grouping);

	for (u32 i = 0; i < count; i++)
		adopt_read_only(&grouping, i);
	form_groups(&grouping);
	for (u32 i = 0; i < count; i++) {
		if (study->spans[order[i]].lock && study->spans[order[i]].shared)
			gather_guarded(&grouping, order[i]);
	}
	gather_companions(&grouping);
	g_free(grouping.links);
}
