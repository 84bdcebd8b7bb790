/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/fix/search.h"

#include <math.h>

#include "util/base/text.h"

#define MAX_STEPS 10
/* Findings that get trials of their own in a round. The others are tried as one. */
#define MAX_LARGE 6
/* Share of the CPU time. A smaller finding cannot gain enough for a trial to show. */
#define MIN_SHARE 0.01
#define RECORDING_TRIES 2

/* One finding's plan. */
struct edit {
	const struct finding *finding;
	const struct finding_plan *plan;
};

/* Edits that were tried and gained. */
struct gainer {
	struct copy *copy;
	struct trial trial;
	GArray *edits;
};

struct search {
	const struct bench_setup *setup;
	struct bench *bench;
	struct remedy *remedy;
	struct copy *best;
	GHashTable *ruled_out; /* the words of plans that broke something, or that were kept */
	GHashTable *said;
	struct gainer gainer; /* of this round; its copy is NULL until there is one */
	bool is_out_of_time;
	GError *error; /* that ends the search */
};

static GArray *edits_new(void)
{
	return g_array_new(false, false, sizeof(struct edit));
}

static const struct edit *edit_at(const GArray *edits, guint index)
{
	return &g_array_index(edits, struct edit, index);
}

static void gainer_clear(struct gainer *gainer)
{
	g_clear_pointer(&gainer->copy, copy_free);
	g_clear_pointer(&gainer->edits, g_array_unref);
}

static bool is_open(const struct search *search)
{
	return !search->gainer.copy && !search->error;
}

/* Later rounds find much of the same. */
static bool is_news(struct search *search, const char *text)
{
	return g_hash_table_add(search->said, g_strdup(text));
}

/* Joins @edits in @patch, and drops those that touch the same text as an earlier one. */
static void merge_edits(struct patch *patch, GArray *edits)
{
	for (guint i = 0; i < edits->len;) {
		if (patch_merge(patch, edit_at(edits, i)->plan->edits))
			i++;
		else
			g_array_remove_index(edits, i);
	}
}

static void announce(const struct search *search, const GArray *edits)
{
	if (edits->len > 1)
		search->setup->say("trying %u edits together:", edits->len);
	for (guint i = 0; i < edits->len; i++)
		search->setup->say(
			"%s %s", edits->len > 1 ? " " : "trying:", edit_at(edits, i)->plan->words);
}

/* Names the edits that there is no time for, which the user may still want to make. */
static bool has_time_for(struct search *search, const GArray *edits)
{
	if (bench_has_time(search->bench))
		return true;
	if (!search->is_out_of_time)
		search->setup->say(
			"the budget is spent; to go on, apply any patch and run this again, or raise --budget");
	search->is_out_of_time = true;
	search->remedy->why_none = "no gain was proved within the budget";
	if (edits->len == 1)
		search->setup->say("not tried: %s", edit_at(edits, 0)->plan->words);
	return false;
}

/* If @edits gain over the best build, they become the round's gainer. */
static enum edit_effect try_edits(struct search *search, GArray *edits)
{
	AUTO(patch_free) struct patch *patch = patch_new(NULL);
	AUTO(copy_free) struct copy *copy = NULL;
	enum edit_effect effect = EDIT_UNJUDGED;
	g_autoptr(GError) error = NULL;
	struct trial trial;

	if (!has_time_for(search, edits))
		return EDIT_UNJUDGED;
	merge_edits(patch, edits);
	announce(search, edits);
	copy = scratch_copy(search->setup->scratch, search->best, &error);
	if (copy && copy_edit(copy, patch, &error))
		effect = bench_judge(search->bench, search->best, copy, &trial, &error);
	if (effect == EDIT_GAINS) {
		search->setup->say("it gains %s", speedup_text(trial.speedups[trial.decider]).text);
		gainer_clear(&search->gainer);
		search->gainer =
			(struct gainer){ g_steal_pointer(&copy), trial, g_array_ref(edits) };
	} else if (effect == EDIT_UNJUDGED) {
		search->error = g_steal_pointer(&error);
	} else {
		search->setup->say("rejected: %s", error->message);
		search->setup->show_evidence(search->setup->runner);
		search->remedy->why_none = "every edit was rejected";
	}
	return effect;
}

