/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/documents.h"

#include "ui/export/json.h"

static json_t *series_to_json(const struct series *series)
{
	json_t *notes = json_array(), *names = json_array();

	for (size_t i = 0; i < series->nr_runs; i++) {
		json_array_append_new(names, json_text(series->runs[i]->recording));
		for (size_t j = 0; j < series->runs[i]->nr_notes; j++)
			json_array_append_new(notes, json_text(series->runs[i]->notes[j]));
	}
	return json_pack(
		"{so so sb so sf so so so}", "recording", json_text(series->runs[0]->recording),
		"recordings", names, "conclusive", series->conclusive, "notes", notes, "duration",
		series->duration, "samples", json_count(series->samples), "cpu_time",
		json_measure(series->cpu_time), "time_share", json_measure(series->time_share));
}

static json_t *rates_to_json(const struct rate_change *rates)
{
	json_t *object =
		json_pack("{ss s{so so}}", "change", change_words[rates->change], "ratio", "low",
			  json_measure(rates->low), "high", json_measure(rates->high));

	for (enum side side = 0; side < NR_SIDES; side++)
		json_object_set_new(object, side_words[side],
				    json_pack("{so so}", "contended",
					      json_count(rates->count[side]), "rate",
					      json_measure(rates->rate[side])));
	return object;
}

static json_t *side_findings_to_json(const GPtrArray *findings)
{
	json_t *list = json_array();

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		json_t *fields = json_array();

		for (size_t j = 0; j < finding->nr_fields; j++)
			json_array_append_new(fields, json_text(finding->fields[j].name));
		json_array_append_new(list, json_pack("{ss so so}", "verdict",
						      verdict_words[finding->verdict], "title",
						      json_text(finding->title), "fields", fields));
	}
	return list;
}

static json_t *findings_to_json(const GArray *rows)
{
	json_t *list = json_array();

	for (guint i = 0; i < rows->len; i++) {
		const struct finding_change *row = &g_array_index(rows, struct finding_change, i);
		json_t *object = rates_to_json(&row->rates);

		for (enum side side = 0; side < NR_SIDES; side++)
			json_object_set_new(json_object_get(object, side_words[side]), "findings",
					    side_findings_to_json(row->match->findings[side]));
		json_object_set_new(object, "uncovered", json_boolean(row->uncovered));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *pairs_to_json(const GArray *rows)
{
	json_t *list = json_array();

	for (guint i = 0; i < rows->len; i++) {
		const struct pair_change *row = &g_array_index(rows, struct pair_change, i);
		json_t *object = json_pack("{so so}", "reader", json_text(row->reader), "writer",
					   json_text(row->writer));

		json_object_update_new(object, rates_to_json(&row->rates));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *wait_change_to_json(const struct wait_change *row)
{
	json_t *object = json_pack("{ss}", "change", change_words[row->change]);

	for (enum side side = 0; side < NR_SIDES; side++) {
		json_t *sleep = json_pack("{so so}", "seconds", json_measure(row->seconds[side]),
					  "share", json_measure(row->share[side]));

		if (row->match)
			json_object_set_new(sleep, "findings",
					    side_findings_to_json(row->match->findings[side]));
		json_object_set_new(object, side_words[side], sleep);
	}
	return object;
}

static json_t *waits_to_json(const struct wait_changes *waits)
{
	json_t *locks = json_array();

	for (guint i = 0; i < waits->locks->len; i++)
		json_array_append_new(locks, wait_change_to_json(&g_array_index(
						     waits->locks, struct wait_change, i)));
	return json_pack("{so so}", "total", wait_change_to_json(&waits->total), "locks", locks);
}

static json_t *diff_to_json(const struct diff *diff)
{
	json_t *object = json_pack("{si ss ss ss sf sf}", "format", JSON_FORMAT, "outcome",
				   outcome_words[diff->outcome], "evidence",
				   evidence_words[diff->sides[BEFORE].runs[0]->evidence], "unit",
				   rate_unit_words[diff->basis.unit], "threshold",
				   diff->basis.options.threshold, "min_share",
				   diff->basis.options.min_share);

	for (enum side side = 0; side < NR_SIDES; side++)
		json_object_set_new(object, side_words[side], series_to_json(&diff->sides[side]));
	json_object_set_new(object, "total", rates_to_json(&diff->total));
	json_object_set_new(object, "findings", findings_to_json(diff->findings));
	json_object_set_new(object, "pairs", pairs_to_json(diff->pairs));
	json_object_set_new(object, "waits",
			    diff->waits ? waits_to_json(diff->waits) : json_null());
	return object;
}

void json_write_diff(FILE *out, const struct diff *diff)
{
	json_print(out, diff_to_json(diff));
}

static json_t *trial_to_json(const struct trial *trial)
{
	json_t *object =
		json_pack("{ss so sf sf sf sf}", "change", speed_words[trial->change], "pairs",
			  json_count(trial->nr_pairs), "seconds", trial->seconds, "budget",
			  trial->options.budget, "tolerance", trial->options.tolerance,
			  "confidence", SPEEDUP_CONFIDENCE / 100.0);

	for (enum side side = 0; side < NR_SIDES; side++) {
		json_t *medians = json_object();

		for (enum measure measure = 0; measure < NR_MEASURES; measure++)
			json_object_set_new(medians, measure_words[measure],
					    json_measure(trial->medians[side][measure]));
		json_object_set_new(object, side_words[side], medians);
	}
	return object;
}

void json_write_trial(FILE *out, const struct trial *trial, const struct diff *diff)
{
	json_t *object = diff ? diff_to_json(diff) : json_pack("{si}", "format", JSON_FORMAT);
	json_t *speedups = json_object();

	for (enum measure measure = 0; measure < NR_MEASURES; measure++) {
		const struct speedup *speedup = &trial->speedups[measure];

		if (!isnan(speedup->estimate))
			json_object_set_new(speedups, measure_words[measure],
					    json_pack("{so so so}", "estimate",
						      json_measure(speedup->estimate), "low",
						      json_measure(speedup->low), "high",
						      json_measure(speedup->high)));
	}
	json_object_set_new(object, "outcome", json_string(outcome_words[trial_outcome(trial)]));
	json_object_set_new(object, "speedup", speedups);
	json_object_set_new(object, "trial", trial_to_json(trial));
	json_print(out, object);
}
