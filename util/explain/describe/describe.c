/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/describe/describe.h"

#include "util/explain/describe/fields.h"
#include "util/explain/describe/meetings.h"
#include "util/explain/describe/words.h"

/* Contended samples, and sampled writes, that make evidence fair or strong. */
#define FAIR_SAMPLES 10
#define STRONG_SAMPLES 100
#define STRONG_WRITES 10

void describer_init(struct describer *describer, const struct c2c_lines *lines)
{
	*describer =
		(struct describer){ .owner = findings_new(),
				    .lines = lines,
				    .naming = naming_new(lines->session, lines->options.stacks),
				    .functions = functions_new() };
}

void describer_clear(struct describer *describer)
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

void describe_finding(const struct describer *describer, const struct line_set *set,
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
