/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/analysis.h"

#include "util/advice/describe/describe.h"
#include "util/advice/describe/kernel-time.h"
#include "util/evidence/kernel/entries.h"
#include "util/program/callchain/stacks.h"
#include "util/verdict/locks.h"

struct analysis {
	struct contention *contention;
	struct stacks *own_stacks; /* or NULL */
	struct naming *naming;
	struct locator *locator;
	GArray *kernel_entries;
	struct line_sets *sets;	  /* NULL until sets_of() */
	struct lock_study *locks; /* NULL until add_locks(), and without waits */

	/* For analysis_line(). */
	struct findings *owner;
	GHashTable *plans; /* see struct describer */
	GHashTable *known; /* struct contended_line * of a view -> struct finding * */
};

struct analysis *analysis_new(struct contention *contention)
{
	struct analysis *analysis = g_new(struct analysis, 1);

	*analysis = (struct analysis){
		.contention = contention,
		.naming = naming_new(contention->session, contention->stacks),
		.locator = locator_new(),
		.kernel_entries = kernel_entries_read(contention->session),
		.owner = findings_new(),
		.plans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.known = g_hash_table_new(NULL, NULL),
	};
	analysis->owner->evidence = contention->evidence;
	analysis->owner->line_size = contention->line_size;
	return analysis;
}

struct analysis *analysis_of_session(struct session *session, bool double_lines, GError **error)
{
	AUTO(stacks_free)
	struct stacks *stacks = stacks_new(session, &(struct callchain_options){ 0 });
	struct contention *contention = contention_new(session, stacks, double_lines, error);
	struct analysis *analysis = contention ? analysis_new(contention) : NULL;

	if (analysis)
		analysis->own_stacks = g_steal_pointer(&stacks);
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	g_hash_table_unref(analysis->known);
	g_hash_table_unref(analysis->plans);
	findings_free(analysis->owner);
	g_clear_pointer(&analysis->sets, line_sets_free);
	g_clear_pointer(&analysis->locks, lock_study_free);
	naming_free(analysis->naming);
	locator_free(analysis->locator);
	g_array_unref(analysis->kernel_entries);
	contention_free(analysis->contention);
	g_clear_pointer(&analysis->own_stacks, stacks_free);
	g_free(analysis);
}

const struct contention *analysis_contention(const struct analysis *analysis)
{
	return analysis->contention;
}

static struct line_sets *sets_of(struct analysis *analysis)
{
	if (!analysis->sets)
		analysis->sets = line_sets_new(analysis->contention, analysis->naming);
	return analysis->sets;
}

static struct describer describer_of(struct analysis *analysis, const struct contention *contention,
				     struct findings *owner)
{
	return (struct describer){
		.owner = owner,
		.contention = contention,
		.naming = analysis->naming,
		.locator = analysis->locator,
		.plans = analysis->plans,
		.kernel_entries = analysis->kernel_entries,
		.counts_waits = true,
	};
}

static void add_locks(struct analysis *analysis, const struct describer *describer)
{
	analysis->locks =
		analysis->locks ?: lock_study_new(analysis->contention->session, analysis->naming);
	if (analysis->locks)
		describe_locks(describer, analysis->locks);
}

struct findings *analysis_findings(struct analysis *analysis, size_t limit, unsigned int extras)
{
	g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) top = NULL;
	struct describer describer;
	struct findings *findings;

	if (extras & WITH_CHAINS || analysis->contention->stacks)
		line_sets_study_all(sets_of(analysis));
	findings = findings_new();
	describer = describer_of(analysis, analysis->contention, findings);
	describer.said = said;
	describer.makes_patches = extras & WITH_PATCHES;
	describer.keeps_plans = extras & WITH_PLANS;
	describer.keeps_chains = extras & WITH_CHAINS;
	describer.counts_waits = extras & WITH_WAITS;
	top = line_sets_top(sets_of(analysis), limit, &findings->nr_findings_left_out);
	findings->nr_findings = top->len;
	findings->findings = findings_alloc(findings, top->len, sizeof(*findings->findings));
	for (guint i = 0; i < top->len; i++)
		describe_finding(&describer, top->pdata[i], &findings->findings[i]);
	findings->kernel = describe_kernel_time(findings, analysis->kernel_entries,
						&analysis->contention->coverage);
	add_locks(analysis, &describer);
	summarize(&describer, *line_sets_overall(analysis->sets), limit);
	return findings;
}

const struct finding *analysis_line(struct analysis *analysis, const struct contention *view,
				    size_t id)
{
	const struct contended_line *line = &view->lines[id];
	struct finding *finding = g_hash_table_lookup(analysis->known, line);
	struct describer describer;
	struct line_set *set;

	if (finding)
		return finding;
	/* Only --show-all lists a line that was never contended. */
	set = line->memory_id == TABLE_NONE ? line_set_alone(sets_of(analysis), view, line)
					    : line_sets_excerpt(sets_of(analysis), line->memory_id);
	describer = describer_of(analysis, line_set_study(set, 0)->contention, analysis->owner);
	finding = findings_alloc(analysis->owner, 1, sizeof(*finding));
	describe_finding(&describer, set, finding);
	line_set_free(set);
	g_hash_table_insert(analysis->known, (void *)line, finding);
	return finding;
}

const struct findings *analysis_terms(const struct analysis *analysis)
{
	return analysis->owner;
}

struct findings *analysis_of_file(const struct session_options *options, bool double_lines,
				  unsigned int extras, struct notes *notes, GError **error)
{
	AUTO(session_close) struct session *session = session_open(options, notes, error);
	AUTO(analysis_free)
	struct analysis *analysis =
		session ? analysis_of_session(session, double_lines, error) : NULL;

	return analysis ? analysis_findings(analysis, MAX_FINDINGS, extras) : NULL;
}

struct source_line analysis_user_line(struct analysis *analysis, const struct code *code)
{
	return locator_find_line(analysis->locator, code);
}

const struct code *analysis_lock_taker(struct analysis *analysis, const struct access *access)
{
	const struct contention *contention = analysis->contention;

	return access->stack && code_function(access_code(contention->session, access))->locks
		       ? locator_find_taker(analysis->locator, contention->stacks, access->stack)
		       : NULL;
}
