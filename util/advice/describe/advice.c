/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to change. */
#include "util/advice/describe/parts.h"

#include "util/advice/describe/true-sharing.h"
#include "util/advice/edit/editor.h"
#include "util/advice/plan/plan.h"
#include "util/base/numbering.h"
#include "util/naming/flow/origin.h"
#include "util/program/types/catalog.h"

/* How many of a finding's lines the new layout is made for. */
#define LAYOUT_LINES 16
/* Bytes with less than this share of the samples of the busiest line have only stray ones. */
#define BUSY_SHARE 0.01

static void add_layout_uses(GArray *uses, const struct study *study, const struct study *busiest)
{
	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct spot *spot = &study->spots[i];
		const struct span *span = study_span(study, spot);
		struct layout_use use = {
			.field = spot->field,
			.group = span->group,
			.tid = spot->first->tid,
			.is_one_threads = !spot->changes_threads,
			.is_private = !spot->changes_threads && !span->shared,
			.writes = spot->writes,
			.nr_writes = span->nr_writes,
			.is_busy = (double)span->nr_samples >=
				   BUSY_SHARE * (double)busiest->line.nr_accesses,
		};

		if (span->carries)
			g_array_append_val(uses, use);
	}
}

/* The types of a lock's code or of the C library would not name the data of their caller. */
static void advise_debug_information(GString *advice, const struct describer *describer,
				     const struct finding_field *field)
{
	const struct spot *spot = field->top_spot;
	struct dso *dso = spot->code->dso;
	g_autofree char *remedy = NULL;

	if (field->type || spot->field->object->layout ||
	    (dso && dso != spot->field->object->dso &&
	     (spot->function->locks || is_runtime_library(dso->name))))
		return;
	remedy = types_remedy(dso, spot->code->offset);
	if (remedy &&
	    (!describer->said || g_hash_table_add(describer->said, (void *)intern_string(remedy))))
		say(advice, "%s", remedy);
}

static struct runtime_party party_of(const struct finding_field *field)
{
	const struct data_field *data = field->top_spot->field;

	return (struct runtime_party){ data->name, data->object->name, data->member,
				       data->object->address };
}

static bool advise_as_runtime(GString *advice, const struct describer *describer,
			      const struct subject *subject)
{
	const struct language *language = language_of_field(describer, subject->culprit);
	g_autofree char *text = NULL;

	if (advice_for(language)->advise_parting)
		text = advice_for(language)->advise_parting(
			party_of(subject->culprit),
			party_of(subject->neighbour ?: subject->culprit),
			describer->contention->line_size);
	if (text)
		say(advice, "%s", text);
	return text;
}

/* No layout of the program's changes what a runtime does with its own data. */
static const char *own_data_advice(const struct describer *describer,
				   const struct finding_field *field)
{
	const struct data_field *data = field ? field->top_spot->field : NULL;

	if (!data || !data->object->layout)
		return NULL;
	return advice_for(language_of_field(describer, field))
		->own_data_advice[data->member ? data->member->role : data->object->layout->role];
}

/* Where nothing is known of the data's declaration, or it is not the user's. */
static void advise_in_general(GString *advice, const struct describer *describer,
			      const struct subject *subject)
{
	const struct data_field *data = subject->culprit->top_spot->field;
	const struct data_object *object = data->object;
	const char *culprit = subject_name(subject, subject->culprit);
	const char *neighbour =
		subject->neighbour ? subject_name(subject, subject->neighbour) : NULL;
	u32 line_size = describer->contention->line_size;

	if (data->purpose == PURPOSE_ALLOCATOR)
		say(advice,
		    "This is the allocator's own data, beside blocks of other threads. Let each thread allocate and free its own blocks, or align them to %u bytes.",
		    line_size);
	else if (object->kind <= DATA_SYMBOL && object->dso &&
		 !declaration_is_editable(object->dso,
					  object->origin ? &object->origin->die : NULL))
		say(advice,
		    "%s is a library's own, so its place is not yours to change: call on it less often.",
		    culprit);
	else if (!neighbour || !strcmp(culprit, neighbour))
		say(advice, "Give each %s cache lines of its own, of %u bytes: %s.", culprit,
		    line_size,
		    advice_for(language_of_field(describer, subject->culprit))->remedies.pad_value);
	else
		say(advice,
		    "Move %s to a cache line of its own, away from %s: align and pad it to %u bytes.",
		    culprit, neighbour, line_size);
}

static void keep_patch(struct findings *owner, struct patch *patch, struct finding *finding)
{
	g_autofree char *text = patch_diff(patch);
	g_autoptr(GString) diff = g_string_new(text);

	g_string_replace(diff, "\r\n", "\n", 0);
	finding->patch = findings_escape_code(owner, diff->str);
	finding->edits = findings_keep_patch(owner, patch);
}

static void add_plan(struct findings *owner, const GPtrArray *plan, const struct patch *edits,
		     struct finding *finding)
{
	g_autoptr(GString) words = g_string_new(NULL);

	if (!edits || patch_is_empty(edits))
		return;
	plan_say(words, plan, false);
	finding->plans[finding->nr_plans++] = (struct finding_plan){
		findings_escape(owner, ((const struct plan_change *)plan->pdata[0])->subject),
		findings_escape(owner, words->str), edits
	};
}

