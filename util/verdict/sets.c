/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/verdict/sets.h"

#include <math.h>

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/verdict/sharing.h"
#include "util/verdict/study.h"

/* A line is compared with so many sets at most, the most costly: each lock may have a set. */
#define MAX_CANDIDATES 256

/* A cluster's sample has this many of its most costly lines, and as many spread over the rest. */
#define SAMPLE_LINES 2048
#define LEAST_SAMPLED_CLUSTER (4 * SAMPLE_LINES)

/* What is known of one line. */
struct known_line {
	struct cost cost;
	struct study *study;	    /* or NULL */
	const struct line_set *set; /* NULL until its cluster is judged */
	guint cluster;
};

struct known_cluster {
	GPtrArray *sets; /* struct line_set *; NULL until it is judged */
	struct sharing_pools *pools;
	struct cost cost;
};

struct line_sets {
	const struct contention *contention;
	struct naming *naming;
	bool studies_all;
	struct cost total;
	struct overall overall;
	GArray *clusters;
	struct known_cluster *judged; /* by cluster */
	struct known_line *known;     /* by line id */
};

static struct line_set *line_set_new(GDestroyNotify free_study)
{
	struct line_set *set = g_new0(struct line_set, 1);

	set->lines = g_ptr_array_new();
	set->studies = g_ptr_array_new_with_free_func(free_study);
	return set;
}

static void line_set_add(struct line_set *set, struct study *study, const struct cost *cost)
{
	g_ptr_array_add(set->lines, (void *)study->gathered);
	g_ptr_array_add(set->studies, study);
	causes_add(&set->causes, &study->causes, 1);
	cost_add(&set->cost, cost);
}

void line_set_free(struct line_set *set)
{
	g_ptr_array_unref(set->lines);
	g_ptr_array_unref(set->studies);
	g_free(set);
}

static struct study *survey_line(const struct contention *contention,
				 const struct contended_line *line, struct naming *naming)
{
	struct study *study = study_new(contention, line);

	study_name(study, naming);
	sharing_survey(study);
	return study;
}

static void pass_judgement(struct line_set *set, const struct cost *total)
{
	u64 nr_writes = 0;

	for (guint i = 0; i < set->studies->len; i++) {
		for (u32 j = 0; j < line_set_study(set, i)->nr_spans; j++)
			nr_writes += line_set_study(set, i)->spans[j].nr_writes;
	}
	set->judgement = judgement_of(line_set_study(set, 0)->contention, &set->causes, nr_writes,
				      &set->cost, total);
}

struct line_set *line_set_alone(const struct line_sets *sets, const struct contention *contention,
				const struct contended_line *line)
{
	struct line_set *set = line_set_new((GDestroyNotify)study_free);
	struct study *study = survey_line(contention, line, sets->naming);
	struct cost cost = cost_of_line(line);
	AUTO(sharing_pools_free)
	struct sharing_pools *pools = sharing_pools_new(&study, 1, cost.contended);

	sharing_decide(study, pools);
	study_judge(study);
	line_set_add(set, study, &cost);
	pass_judgement(set, &sets->total);
	return set;
}

static const struct cluster *cluster_at(const struct line_sets *sets, guint index)
{
	return &g_array_index(sets->clusters, struct cluster, index);
}

static struct known_line *known_line_of(const struct line_sets *sets,
					const struct contended_line *line)
{
	return &sets->known[contention_line_id(sets->contention, line)];
}

static void find_cost(void *context, unsigned int worker G_GNUC_UNUSED, size_t id)
{
	struct line_sets *sets = context;

	sets->known[id] = (struct known_line){ .cost = cost_of_line(&sets->contention->lines[id]) };
}

struct line_sets *line_sets_new(const struct contention *contention, struct naming *naming)
{
	struct line_sets *sets = g_new(struct line_sets, 1);
	g_autofree u64 *weights = g_new(u64, contention->nr_lines);

