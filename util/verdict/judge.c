/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the cause of each contended sample on a line. Its suspects are the accesses of other
 * threads at about that time. The share of them on the same bytes, or on bytes that belong with
 * those, is true sharing; the rest is false sharing. Documentation/perf-c2c-explain.adoc has an
 * example.
 */
#include "util/verdict/study.h"

#include "util/base/memory.h"

#define UNSEEN (-1.0F)
#define NO_ACCESS UINT32_MAX

struct use {
	u32 samples, writes;
};

struct inquiry {
	const struct study *study;
	float *true_shares; /* the result, for each contended access: 0 to 1, or UNSEEN */
	bool has_unseen;

	/* Of the stretch at hand. Both are by span, and zeros between two stretches. */
	struct use *all, *own;
	/* Its accesses, in a list for each thread. */
	u32 *first_of_thread, *next;
};

/* Samples of other threads: on the same data as a victim's, and on the whole line. */
struct suspects {
	u64 same_data, all;
};

static void suspect(struct suspects *suspects, u64 samples, bool same_data)
{
	suspects->all += samples;
	suspects->same_data += same_data ? samples : 0;
}

/*
 * A read waits only for writers. A write waits for readers too, and a timer sees that; but a HITM
 * says that the line was modified, so there readers are suspects only for want of a writer.
 */
static struct suspects find_suspects(const struct inquiry *inquiry, const struct spot *victim)
{
	const struct study *study = inquiry->study;
	const struct span *span = study_span(study, victim);
	struct suspects writers = { 0 }, users = { 0 };

	for (u32 i = 0; i < study->nr_spans; i++) {
		const struct span *other = &study->spans[i];
		u32 samples = inquiry->all[i].samples - inquiry->own[i].samples;
		bool same_data = other->group == span->group || spans_overlap(other, span);
		bool unseen_writes = other->lock && other->shared && !other->nr_writes;

		suspect(&users, samples, same_data);
		suspect(&writers,
			unseen_writes ? samples : inquiry->all[i].writes - inquiry->own[i].writes,
			same_data);
	}
	if (!victim->writes)
		return writers;
	return evidence_kind(study->contention->evidence)->inferred || !writers.all ? users
										    : writers;
}

static float true_share_of(const struct inquiry *inquiry, const struct spot *victim)
{
	const struct span *span = study_span(inquiry->study, victim);
	struct suspects suspects = find_suspects(inquiry, victim);

	if (!suspects.all)
		return UNSEEN;
	/* Another thread on private bytes is the same task, before or after it changed threads. */
	if (!span->shared && !span->goes_with_shared)
		return suspects.same_data < suspects.all ? 0 : UNSEEN;
	return (float)MAX((double)suspects.same_data / (double)suspects.all,
			  span->shared ? LEAST_TRUE_SHARE * span->sharing : 0);
}

static void count_use(struct use *uses, const struct spot *spot, int change)
{
	uses[spot->span].samples += change;
	uses[spot->span].writes += spot->writes ? change : 0;
}

/*
 * Finds the causes for one thread, whose list starts at the access @first, and empties that list.
 */
static void blame_thread(struct inquiry *inquiry, u32 first)
{
	const struct study *study = inquiry->study;
	const struct spot *known = NULL;
	float share = UNSEEN;

	for (u32 i = first; i != NO_ACCESS; i = inquiry->next[i])
		count_use(inquiry->own, study_spot(study, i), 1);
	for (u32 i = first; i != NO_ACCESS; i = inquiry->next[i]) {
		if (!study->visits[i].contended || inquiry->true_shares[i] != UNSEEN)
			continue;
		if (study_spot(study, i) != known) {
			known = study_spot(study, i);
			share = true_share_of(inquiry, known);
		}
		inquiry->true_shares[i] = share;
		inquiry->has_unseen |= share == UNSEEN;
	}
	for (u32 i = first; i != NO_ACCESS; i = inquiry->next[i])
		count_use(inquiry->own, study_spot(study, i), -1);
	inquiry->first_of_thread[study->visits[first].thread] = NO_ACCESS;
}

