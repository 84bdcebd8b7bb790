/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/describe.h"

#include "util/advice/describe/parts.h"

#define RECENT_THREADS 1024
#include "util/base/numbering.h"

const struct gain *describe_gain(struct findings *owner, const struct gain *gain)
{
	if (isnan(gain->estimate))
		return NULL;
	return memcpy(findings_alloc(owner, 1, sizeof(*gain)), gain, sizeof(*gain));
}

static void count_tasks(const struct line_set *set, struct finding *finding)
{
	SCOPED_TABLE(threads);
	SCOPED_TABLE(processes);
	u64 recent[RECENT_THREADS] = { 0 }; /* a search in the table would be mispredicted */
	s32 last_pid = 0;

	for (guint i = 0, next = 0; i < set->lines->len; i++) {
		const struct contended_line *line = set->lines->pdata[i];
		const struct study *study = line_set_next_study(set, line, &next);

		line_set_prefetch(set, i);
		line = study ? &study->line : line;
		for (u32 at = 0, nr_threads = 0, nr_spots = 0; at < line->nr_accesses; at++) {
			/*
			 * A study numbers its threads and spots as they come, and a spot has one
			 * process.
			 */
			if (!study || study->visits[at].thread == nr_threads) {
				u64 key = thread_key(line_access_untimed(line, at));

				if (recent[key % RECENT_THREADS] != key)
					number_of(threads, 0, key);
				recent[key % RECENT_THREADS] = key;
				nr_threads++;
			}
			if (!study || study->visits[at].spot == nr_spots) {
				s32 pid = line_access_untimed(line, at)->pid;

				if (!processes->count || pid != last_pid)
					number_of(processes, 0, (u32)pid);
				last_pid = pid;
				nr_spots++;
			}
		}
	}
	finding->nr_threads = threads->count;
	finding->nr_processes = processes->count;
}

void describe_finding(const struct describer *describer, const struct line_set *set,
		      struct finding *finding)
{
	const struct judgement *judgement = &set->judgement;

	*finding = (struct finding){
		.verdict = judgement->verdict,
		.strength = judgement->strength,
		.worth = judgement->worth,
		.share = judgement->share,
		.time_share = judgement->time_share,
		.true_share = judgement->true_share,
		.gain = describe_gain(describer->owner, &judgement->gain),
		.padding_gain = judgement->padding_gain,
		.samples = set->cost.samples,
		.contended = set->cost.contended,
		.remote = set->cost.remote,
		.transfers = set->cost.transfers,
		.latency = set->cost.latency,
		.nr_lines = MIN(set->lines->len, MAX_FINDING_LINES),
	};
	finding->nr_lines_left_out = set->lines->len - finding->nr_lines;
	finding->lines = findings_alloc(describer->owner, finding->nr_lines, sizeof(u64));
	finding->line_ids = findings_alloc(describer->owner, finding->nr_lines, sizeof(size_t));
	for (size_t i = 0; i < finding->nr_lines; i++) {
		const struct contended_line *line = set->lines->pdata[i];

		finding->lines[i] = line->address;
		finding->line_ids[i] = contention_line_id(describer->contention, line);
	}

	describe_fields(describer, set, finding);
	count_tasks(set, finding);
	if (describer->counts_waits)
		describe_pairs(describer, set, finding);
	describe_callers(describer, set, finding);
	describe_in_words(describer, set, finding);
}