	*sets = (struct line_sets){ contention, naming,
				    .known = allocate_large(contention->nr_lines,
							    sizeof(struct known_line)) };
	parallel_for(contention->session->nr_workers, contention->nr_lines, find_cost, sets);
	for (size_t id = 0; id < contention->nr_lines; id++)
		cost_add(&sets->total, &sets->known[id].cost);
	sets->overall = overall_of(contention, &sets->total);
	for (size_t id = 0; id < contention->nr_lines; id++)
		weights[id] = cost_weight(&sets->known[id].cost, sets->overall.ranked_by);
	sets->clusters = cluster_lines(contention, weights);
	sets->judged = g_new0(struct known_cluster, sets->clusters->len);
	for (guint i = 0; i < sets->clusters->len; i++) {
		const GPtrArray *lines = cluster_at(sets, i)->lines;

		for (guint j = 0; j < lines->len; j++) {
			struct known_line *known = known_line_of(sets, lines->pdata[j]);

			known->cluster = i;
			cost_add(&sets->judged[i].cost, &known->cost);
		}
	}
	return sets;
}

static void forget_cluster(struct known_cluster *cluster)
{
	g_clear_pointer(&cluster->sets, g_ptr_array_unref);
	g_clear_pointer(&cluster->pools, sharing_pools_free);
}

void line_sets_free(struct line_sets *sets)
{
	for (guint i = 0; i < sets->clusters->len; i++)
		forget_cluster(&sets->judged[i]);
	g_free(sets->judged);
	g_array_unref(sets->clusters);
	free(sets->known);
	g_free(sets);
}

void line_sets_study_all(struct line_sets *sets)
{
	sets->studies_all = true;
}

const struct overall *line_sets_overall(const struct line_sets *sets)
{
	return &sets->overall;
}

/* A lock's code is the same for all locks, so only their names tell them apart. */
static const char *lock_name(const struct study *study)
{
	const struct spot *top = study_top_spot(study);

	return study_span(study, top)->lock ? top->field->folded_name : NULL;
}

static bool is_telling(const struct study *study)
{
	return study->causes.same_data + study->causes.other_data >= TELLING_SAMPLES;
}

/*
 * Whether the line @a has nothing to do with the false sharing of @b, and so a change to one leaves
 * the other as it is: they hold data of different names, which different instructions use.
 */
static bool are_unrelated(const struct study *a, const struct study *b)
{
	const struct spot *ours, *theirs;

	if (causes_verdict(&b->causes) == VERDICT_TRUE_SHARING)
		return false;
	ours = study_top_spot(a);
	theirs = study_top_spot(b);
	if (ours->field->object->kind > DATA_BLOCK || theirs->field->object->kind > DATA_BLOCK ||
	    !strcmp(ours->field->object->name, theirs->field->object->name))
		return false;
	for (u32 i = 0; i < b->nr_spots; i++) {
		if (b->spots[i].code == ours->code)
			return false;
	}
	return true;
}

/* Of @candidates, the set whose lines are contended as @study's is; or NULL. */
static struct line_set *find_alike(const GPtrArray *candidates, const struct study *study)
{
	double explained = study->causes.same_data + study->causes.other_data;
	double least = is_telling(study) ? SAME_WAY : INFINITY;
	struct line_set *best = NULL;

	for (guint i = 0; candidates && i < MIN(candidates->len, MAX_CANDIDATES); i++) {
		struct line_set *set = candidates->pdata[i];
		double distance =
			fabs(causes_true_share(&set->causes) - causes_true_share(&study->causes));

		if (explained <= 0 || causes_verdict(&set->causes) == VERDICT_UNKNOWN)
			distance = 0;
		if (distance < least && !are_unrelated(study, line_set_study(set, 0))) {
			least = distance;
			best = set;
		}
	}
	return best;
}

static void index_set(GHashTable *by_lock, const char *lock, struct line_set *set)
{
	if (!g_hash_table_contains(by_lock, lock))
		g_hash_table_insert(by_lock, (void *)lock, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(by_lock, lock), set);
}

/* The false sharing on the lines of a set that have a field of one name. */
struct field_stake {
	double other_data;
	const struct study *last; /* that was added */
	bool is_told;		  /* one of the lines has enough samples by itself */
};

static struct field_stake *stake_of(GArray *stakes, struct table *names, const struct study *study,
				    const struct span *span)
{
	return numbered_item(
		stakes, struct field_stake,
		number_of(names, (uintptr_t)study->spots[span->top_spot].field->folded_name, 0));
}