static bool may_try(struct search *search, const struct edit *edit)
{
	g_autoptr(GError) refusal = NULL;

	if (g_hash_table_contains(search->ruled_out, edit->plan->words))
		return false;
	if (copy_can_edit(search->best, edit->plan->edits, &refusal))
		return true;
	if (is_news(search, refusal->message))
		search->setup->say("rejected the edit for %s: %s", edit->finding->title,
				   refusal->message);
	return false;
}

/*
 * Tries the plans of @finding, but not those in @tried, which an earlier finding had too. Adds the
 * first that did no harm to @idle.
 */
static void try_finding(struct search *search, const struct finding *finding, GHashTable *tried,
			GPtrArray *idle)
{
	guint nr_idle = idle->len;

	if (!finding->nr_plans && is_news(search, finding->title))
		search->setup->say("no edit for the %s of %s: %s", verdict_title(finding->verdict),
				   finding->title, finding->advice);
	for (size_t i = 0; i < finding->nr_plans && is_open(search); i++) {
		const struct edit edit = { finding, &finding->plans[i] };
		g_autoptr(GArray) edits = edits_new();
		enum edit_effect effect;

		if (!may_try(search, &edit) || !g_hash_table_add(tried, (void *)edit.plan->words))
			continue;
		g_array_append_val(edits, edit);
		effect = try_edits(search, edits);
		if (effect == EDIT_BREAKS)
			g_hash_table_add(search->ruled_out, g_strdup(edit.plan->words));
		else if (effect == EDIT_IS_HARMLESS && idle->len == nr_idle)
			g_ptr_array_add(idle, g_array_ref(edits));
	}
}

static double share_of(const struct finding *finding)
{
	return isnan(finding->time_share) ? finding->share : finding->time_share;
}

static void try_small_findings(struct search *search, const GPtrArray *findings, GHashTable *tried,
			       GPtrArray *idle)
{
	g_autoptr(GArray) edits = edits_new();
	double share = 0;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		const struct edit edit = { finding, finding->plans };

		if (finding->nr_plans && finding->strength != STRENGTH_HINT &&
		    may_try(search, &edit) && g_hash_table_add(tried, (void *)edit.plan->words)) {
			g_array_append_val(edits, edit);
			share += share_of(finding);
		}
	}
	if (share >= MIN_SHARE && try_edits(search, edits) == EDIT_IS_HARMLESS)
		g_ptr_array_add(idle, g_array_ref(edits));
	else if (share < MIN_SHARE && findings->len && is_news(search, "small"))
		search->setup->say(
			"passing over %u small finding%s, too little for a trial to show",
			findings->len, plural(findings->len));
}

/* All of @groups (GArray * of edits) but that at @omitted. */
static enum edit_effect try_groups(struct search *search, const GPtrArray *groups, guint omitted)
{
	g_autoptr(GArray) edits = edits_new();

	for (guint i = 0; i < groups->len; i++) {
		const GArray *group = groups->pdata[i];

		if (i != omitted)
			g_array_append_vals(edits, group->data, group->len);
	}
	return try_edits(search, edits);
}

/*
 * No group in @idle gains alone, but a program may be as slow as its slowest part. If they gain
 * together, those go that the gain does not need. The next round tries them on top of it.
 */
static void try_together(struct search *search, GPtrArray *idle)
{
	if (idle->len < 2 || try_groups(search, idle, idle->len) != EDIT_GAINS)
		return;
	for (guint i = idle->len; i-- && idle->len > 2 && !search->error;) {
		if (try_groups(search, idle, i) == EDIT_GAINS)
			g_ptr_array_remove_index(idle, i);
	}
}

static void try_findings(struct search *search, const struct findings *findings)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) idle = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) small = g_ptr_array_new();

	for (size_t i = 0; i < findings->nr_findings && is_open(search); i++) {
		struct finding *finding = &findings->findings[i];

		if (i < MAX_LARGE && share_of(finding) >= MIN_SHARE)
			try_finding(search, finding, tried, idle);
		else
			g_ptr_array_add(small, finding);
	}
	if (is_open(search))
		try_small_findings(search, small, tried, idle);
	if (is_open(search))
		try_together(search, idle);
}

