/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/explainer.h"

#include <math.h>

#include "util/callchain/stacks.h"
#include "util/explain/describe/describe.h"
#include "util/explain/numbering.h"
#include "util/parallel.h"
#include "util/samples/timer.h"
#include "util/symbols/problems.h"

/* Contended samples, and sampled writes, that make evidence fair or strong. */
#define FAIR_SAMPLES 10
#define STRONG_SAMPLES 100
#define STRONG_WRITES 10

/* Lines are contended in different ways if their shares of true sharing differ by more. */
#define SAME_WAY 0.35

struct explainer {
	struct describer describer;
	GHashTable *known; /* struct c2c_line * -> struct finding * */
};

static void describer_init(struct describer *describer, const struct c2c_lines *lines)
{
	*describer =
		(struct describer){ .owner = findings_new(),
				    .lines = lines,
				    .naming = naming_new(lines->session, lines->options.stacks),
				    .functions = functions_new() };
}

/* Leaves the owner to the caller. */
static void describer_clear(struct describer *describer)
{
	naming_free(describer->naming);
	functions_free(describer->functions);
}

static enum strength find_strength(const struct line_set *set, enum verdict verdict)
{
	u64 nr_writes = 0;

	if (set->cost.contended < FAIR_SAMPLES)
		return STRENGTH_HINT;
	for (guint i = 0; i < set->studies->len; i++) {
		for (u32 j = 0; j < line_set_study(set, i)->nr_spans; j++)
			nr_writes += line_set_study(set, i)->spans[j].nr_writes;
	}
	if (set->cost.contended < STRONG_SAMPLES ||
	    (verdict != VERDICT_UNKNOWN && nr_writes < STRONG_WRITES))
		return STRENGTH_FAIR;
	return STRENGTH_STRONG;
}

static void describe(const struct describer *describer, const struct line_set *set,
		     struct finding *finding)
{
	u64 total = cost_weight(&describer->total, cost_ranking(&describer->total));
	enum verdict verdict = causes_verdict(&set->causes);

	*finding = (struct finding){
		.verdict = verdict,
		.strength = find_strength(set, verdict),
		.share = total ? (double)set->weight / (double)total : 0,
		.true_share = causes_true_share(&set->causes),
		.samples = set->cost.samples,
		.contended = set->cost.contended,
		.remote = set->cost.remote,
		.latency = set->cost.latency,
		.nr_lines = MIN(set->studies->len, MAX_FINDING_LINES),
	};
	finding->nr_lines_left_out = set->studies->len - finding->nr_lines;
	finding->lines = findings_alloc(describer->owner, finding->nr_lines, sizeof(u64));
	for (size_t i = 0; i < finding->nr_lines; i++)
		finding->lines[i] = line_set_study(set, i)->line->address;

	describe_fields(describer, set, finding);
	describe_meetings(describer, set, finding);
	describe_in_words(describer, set, finding);
}

static void line_set_add(struct line_set *set, struct study *study, const struct cost *total)
{
	if (!set->studies)
		set->studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free);
	g_ptr_array_add(set->studies, study);
	causes_add(&set->causes, &study->causes);
	cost_add_line(&set->cost, study->lines, study->line);
	set->weight = cost_weight(&set->cost, cost_ranking(total));
}

static void line_set_clear(void *set)
{
	g_ptr_array_unref(((struct line_set *)set)->studies);
}

struct explainer *explainer_new(const struct c2c_lines *lines)
{
	struct explainer *explainer = g_new(struct explainer, 1);

	describer_init(&explainer->describer, lines);
	for (size_t i = 0; i < lines->nr_lines; i++)
		cost_add_line(&explainer->describer.total, lines, &lines->lines[i]);
	explainer->known = g_hash_table_new(NULL, NULL);
	return explainer;
}

void explainer_free(struct explainer *explainer)
{
	describer_clear(&explainer->describer);
	findings_free(explainer->describer.owner);
	g_hash_table_unref(explainer->known);
	g_free(explainer);
}