/* A part of a plan may be worse than none, so it is only for those who time it. */
static void keep_plans(struct findings *owner, const GPtrArray *plan, struct finding *finding)
{
	finding->plans = findings_alloc(owner, 1 + plan->len, sizeof(*finding->plans));
	add_plan(owner, plan, finding->edits, finding);
	for (guint i = 0; plan->len > 1 && i < plan->len; i++) {
		g_autoptr(GPtrArray) part = g_ptr_array_new();
		g_autoptr(GError) refusal = NULL;
		struct patch *patch;

		g_ptr_array_add(part, plan->pdata[i]);
		patch = plan_edit(part, findings_sources(owner), &refusal);
		add_plan(owner, part, patch ? findings_keep_patch(owner, patch) : NULL, finding);
	}
}

static GPtrArray *choose_plan(const struct describer *describer, const struct line_set *set)
{
	g_autoptr(GArray) uses = cleared_array_new(struct layout_use);

	for (guint i = 0; i < MIN(set->studies->len, LAYOUT_LINES); i++)
		add_layout_uses(uses, line_set_study(set, i), line_set_study(set, 0));
	return plan_choose((struct layout_use *)uses->data, uses->len,
			   describer->contention->line_size, describer->naming);
}

/* A line in the browser gets the plan of the whole finding that it belongs to. */
static GPtrArray *find_plan(const struct describer *describer, const struct line_set *set)
{
	if (!set->whole)
		return choose_plan(describer, set);
	if (!g_hash_table_contains(describer->plans, set->whole))
		g_hash_table_insert(describer->plans, (void *)set->whole,
				    choose_plan(describer, set->whole));
	return g_ptr_array_ref(g_hash_table_lookup(describer->plans, set->whole));
}

static void advise_parting(GString *advice, const struct describer *describer,
			   const struct line_set *set, const struct subject *subject,
			   struct finding *finding)
{
	g_autoptr(GPtrArray) plan = find_plan(describer, set);
	AUTO(patch_free) struct patch *patch = NULL;
	g_autoptr(GError) refusal = NULL;

	if (!plan->len) {
		if (!advise_as_runtime(advice, describer, subject))
			advise_in_general(advice, describer, subject);
		if (finding_is_in_kernel(finding) &&
		    !strstr(advice->str, kernel_advice.remedies.pad_value))
			say(advice, "In the kernel, %s.", kernel_advice.remedies.pad_value);
		return;
	}
	for (guint i = 0; finding_is_in_kernel(finding) && i < plan->len; i++)
		((struct plan_change *)plan->pdata[i])->language = &language_kernel;
	/* BTF does not say where anything is declared. */
	if (describer->makes_patches &&
	    (!finding_is_in_kernel(finding) || subject->culprit->declared))
		patch = plan_edit(plan, findings_sources(describer->owner), &refusal);
	plan_say(advice, plan, !patch);
	if (refusal)
		say(advice, "There is no patch: %s.", refusal->message);
	else if (patch && !patch_is_empty(patch))
		keep_patch(describer->owner, g_steal_pointer(&patch), finding);
	if (describer->keeps_plans)
		keep_plans(describer->owner, plan, finding);
}

static bool lacks_takers(const struct study *study, const struct finding_field *shared)
{
	for (size_t i = 0; i < shared->nr_sites; i++) {
		if (shared->sites[i].caller)
			return false;
	}
	return shared->lock && study_top_spot(study)->function->locks;
}

static void word_advice(GString *advice, const struct describer *describer,
			const struct line_set *set, const struct subject *subject,
			struct finding *finding)
{
	const char *own = own_data_advice(describer, finding->verdict == VERDICT_TRUE_SHARING
							     ? subject->shared
							     : subject->culprit);

	if (own) {
		say(advice, "%s", own);
		return;
	}
	if (finding->verdict == VERDICT_UNKNOWN) {
		say(advice,
		    "Find the code that writes this line: if it writes other bytes than those shown, "
		    "padding helps. A longer recording of all threads, stores included, may show it.");
		if (finding->nr_threads == 1)
			say(advice,
			    "If this thread is alone on it, it moves between CPUs: pin it.");
		return;
	}
	if (finding->verdict == VERDICT_TRUE_SHARING)
		say(advice, "Padding will not help.");
	else if (finding->verdict == VERDICT_FALSE_SHARING || !is_shared_in_library(subject))
		advise_parting(advice, describer, set, subject, finding);
	if (finding->verdict == VERDICT_MIXED)
		say(advice, "Padding will not help with the %.0f%% that is true sharing of %s.",
		    100 * finding->true_share, subject_name(subject, subject->shared));
	if (finding->verdict != VERDICT_FALSE_SHARING)
		advise_sharing_less(advice, describer, line_set_study(set, 0), subject);
	advise_debug_information(advice, describer,
				 finding->verdict == VERDICT_TRUE_SHARING ? subject->shared
									  : subject->culprit);
	if (lacks_takers(line_set_study(set, 0), subject->shared))
		say(advice, finding_is_in_kernel(finding) ? SEE_TAKERS("-g")
							  : SEE_TAKERS("--call-graph dwarf"));
}

void advise(const struct describer *describer, const struct line_set *set,
	    const struct subject *subject, struct finding *finding)
{
	g_autoptr(GString) advice = g_string_new(NULL);

	if (finding_is_in_kernel(finding) &&
	    advise_from_outside(advice, subject, line_set_study(set, 0), describer->kernel_entries))
		say(advice, "For kernel developers:");
	word_advice(advice, describer, set, subject, finding);
	finding->advice = findings_escape(describer->owner, advice->str);
}