/*
 * A line with few samples joins a set without showing that it belongs there. Its fields must not
 * pass for the set's cause.
 */
static void drop_strays(const struct line_set *set)
{
	g_autoptr(GArray) stakes = cleared_array_new(struct field_stake);
	SCOPED_TABLE(names);
	double most = 0;

	for (guint i = 0; i < set->studies->len; i++) {
		const struct study *study = line_set_study(set, i);

		for (u32 j = 0; j < study->nr_spans; j++) {
			struct field_stake *stake =
				stake_of(stakes, names, study, &study->spans[j]);

			stake->other_data += stake->last == study ? 0 : study->causes.other_data;
			stake->last = study;
			stake->is_told |= is_telling(study);
			most = MAX(most, stake->other_data);
		}
	}
	for (guint i = 0; i < set->studies->len; i++) {
		const struct study *study = line_set_study(set, i);

		for (u32 j = 0; j < study->nr_spans; j++) {
			const struct field_stake *stake =
				stake_of(stakes, names, study, &study->spans[j]);

			study->spans[j].carries &=
				stake->is_told || stake->other_data >= STRAY_SHARE * most;
		}
	}
}

/* The line of a lock joins lines of the same lock, or lines without one. */
static GPtrArray *split_cluster(const struct line_sets *sets, struct study **studies, guint count)
{
	GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)line_set_free);
	g_autoptr(GHashTable) by_lock =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < count; i++) {
		const char *lock = lock_name(studies[i]);
		struct line_set *set =
			find_alike(lock ? g_hash_table_lookup(by_lock, lock) : all, studies[i]);

		if (!set)
			set = find_alike(g_hash_table_lookup(by_lock, NULL), studies[i]);
		if (!set) {
			set = line_set_new((GDestroyNotify)study_free);
			g_ptr_array_add(all, set);
			index_set(by_lock, lock, set);
		}
		line_set_add(set, studies[i], &known_line_of(sets, studies[i]->gathered)->cost);
		known_line_of(sets, studies[i]->gathered)->study = studies[i];
		known_line_of(sets, studies[i]->gathered)->set = set;
	}
	for (guint i = 0; i < all->len; i++)
		drop_strays(all->pdata[i]);
	return all;
}

struct batch {
	struct line_sets *sets;
	GPtrArray *lines; /* const struct contended_line * */
	struct study **studies;
};

static void begin_study(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	struct batch *batch = context;

	batch->studies[index] = study_new(batch->sets->contention, batch->lines->pdata[index]);
}

static void survey_study(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	sharing_survey(((struct batch *)context)->studies[index]);
}

static void finish_study(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	const struct batch *batch = context;
	struct study *study = batch->studies[index];

	sharing_decide(
		study,
		batch->sets->judged[known_line_of(batch->sets, study->gathered)->cluster].pools);
	study_judge(study);
}

/* The end of the run of @lines, from @first on, that are of one cluster. */
static guint end_of_cluster(const struct line_sets *sets, const GPtrArray *lines, guint first)
{
	guint cluster = known_line_of(sets, lines->pdata[first])->cluster, end = first;

	while (end < lines->len && known_line_of(sets, lines->pdata[end])->cluster == cluster)
		end++;
	return end;
}

/* Makes the sets of the clusters that @lines, which come cluster by cluster, are of. */
static void judge_lines(struct line_sets *sets, GPtrArray *lines)
{
	unsigned int nr_workers = sets->contention->session->nr_workers;
	g_autofree struct study **studies = g_new(struct study *, lines->len);
	struct batch batch = { sets, lines, studies };

	parallel_for(nr_workers, lines->len, begin_study, &batch);
	for (guint i = 0; i < lines->len; i++)
		study_name(studies[i], sets->naming);
	parallel_for(nr_workers, lines->len, survey_study, &batch);
	for (guint at = 0, end; at < lines->len; at = end) {
		guint cluster = known_line_of(sets, lines->pdata[at])->cluster;

		end = end_of_cluster(sets, lines, at);
		sets->judged[cluster].pools = sharing_pools_new(
			&studies[at], end - at, sets->judged[cluster].cost.contended);
	}
	parallel_for(nr_workers, lines->len, finish_study, &batch);
	for (guint at = 0, end; at < lines->len; at = end) {
		end = end_of_cluster(sets, lines, at);
		sets->judged[known_line_of(sets, lines->pdata[at])->cluster].sets =
			split_cluster(sets, &studies[at], end - at);
	}
}