const struct finding *explainer_line(struct explainer *explainer, const struct c2c_line *line)
{
	const struct describer *describer = &explainer->describer;
	struct finding *finding = g_hash_table_lookup(explainer->known, line);
	struct line_set set = { 0 };
	struct study *study;

	if (finding)
		return finding;
	study = study_new(describer->lines, line);
	study_name(study, describer->naming, describer->functions);
	study_judge(study);
	line_set_add(&set, study, &describer->total);

	finding = findings_alloc(describer->owner, 1, sizeof(*finding));
	describe(describer, &set, finding);
	line_set_clear(&set);
	g_hash_table_insert(explainer->known, (void *)line, finding);
	return finding;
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
	/* A line with few samples cannot show that it differs. */
	double least = explained < FAIR_SAMPLES ? INFINITY : SAME_WAY;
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

/* Judges the lines of @count clusters, and adds them to @sets, which it keeps ranked. */
static void judge_clusters(const struct describer *describer, const struct cluster *clusters,
			   size_t count, GArray *sets)
{
	unsigned int nr_workers = describer->lines->session->nr_workers;
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	struct batch batch = { describer->lines, members, NULL };

	for (size_t i = 0; i < count; i++)
		g_ptr_array_extend(members, clusters[i].lines, NULL, NULL);
	batch.studies = g_new(struct study *, members->len + 1);
	parallel_for(nr_workers, members->len, begin_study, &batch);
	for (guint i = 0; i < members->len; i++)
		study_name(batch.studies[i], describer->naming, describer->functions);
	for (size_t i = 0, at = 0; i < count; at += clusters[i++].lines->len)
		study_pool(&batch.studies[at], clusters[i].lines->len);
	parallel_for(nr_workers, members->len, finish_study, &batch);

	for (size_t i = 0, at = 0; i < count; i++) {
		guint first = sets->len;

		for (size_t end = at + clusters[i].lines->len; at < end; at++)
			line_set_add(find_set(sets, first, batch.studies[at]), batch.studies[at],
				     &describer->total);
	}
	g_array_sort(sets, compare_sets);
	g_free(batch.studies);
}

/* Naming is costly, so only those clusters are judged that can hold one of the top findings. */
static void add_top_findings(struct describer *describer, size_t limit)
{
	g_autoptr(GArray) array =
		cluster_lines(describer->lines, describer->functions, &describer->total);
	const struct cluster *clusters = (struct cluster *)array->data;
	g_autoptr(GArray) sets = cleared_array_new(struct line_set);
	struct findings *findings = describer->owner;
	size_t first = MIN(limit, array->len), end = first;

	g_array_set_clear_func(sets, line_set_clear);
	judge_clusters(describer, clusters, first, sets);
	while (end < array->len &&
	       clusters[end].weight > g_array_index(sets, struct line_set, limit - 1).weight)
		end++;
	if (end > first)
		judge_clusters(describer, clusters + first, end - first, sets);

	findings->nr_findings = MIN(limit, sets->len);
	findings->nr_findings_left_out = sets->len - findings->nr_findings + array->len - end;
	findings->findings =
		findings_alloc(findings, findings->nr_findings, sizeof(*findings->findings));
	for (size_t i = 0; i < findings->nr_findings; i++)
		describe(describer, &g_array_index(sets, struct line_set, i),
			 &findings->findings[i]);
}

/* Why the lack of a finding would prove nothing; or NULL. */
static const char *find_doubt(const struct c2c_lines *lines)
{
	if (lines->source->evidence == EVIDENCE_TIMER)
		return lines->source->timer->summary.doubt;
	if (!lines->total.of[COUNT_LOADS])
		return c2c_lines_why_none(lines);
	if (lines->total.of[COUNT_LOADS] == lines->total.of[COUNT_LOAD_NO_ADDRESS])
		return "its loads have no addresses; record with 'perf-c2c record'";
	return NULL;
}

static void summarize(struct findings *findings, const struct c2c_lines *lines,
		      const struct cost *total)
{
	findings->recording = findings_escape(findings, lines->session->recording->name);
	findings->evidence = lines->source->evidence;
	findings->doubt = findings_text(findings, find_doubt(lines));
	findings->conclusive = !findings->doubt;
	findings->ranked_by = cost_ranking(total);
	findings->line_size = lines->line_size;
	findings->duration = (double)(lines->last_time - lines->first_time) / 1e9;
	findings->contended = total->contended;
	findings->loads = lines->total.of[COUNT_LOADS];
	if (findings->evidence == EVIDENCE_TIMER) {
		const struct timer_summary *summary = &lines->source->timer->summary;

		findings->samples = summary->nr_samples;
		findings->parallel = summary->nr_parallel;
		findings->period = (double)summary->period;
	} else {
		findings->samples = findings->loads + lines->total.of[COUNT_STORES];
		findings->period = (double)lines->load_period / (double)MAX(findings->loads, 1);
	}
}

static void note_doubt(struct notes *notes, const char *doubt)
{
	for (guint i = 0; i < notes->lines->len; i++) {
		if (strstr(notes->lines->pdata[i], doubt))
			return;
	}
	notes_add(notes, "%s", doubt);
}

static void copy_notes(struct findings *findings, const struct notes *notes)
{
	findings->nr_notes = notes->lines->len;
	findings->notes = findings_alloc(findings, findings->nr_notes, sizeof(*findings->notes));
	for (size_t i = 0; i < findings->nr_notes; i++)
		findings->notes[i] = findings_text(findings, notes->lines->pdata[i]);
}

struct findings *findings_of_lines(const struct c2c_lines *lines, size_t limit)
{
	struct describer describer;

	describer_init(&describer, lines);
	add_top_findings(&describer, limit);
	summarize(describer.owner, lines, &describer.total);
	if (describer.owner->doubt)
		note_doubt(lines->session->notes, describer.owner->doubt);
	dsos_note_missing(lines->session->dsos, lines->session->notes);
	copy_notes(describer.owner, lines->session->notes);
	describer_clear(&describer);
	return describer.owner;
}

struct c2c_line_options findings_line_options(struct session *session, bool double_lines)
{
	return (struct c2c_line_options){
		.keep = KEEP_CONTENDED,
		.identity = IDENTITY_MEMORY,
		.double_lines = double_lines,
		.stacks = stacks_new(session, &(struct callchain_options){ 0 }),
	};
}

struct findings *findings_of_session(struct session *session, bool double_lines, GError **error)
{
	struct c2c_line_options options = findings_line_options(session, double_lines);
	AUTO(stacks_free) struct stacks *stacks G_GNUC_UNUSED = options.stacks;
	AUTO(c2c_lines_free) struct c2c_lines *lines = c2c_lines_collect(session, &options, error);

	return lines ? findings_of_lines(lines, MAX_FINDINGS) : NULL;
}
