/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/analysis.h"

#include "util/advice/describe/describe.h"
#include "util/program/callchain/stacks.h"

struct analysis {
	struct access_source *source;
	bool double_lines;
	struct naming *naming;
	struct locator *locator;
	bool owns_source;

	/* Set by analysis_load(). */
	struct contention *contention;
	struct line_sets *sets;

	/* For analysis_line(). */
	bool is_indexed;
	struct table ids; /* a line's key -> its id */
	struct findings *owner;
	GHashTable *known; /* struct contended_line * of a view -> struct finding * */
};

struct analysis *analysis_new(struct access_source *source, bool double_lines)
{
	struct analysis *analysis = g_new(struct analysis, 1);

	*analysis =
		(struct analysis){ source, double_lines, .locator = locator_new(),
				   .owner = findings_new(), .known = g_hash_table_new(NULL, NULL) };
	return analysis;
}

struct analysis *analysis_of_session(struct session *session, bool double_lines, GError **error)
{
	struct stacks *stacks = stacks_new(session, &(struct callchain_options){ 0 });
	struct access_source *source = access_source_new(session, stacks, error);
	struct analysis *analysis;

	if (!source) {
		g_clear_pointer(&stacks, stacks_free);
		return NULL;
	}
	source->is_used_once = true;
	analysis = analysis_new(source, double_lines);
	analysis->owns_source = true;
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	g_hash_table_unref(analysis->known);
	findings_free(analysis->owner);
	table_clear(&analysis->ids);
	g_clear_pointer(&analysis->sets, line_sets_free);
	g_clear_pointer(&analysis->naming, naming_free);
	locator_free(analysis->locator);
	g_clear_pointer(&analysis->contention, contention_free);
	if (analysis->owns_source) {
		g_clear_pointer(&analysis->source->stacks, stacks_free);
		access_source_free(analysis->source);
	}
	g_free(analysis);
}

/* Not before a scan has built the session's machine. */
static struct naming *naming_of(struct analysis *analysis)
{
	if (!analysis->naming)
		analysis->naming = naming_new(analysis->source->session, analysis->source->stacks);
	return analysis->naming;
}

const struct contention *analysis_load(struct analysis *analysis, GError **error)
{
	if (!analysis->contention)
		analysis->contention =
			contention_new(analysis->source, analysis->double_lines, error);
	if (analysis->contention && !analysis->sets)
		analysis->sets = line_sets_new(analysis->contention, naming_of(analysis));
	return analysis->contention;
}

static struct describer describer_of(struct analysis *analysis, const struct contention *contention,
				     struct findings *owner)
{
	return (struct describer){
		.owner = owner,
		.contention = contention,
		.naming = naming_of(analysis),
		.locator = analysis->locator,
		.counts_waits = true,
	};
}

struct findings *analysis_findings(struct analysis *analysis, size_t limit, unsigned int extras,
				   GError **error)
{
	AUTO(sources_free) struct sources *sources = sources_new();
	AUTO(patch_free) struct patch *patch = patch_new(sources);
	g_autofree char *diff = NULL;
	g_autoptr(GPtrArray) top = NULL;
	struct describer describer;
	struct findings *findings;

	if (!analysis_load(analysis, error))
		return NULL;
	if (extras & WITH_CHAINS || analysis->source->stacks)
		line_sets_study_all(analysis->sets);
	findings = findings_new();
	describer = describer_of(analysis, analysis->contention, findings);
	describer.patch = extras & WITH_PATCHES ? patch : NULL;
	describer.keeps_chains = extras & WITH_CHAINS;
	describer.counts_waits = extras & WITH_WAITS;
	top = line_sets_top(analysis->sets, limit, &findings->nr_findings_left_out);
	findings->nr_findings = top->len;
	findings->findings = findings_alloc(findings, top->len, sizeof(*findings->findings));
	for (guint i = 0; i < top->len; i++)
		describe_finding(&describer, top->pdata[i], &findings->findings[i]);
	diff = patch_diff(patch);
	findings->raw_patch = findings_text(findings, diff);
	findings->patch_is_local = patch_is_local(patch);
	summarize(&describer, line_sets_overall(analysis->sets));
	return findings;
}

static void index_lines(struct analysis *analysis)
{
	g_autoptr(GError) error = NULL;
	const struct contention *contention = analysis_load(analysis, &error);

	analysis->is_indexed = true;
	if (!contention)
		notes_add(analysis->source->session->notes, "each line is judged alone: %s",
			  error->message);
	for (size_t id = 0; contention && id < contention->nr_lines; id++)
		table_add(&analysis->ids, contention->lines[id].key);
}

/* The id of the memory on which @line was first contended; TABLE_NONE if it never was. */
static u32 find_own_line(struct analysis *analysis, const struct contended_line *line)
{
	if (!analysis->is_indexed)
		index_lines(analysis);
	for (size_t i = 0; analysis->contention && i < line->nr_accesses; i++) {
		if (is_contended(&line->accesses[i]))
			return table_find(&analysis->ids,
					  contention_key(analysis->contention, &line->accesses[i]));
	}
	return TABLE_NONE;
}

const struct finding *analysis_line(struct analysis *analysis, const struct contention *view,
				    size_t id)
{
	const struct contended_line *line = &view->lines[id];
	struct finding *finding = g_hash_table_lookup(analysis->known, line);
	struct describer describer;
	struct line_set *set;
	u32 own;

	if (finding)
		return finding;
	own = find_own_line(analysis, line);
	describer = describer_of(analysis, own == TABLE_NONE ? view : analysis->contention,
				 analysis->owner);
	set = own == TABLE_NONE ? line_set_alone(analysis->sets, view, line, describer.naming)
				: line_sets_excerpt(analysis->sets, own);
	finding = findings_alloc(analysis->owner, 1, sizeof(*finding));
	describe_finding(&describer, set, finding);
	line_set_free(set);
	g_hash_table_insert(analysis->known, (void *)line, finding);
	return finding;
}

struct source_line analysis_user_line(struct analysis *analysis, const struct code *code)
{
	return locator_find_line(analysis->locator, code);
}

const struct code *analysis_lock_taker(struct analysis *analysis, const struct access *access)
{
	const struct access_source *source = analysis->source;

	return access->stack && code_function(access_code(source->session, access))->locks
		       ? locator_find_taker(analysis->locator, source->stacks, access->stack)
		       : NULL;
}
