/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/explain.h"

#include "util/callchain/stacks.h"
#include "util/explain/describe/describe.h"
#include "util/samples/timer.h"
#include "util/symbols/problems.h"

static void add_top_findings(struct describer *describer, size_t limit)
{
	struct ranked_sets ranked =
		line_sets_rank(describer->lines, describer->naming, describer->functions, limit);
	g_autoptr(GArray) sets = ranked.sets;
	struct findings *findings = describer->owner;

	describer->total = ranked.total;
	findings->nr_findings = MIN(limit, sets->len);
	findings->nr_findings_left_out = sets->len - findings->nr_findings + ranked.nr_unjudged;
	findings->findings =
		findings_alloc(findings, findings->nr_findings, sizeof(*findings->findings));
	for (size_t i = 0; i < findings->nr_findings; i++)
		describe_finding(describer, &g_array_index(sets, struct line_set, i),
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