/*
 * Seeks causes among the accesses from @first up to @end, for those of them that still have none.
 */
static void blame_stretch(struct inquiry *inquiry, u32 first, u32 end)
{
	const struct study *study = inquiry->study;

	for (u32 i = end; i-- > first;) {
		inquiry->next[i] = inquiry->first_of_thread[study->visits[i].thread];
		inquiry->first_of_thread[study->visits[i].thread] = i;
		count_use(inquiry->all, study_spot(study, i), 1);
	}
	for (u32 i = first; i < end; i++) {
		if (inquiry->first_of_thread[study->visits[i].thread] == i)
			blame_thread(inquiry, i);
	}
	memset(inquiry->all, 0, study->nr_spans * sizeof(*inquiry->all));
}

static u32 stretch_end(const struct contended_line *line, u32 first)
{
	u32 count = (u32)line->nr_accesses, end = first + STRETCH_ACCESSES;

	/* By leaps first, so that few of a busy line's accesses have to be fetched. */
	for (u32 step = STRETCH_ACCESSES; step; step /= 8) {
		while (end + step <= count &&
		       line_access(line, end + step - 1).time - line_access(line, first).time <
			       STRETCH_TIME)
			end += step;
	}
	return end + STRETCH_ACCESSES > count ? count : end;
}

static void add_cause(struct causes *causes, const struct span *span, float true_share)
{
	if (true_share == UNSEEN) {
		causes->unseen++;
		return;
	}
	causes->same_data += true_share;
	causes->other_data += 1 - true_share;
	causes->distant += span->is_distant ? true_share : 0;
}

static void find_causes(struct study *study)
{
	u32 count = (u32)study->line.nr_accesses;
	g_autofree float *true_shares = allocate_large(count, sizeof(float));
	g_autofree struct use *all = g_new0(struct use, study->nr_spans);
	g_autofree struct use *own = g_new0(struct use, study->nr_spans);
	g_autofree u32 *first_of_thread = g_new(u32, study->nr_threads);
	g_autofree u32 *next = allocate_large(count, sizeof(u32));
	struct inquiry inquiry = { study, true_shares,	   false,	all,
				   own,	  first_of_thread, .next = next };

	for (u32 i = 0; i < count; i++)
		true_shares[i] = UNSEEN;
	for (u32 i = 0; i < study->nr_threads; i++)
		first_of_thread[i] = NO_ACCESS;
	for (u32 first = 0, end; first < count; first = end) {
		end = stretch_end(&study->line, first);
		blame_stretch(&inquiry, first, end);
	}
	/* A rare writer is in few stretches, so the whole run answers where a stretch cannot. */
	if (inquiry.has_unseen && stretch_end(&study->line, 0) < count)
		blame_stretch(&inquiry, 0, count);
	for (u32 i = 0; i < count; i++) {
		if (study->visits[i].contended)
			add_cause(&study->causes, study_span(study, study_spot(study, i)),
				  true_shares[i]);
	}
}

/* Whether each written span stays on one CPU, although several threads use some. */
static bool belongs_to_cpus(const struct study *study)
{
	bool changes_threads = false;

	for (const struct spot *spot = study->spots; spot < study->spots + study->nr_spots;
	     spot++) {
		const struct span *span = study_span(study, spot);
		const struct access *first = study->spots[span->top_spot].first;

		if (!span->nr_writes)
			continue;
		if (spot->changes_cpus || spot->first->cpu != first->cpu)
			return false;
		changes_threads |= spot->changes_threads || spot->first->tid != first->tid;
	}
	return changes_threads;
}

void study_judge(struct study *study)
{
	group_spans(study);
	find_causes(study);
	for (struct span *span = study->spans; span < study->spans + study->nr_spans; span++)
		span->carries = span->nr_contended ||
				(double)span->nr_samples >=
					NEGLIGIBLE_SHARE * (double)study->line.nr_accesses;
	study->by_cpu = belongs_to_cpus(study);
}
