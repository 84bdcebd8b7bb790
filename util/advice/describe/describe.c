/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/describe.h"

#include "util/advice/describe/parts.h"
#include "util/base/numbering.h"
#include "util/verdict/gain.h"

/* Contended samples, and sampled writes, that make evidence fair or strong. */
#define FAIR_SAMPLES 10
#define STRONG_SAMPLES 100
#define STRONG_WRITES 10
/* What watchpoints see in two or three bursts on a contended line. */
#define FAIR_TRANSFERS 24
/* Below this share of conflicts, the samples are its owner's own work, and the visitor is rare. */
#define CONFIRMED_SHARE 0.1

/*
 * Inferred conflicts come in pairs, and in a long run a rare visitor causes a few by itself. So
 * they must be twice as many, and this share of the samples that could be one.
 */
#define FAIR_CONFLICT_SHARE 0.002

/*
 * Without a measured gain, a trifle has less than this share of the CPU time. A plain store's miss
 * is paid by later instructions, so there the share is taken several times.
 */
#define TRIFLING_TIME 0.01
#define STORES_HIDE 4

/* Runs of one program differ by about as much as the first. */
#define TRIFLING_GAIN 1.1
#define WORTHWHILE_GAIN 1.25
#define LARGEST_OVERLOOKED_GAIN 1.4

static u64 least_fair(const struct contention *contention)
{
	u64 share = (u64)(FAIR_CONFLICT_SHARE * (double)contention->coverage.nr_parallel);

	if (!evidence_kind(contention->evidence)->inferred)
		return FAIR_SAMPLES;
	return CLAMP(share, 2 * (u64)FAIR_SAMPLES, STRONG_SAMPLES);
}

/* Watchpoints saw the line pass between CPUs, often enough to explain the samples on it. */
static bool is_confirmed(const struct cost *cost)
{
	return cost->transfers >= FAIR_TRANSFERS &&
	       (double)cost->contended >= CONFIRMED_SHARE * (double)cost->samples;
}

static enum strength find_strength(const struct contention *contention, const struct line_set *set,
				   enum verdict verdict)
{
	u64 nr_writes = 0;

	if (set->cost.contended < least_fair(contention) && !is_confirmed(&set->cost))
		return STRENGTH_HINT;
	for (guint i = 0; i < set->studies->len; i++) {
		for (u32 j = 0; j < line_set_study(set, i)->nr_spans; j++)
			nr_writes += line_set_study(set, i)->spans[j].nr_writes;
	}
	if (set->cost.contended < STRONG_SAMPLES ||
	    (verdict != VERDICT_UNKNOWN && nr_writes < STRONG_WRITES))
		return STRENGTH_FAIR;
	/* One task on two threads, one after the other, would look the same. */
	if (verdict != VERDICT_FALSE_SHARING && 2 * set->causes.distant > set->causes.same_data)
		return STRENGTH_FAIR;
	return STRENGTH_STRONG;
}

static enum worth find_worth(const struct finding *finding, const struct cost *cost)
{
	const struct gain *gain = finding->gain;

	if (!gain)
		return finding->time_share * (2 * cost->timed_plain > cost->timed ? STORES_HIDE
										  : 1) <
				       TRIFLING_TIME
			       ? WORTH_TRIFLE
			       : WORTH_UNCLEAR;
	if (gain->estimate >= WORTHWHILE_GAIN && gain->low >= TRIFLING_GAIN)
		return WORTH_FIXING;
	return gain->estimate < TRIFLING_GAIN && gain->high < LARGEST_OVERLOOKED_GAIN
		       ? WORTH_TRIFLE
		       : WORTH_UNCLEAR;
}

const char *describe_gain(const struct describer *describer, const struct cost *cost,
			  const struct gain **kept)
{
	struct gain gain;
	const char *failure =
		gain_estimate(cost, &describer->total, &describer->contention->coverage, &gain);

	*kept = isnan(gain.estimate) || !describer->total.timed
			? NULL
			: memcpy(findings_alloc(describer->owner, 1, sizeof(gain)), &gain,
				 sizeof(gain));
	return failure;
}

static void describe_worth(const struct describer *describer, const struct line_set *set,
			   struct finding *finding)
{
	describe_gain(describer, &set->cost, &finding->gain);
	finding->padding_gain =
		finding->gain && finding->verdict != VERDICT_UNKNOWN
			? gain_of_part(finding->gain->estimate, 1 - finding->true_share)
			: NAN;
	finding->worth = find_worth(finding, &set->cost);
}

static void count_tasks(const struct line_set *set, struct finding *finding)
{
	SCOPED_TABLE(threads);
	SCOPED_TABLE(processes);

	for (guint i = 0, next = 0; i < set->lines->len; i++) {
		const struct contended_line *line = set->lines->pdata[i];
		const struct study *study =
			next < set->studies->len ? line_set_study(set, next) : NULL;

		line_set_prefetch(set, i);
		study = study && study->line == line ? study : NULL;
		next += !!study;
		for (u32 at = 0, nr_threads = 0, nr_spots = 0; at < line->nr_accesses; at++) {
			/*
			 * A study numbers its threads and spots as they come, and a spot has one
			 * process.
			 */
			if (!study || study->visits[at].thread == nr_threads) {
				number_of(threads, 0, thread_key(&line->accesses[at]));
				nr_threads++;
			}
			if (!study || study->visits[at].spot == nr_spots) {
				number_of(processes, 0, (u32)line->accesses[at].pid);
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
	enum verdict verdict = causes_verdict(&set->causes);

	*finding = (struct finding){
		.verdict = verdict,
		.strength = find_strength(describer->contention, set, verdict),
		.share = cost_share(&set->cost, &describer->total),
		.time_share = cost_time_share(&set->cost, describer->contention),
		.true_share = causes_true_share(&set->causes),
		.samples = set->cost.samples,
		.contended = set->cost.contended,
		.remote = set->cost.remote,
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

	describe_worth(describer, set, finding);
	describe_fields(describer, set, finding);
	count_tasks(set, finding);
	if (describer->counts_waits)
		describe_pairs(describer, set, finding);
	describe_callers(describer, set, finding);
	describe_in_words(describer, set, finding);
}