/*
 * Gives all lines of the cluster @index to @set, which holds the sample of them. The causes of the
 * lines that were spread over the rest are scaled up to all of that rest.
 */
static void adopt_rest(struct line_sets *sets, guint index, struct line_set *set)
{
	GPtrArray *lines = cluster_at(sets, index)->lines;
	struct causes top = { 0 }, spread = { 0 };
	u64 nr_top = 0;

	for (guint i = 0; i < set->studies->len; i++) {
		const struct study *study = line_set_study(set, i);

		causes_add(i < SAMPLE_LINES ? &top : &spread, &study->causes, 1);
		nr_top +=
			i < SAMPLE_LINES ? known_line_of(sets, study->gathered)->cost.contended : 0;
	}
	for (guint i = 0; i < lines->len; i++)
		known_line_of(sets, lines->pdata[i])->set = set;
	g_ptr_array_unref(set->lines);
	set->lines = g_ptr_array_ref(lines);
	set->cost = sets->judged[index].cost;
	set->causes = top;
	causes_add(&set->causes, &spread,
		   (double)(set->cost.contended - nr_top) /
			   MAX(spread.same_data + spread.other_data + spread.unseen, 1));
}

/*
 * Among thousands of lines, a few of the most costly differ by chance. If all sets of the @sample
 * of a @cluster but one are no more than that, it makes one set of them.
 */
static void merge_outliers(struct line_sets *sets, struct known_cluster *cluster,
			   const GPtrArray *sample)
{
	const struct line_set *usual = known_line_of(sets, sample->pdata[sample->len - 1])->set;
	struct line_set *merged;
	u64 nr_outlying = 0;

	for (guint i = 0; i < sample->len; i++) {
		const struct known_line *known = known_line_of(sets, sample->pdata[i]);

		if (known->set != usual && i >= SAMPLE_LINES)
			return;
		nr_outlying += known->set == usual ? 0 : known->cost.contended;
	}
	if ((double)nr_outlying > OUTLIER_SHARE * (double)cluster->cost.contended)
		return;
	merged = line_set_new((GDestroyNotify)study_free);
	for (guint i = 0; i < sample->len; i++) {
		const struct known_line *known = known_line_of(sets, sample->pdata[i]);

		line_set_add(merged, known->study, &known->cost);
	}
	for (guint i = 0; i < cluster->sets->len; i++)
		g_ptr_array_set_free_func(((struct line_set *)cluster->sets->pdata[i])->studies,
					  NULL);
	g_ptr_array_set_size(cluster->sets, 0);
	g_ptr_array_add(cluster->sets, merged);
}

/* Leaves the cluster @index as it was if its sample falls into several sets. */
static void judge_by_sample(struct line_sets *sets, guint index)
{
	const GPtrArray *lines = cluster_at(sets, index)->lines;
	g_autoptr(GPtrArray) sample = g_ptr_array_new();
	u64 nr_others = lines->len - SAMPLE_LINES;

	for (guint i = 0; i < SAMPLE_LINES; i++)
		g_ptr_array_add(sample, lines->pdata[i]);
	/* One from each stretch, at no fixed place in it: an array's lines may repeat a pattern. */
	for (u64 i = 0; i < SAMPLE_LINES; i++)
		g_ptr_array_add(sample,
				lines->pdata[SAMPLE_LINES + i * nr_others / SAMPLE_LINES +
					     hash_bits(i, 32) % (nr_others / SAMPLE_LINES)]);
	judge_lines(sets, sample);
	if (sets->judged[index].sets->len > 1)
		merge_outliers(sets, &sets->judged[index], sample);
	if (sets->judged[index].sets->len == 1)
		adopt_rest(sets, index, sets->judged[index].sets->pdata[0]);
	else
		forget_cluster(&sets->judged[index]);
}