static void keep_gainer(struct search *search)
{
	struct gainer *gainer = &search->gainer;
	struct step step = { g_strdup(edit_at(gainer->edits, 0)->plan->subject),
			     g_ptr_array_new_with_free_func(g_free),
			     g_ptr_array_new_with_free_func(g_free), gainer->trial };

	for (guint i = 0; i < gainer->edits->len; i++) {
		const struct edit *edit = edit_at(gainer->edits, i);

		g_ptr_array_add(step.titles, g_strdup(edit->finding->title));
		g_ptr_array_add(step.words, g_strdup(edit->plan->words));
		g_hash_table_add(search->ruled_out, g_strdup(edit->plan->words));
	}
	g_array_append_val(search->remedy->steps, step);
	copy_free(search->best);
	search->best = g_steal_pointer(&gainer->copy);
	gainer_clear(gainer);
}

/* A busy machine may keep the threads apart in one run. */
static struct findings *explain_best(struct search *search)
{
	for (int tries = 1;; tries++) {
		struct findings *findings =
			bench_explain(search->bench, search->best, &search->error);

		if (!findings || findings->conclusive || findings->nr_findings ||
		    tries == RECORDING_TRIES)
			return findings;
		findings_free(findings);
	}
}

/* Returns whether it gained. */
static bool run_round(struct search *search)
{
	AUTO(findings_free) struct findings *findings = NULL;
	bool is_first = !search->remedy->steps->len;

	search->setup->say(is_first ? "recording" : "recording again");
	findings = explain_best(search);
	if (!findings)
		return false;
	for (size_t i = 0; is_first && i < findings->nr_notes; i++)
		search->setup->say("%s", findings->notes[i]);
	if (findings->nr_findings)
		search->setup->say("%zu finding%s", findings->nr_findings,
				   plural(findings->nr_findings));
	else if (!is_first)
		search->setup->say("%s", findings->doubt_text ?: "no contention is left");
	search->remedy->why_none = findings->nr_findings  ? "no finding has an edit to try"
				   : findings->conclusive ? "no contention was found"
							  : "the recording is inconclusive";
	try_findings(search, findings);
	if (!search->gainer.copy)
		return false;
	keep_gainer(search);
	return !search->error;
}

static bool run_rounds(struct search *search, GError **error)
{
	const GArray *steps = search->remedy->steps;

	while (steps->len < MAX_STEPS && run_round(search))
		continue;
	if (search->error && (!steps->len || search->setup->runner->interrupt)) {
		g_propagate_error(error, g_steal_pointer(&search->error));
		return false;
	}
	/* What has been proved stays proved. */
	if (search->error) {
		search->setup->say("the search ends here: %s", search->error->message);
		search->setup->show_evidence(search->setup->runner);
	}
	return (search->remedy->diff = copy_diff(search->best, error));
}

static void clear_step(void *item)
{
	struct step *step = item;

	g_free(step->subject);
	g_ptr_array_unref(step->titles);
	g_ptr_array_unref(step->words);
}

struct remedy *remedy_search(const struct bench_setup *setup, GError **error)
{
	AUTO(remedy_free) struct remedy *remedy = g_new0(struct remedy, 1);
	g_autoptr(GHashTable) ruled_out =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct copy *original = scratch_copy(setup->scratch, NULL, error);
	AUTO(bench_free) struct bench *bench = original ? bench_new(setup, original, error) : NULL;
	struct search search = { setup, bench, remedy, original, ruled_out, .said = said };
	bool done;

	remedy->steps = g_array_new(false, false, sizeof(struct step));
	g_array_set_clear_func(remedy->steps, clear_step);
	done = bench && run_rounds(&search, error);
	g_clear_error(&search.error);
	g_clear_pointer(&search.best, copy_free);
	return done ? g_steal_pointer(&remedy) : NULL;
}

double remedy_gain(const struct remedy *remedy)
{
	double gain = 1;

	for (guint i = 0; i < remedy->steps->len; i++) {
		const struct trial *trial = &g_array_index(remedy->steps, struct step, i).trial;

		gain *= trial->speedups[trial->decider].estimate;
	}
	return gain;
}

void remedy_free(struct remedy *remedy)
{
	g_array_unref(remedy->steps);
	g_free(remedy->diff);
	g_free(remedy);
}
