/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/judge/sets.h"

#include <math.h>

#include "util/explain/judge/cluster.h"
#include "util/explain/judge/judge.h"
#include "util/explain/numbering.h"
#include "util/parallel.h"

/* Lines are contended in different ways if their shares of true sharing differ by more. */
#define SAME_WAY 0.35

/* A line with fewer explained samples cannot show that it differs. */
#define TELLING_SAMPLES 10

struct ranker {
	const struct c2c_lines *lines;
	struct naming *naming;
	struct functions *functions;
	struct ranked_sets result;
};

static void line_set_add(struct line_set *set, struct study *study, const struct cost *total)
{
	if (!set->studies)
		set->studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free);
	g_ptr_array_add(set->studies, study);
	causes_add(&set->causes, &study->causes);
	cost_add_line(&set->cost, study->lines, study->line);
	set->weight = cost_weight(&set->cost, cost_ranking(total));
}

struct line_set line_set_of(const struct c2c_lines *lines, const struct c2c_line *line,
			    struct naming *naming, struct functions *functions,
			    const struct cost *total)
{
	struct study *study = study_new(lines, line);
	struct line_set set = { 0 };

	study_name(study, naming, functions);
	study_judge(study);
	line_set_add(&set, study, total);
	return set;
}

void line_set_clear(struct line_set *set)
{
	g_ptr_array_unref(set->studies);
}

/* A lock's code is the same for all locks, so only their names tell them apart. */
static const char *lock_name(const struct study *study)
{
	const struct spot *top = study_top_spot(study);

	return study_span(study, top)->lock ? top->field->folded_name : NULL;
}

/* Of the sets from @first on, the one whose lines are contended as @study's is; else a new one. */
static struct line_set *find_set(GArray *sets, guint first, const struct study *study)
{
	double explained = study->causes.same_data + study->causes.other_data;
	double least = explained < TELLING_SAMPLES ? INFINITY : SAME_WAY;
	const char *lock = lock_name(study);
	guint best = sets->len;

	for (guint i = first; i < sets->len; i++) {
		const struct line_set *set = &g_array_index(sets, struct line_set, i);
		const char *its_lock = lock_name(line_set_study(set, 0));
		double distance =
			fabs(causes_true_share(&set->causes) - causes_true_share(&study->causes));

		if (lock && its_lock && lock != its_lock)
			continue;
		if (explained <= 0 || causes_verdict(&set->causes) == VERDICT_UNKNOWN)
			distance = 0;
		if (distance < least) {
			least = distance;
			best = i;
		}
	}
	return numbered_item(sets, struct line_set, best);
}

struct batch {
	const struct c2c_lines *lines;
	GPtrArray *members; /* const struct c2c_line * */
	struct study **studies;
};

static void begin_study(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	struct batch *batch = context;

	batch->studies[index] = study_new(batch->lines, batch->members->pdata[index]);
}

static void finish_study(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	study_judge(((struct batch *)context)->studies[index]);
}

static int compare_sets(const void *left, const void *right)
{
	return COMPARE(((const struct line_set *)right)->weight,
		       ((const struct line_set *)left)->weight);
}

/* Judges the lines of @count clusters, and adds them to the sets, which it keeps ranked. */
static void judge_clusters(struct ranker *ranker, const struct cluster *clusters, size_t count)
{
	GArray *sets = ranker->result.sets;
	unsigned int nr_workers = ranker->lines->session->nr_workers;
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	struct batch batch = { ranker->lines, members, NULL };

	for (size_t i = 0; i < count; i++)
		g_ptr_array_extend(members, clusters[i].lines, NULL, NULL);
	batch.studies = g_new(struct study *, members->len + 1);
	parallel_for(nr_workers, members->len, begin_study, &batch);
	for (guint i = 0; i < members->len; i++)
		study_name(batch.studies[i], ranker->naming, ranker->functions);
	for (size_t i = 0, at = 0; i < count; at += clusters[i++].lines->len)
		study_pool(&batch.studies[at], clusters[i].lines->len);
	parallel_for(nr_workers, members->len, finish_study, &batch);

	for (size_t i = 0, at = 0; i < count; i++) {
		guint first = sets->len;

		for (size_t end = at + clusters[i].lines->len; at < end; at++)
			line_set_add(find_set(sets, first, batch.studies[at]), batch.studies[at],
				     &ranker->result.total);
	}
	g_array_sort(sets, compare_sets);
	g_free(batch.studies);
}

struct ranked_sets line_sets_rank(const struct c2c_lines *lines, struct naming *naming,
				  struct functions *functions, size_t limit)
{
	GArray *sets = cleared_array_new(struct line_set);
	struct ranker ranker = { lines, naming, functions, .result.sets = sets };
	g_autoptr(GArray) array = cluster_lines(lines, functions, &ranker.result.total);
	const struct cluster *clusters = (struct cluster *)array->data;
	size_t first = MIN(limit, array->len), end = first;

	g_array_set_clear_func(sets, (GDestroyNotify)line_set_clear);
	judge_clusters(&ranker, clusters, first);
	/* A cluster that splits leaves smaller sets, which later clusters may outweigh. */
	while (end < array->len &&
	       clusters[end].weight > g_array_index(sets, struct line_set, limit - 1).weight)
		end++;
	if (end > first)
		judge_clusters(&ranker, clusters + first, end - first);
	ranker.result.nr_unjudged = array->len - end;
	return ranker.result;
}