/* Gives the clusters from @first up to @end their sets, where they have none. */
static void judge_clusters(struct line_sets *sets, guint first, guint end)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new();

	for (guint i = first; i < end; i++) {
		if (!sets->judged[i].sets && !sets->studies_all &&
		    cluster_at(sets, i)->lines->len >= LEAST_SAMPLED_CLUSTER)
			judge_by_sample(sets, i);
		if (!sets->judged[i].sets)
			g_ptr_array_extend(lines, cluster_at(sets, i)->lines, NULL, NULL);
	}
	judge_lines(sets, lines);
}

static u64 weight_of(const struct line_sets *sets, const struct line_set *set)
{
	return cost_weight(&set->cost, sets->overall.ranked_by);
}

static int compare_sets(const void *left, const void *right, void *sets)
{
	return COMPARE(weight_of(sets, *(void *const *)right),
		       weight_of(sets, *(void *const *)left));
}

/* Adds the sets of the clusters from @first up to @end to @ranked, which stays in order. */
static void rank_clusters(struct line_sets *sets, guint first, guint end, GPtrArray *ranked)
{
	judge_clusters(sets, first, end);
	for (guint i = first; i < end; i++)
		g_ptr_array_extend(ranked, sets->judged[i].sets, NULL, NULL);
	g_ptr_array_sort_with_data(ranked, compare_sets, sets);
}

static void find_joint_gain(struct line_sets *sets, const GPtrArray *ranked)
{
	struct cost sum = { 0 };
	double best = 1;
	struct gain gain;
	u64 ranks = 0;

	for (guint i = 0; i < MIN(ranked->len, 64); i++) {
		const struct line_set *set = ranked->pdata[i];

		if (set->judgement.worth == WORTH_TRIFLE ||
		    set->judgement.strength == STRENGTH_HINT)
			continue;
		ranks |= BIT(i);
		cost_add(&sum, &set->cost);
		if (set->judgement.worth == WORTH_FIXING)
			best = MAX(best, set->judgement.gain.estimate);
	}
	gain_estimate(&sum, &sets->total, &sets->contention->coverage, &gain);
	sets->overall.joint_gain = gain.estimate;
	sets->overall.joint_ranks =
		gain_is_worthwhile(&gain) && gain.estimate >= WORTHWHILE_GAIN * best ? ranks : 0;
}

GPtrArray *line_sets_top(struct line_sets *sets, size_t limit, u64 *nr_left_out)
{
	guint count = sets->clusters->len, first = (guint)MIN(limit, count), end = first;
	GPtrArray *ranked = g_ptr_array_new();
	guint nr_kept;

	rank_clusters(sets, 0, first, ranked);
	/* A cluster that splits leaves smaller sets, which later clusters may outweigh. */
	while (end < count &&
	       cluster_at(sets, end)->weight > weight_of(sets, ranked->pdata[limit - 1]))
		end++;
	rank_clusters(sets, first, end, ranked);

	nr_kept = (guint)MIN(limit, ranked->len);
	*nr_left_out = ranked->len - nr_kept + count - end;
	g_ptr_array_set_size(ranked, (int)nr_kept);
	for (guint i = 0; i < nr_kept; i++)
		pass_judgement(ranked->pdata[i], &sets->total);
	find_joint_gain(sets, ranked);
	return ranked;
}

struct line_set *line_sets_excerpt(struct line_sets *sets, size_t line_id)
{
	const struct known_line *known = &sets->known[line_id];
	struct line_set *excerpt;
	struct study *study;

	judge_clusters(sets, known->cluster, known->cluster + 1);
	excerpt = line_set_new(known->study ? NULL : (GDestroyNotify)study_free);
	study = known->study;
	if (!study) {
		study = survey_line(sets->contention, &sets->contention->lines[line_id],
				    sets->naming);
		sharing_decide(study, sets->judged[known->cluster].pools);
		study_judge(study);
	}
	line_set_add(excerpt, study, &known->cost);
	excerpt->causes = known->set->causes;
	excerpt->whole = known->set;
	pass_judgement(excerpt, &sets->total);
	return excerpt;
}
