/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/verdict/verdict.h"

#include "util/verdict/cost.h"

const char *const verdict_words[] = {
	[VERDICT_UNKNOWN] = "unknown",
	[VERDICT_FALSE_SHARING] = "false-sharing",
	[VERDICT_TRUE_SHARING] = "true-sharing",
	[VERDICT_MIXED] = "mixed",
	[NR_VERDICTS] = NULL,
};

const char *const strength_words[] = {
	[STRENGTH_HINT] = "hint",
	[STRENGTH_FAIR] = "fair",
	[STRENGTH_STRONG] = "strong",
	[NR_STRENGTHS] = NULL,
};

const char *const ranking_words[] = {
	[RANKED_BY_LATENCY] = "latency",
	[RANKED_BY_SAMPLES] = "samples",
	[NR_RANKINGS] = NULL,
};

const char *const worth_words[] = {
	[WORTH_UNCLEAR] = "unclear",
	[WORTH_FIXING] = "worth-fixing",
	[WORTH_TRIFLE] = "trifle",
	[NR_WORTHS] = NULL,
};

const char *verdict_title(enum verdict verdict)
{
	static const char *const titles[] = {
		[VERDICT_UNKNOWN] = "unknown sharing",
		[VERDICT_FALSE_SHARING] = "false sharing",
		[VERDICT_TRUE_SHARING] = "true sharing",
		[VERDICT_MIXED] = "mixed sharing",
	};

	return titles[verdict];
}

const char *strength_title(enum strength strength)
{
	static const char *const titles[] = {
		[STRENGTH_HINT] = "only a hint",
		[STRENGTH_FAIR] = "fair evidence",
		[STRENGTH_STRONG] = "strong evidence",
	};

	return titles[strength];
}

void causes_add(struct causes *sum, const struct causes *causes, double times)
{
	sum->same_data += times * causes->same_data;
	sum->other_data += times * causes->other_data;
	sum->unseen += times * causes->unseen;
	sum->distant += times * causes->distant;
}

double causes_true_share(const struct causes *causes)
{
	double explained = causes->same_data + causes->other_data;

	return explained > 0 ? causes->same_data / explained : 0;
}

enum verdict causes_verdict(const struct causes *causes)
{
	double explained = causes->same_data + causes->other_data;
	double true_share = causes_true_share(causes);

	if (explained <= EXPLAINED_SHARE * (explained + causes->unseen))
		return VERDICT_UNKNOWN;
	if (true_share <= MINOR_SHARE)
		return VERDICT_FALSE_SHARING;
	return true_share >= 1 - MINOR_SHARE ? VERDICT_TRUE_SHARING : VERDICT_MIXED;
}

static u64 least_fair(const struct contention *contention)
{
	u64 share = (u64)(FAIR_CONFLICT_SHARE * (double)contention->coverage.nr_parallel);

	return CLAMP(share,
		     (u64)FAIR_MEETINGS * evidence_kind(contention->evidence)->samples_a_meeting,
		     STRONG_SAMPLES);
}

/* Watchpoints saw the line pass between CPUs, often enough to explain the samples on it. */
static bool is_confirmed(const struct cost *cost)
{
	return cost->transfers >= FAIR_TRANSFERS &&
	       (double)cost->contended >= CONFIRMED_SHARE * (double)cost->samples;
}

static enum strength find_strength(const struct contention *contention, const struct causes *causes,
				   u64 nr_writes, const struct cost *cost)
{
	enum verdict verdict = causes_verdict(causes);

	if (cost->contended < least_fair(contention) && !is_confirmed(cost))
		return STRENGTH_HINT;
	if (cost->contended < STRONG_SAMPLES ||
	    (verdict != VERDICT_UNKNOWN && nr_writes < STRONG_WRITES))
		return STRENGTH_FAIR;
	/* One task on two threads, one after the other, would look the same. */
	if (verdict != VERDICT_FALSE_SHARING && 2 * causes->distant > causes->same_data)
		return STRENGTH_FAIR;
	return STRENGTH_STRONG;
}

bool gain_is_worthwhile(const struct gain *gain)
{
	return gain->estimate >= WORTHWHILE_GAIN && gain->low >= TRIFLING_GAIN;
}

static enum worth find_worth(const struct judgement *judgement, const struct cost *cost)
{
	const struct gain *gain = &judgement->gain;
	double hidden = 2 * cost->timed_plain > cost->timed ? STORES_HIDE : 1;

	if (isnan(gain->estimate))
		return judgement->time_share * hidden < TRIFLING_TIME ? WORTH_TRIFLE
								      : WORTH_UNCLEAR;
	if (gain_is_worthwhile(gain))
		return WORTH_FIXING;
	return gain->estimate < TRIFLING_GAIN && gain->high < LARGEST_OVERLOOKED_GAIN
		       ? WORTH_TRIFLE
		       : WORTH_UNCLEAR;
}

struct judgement judgement_of(const struct contention *contention, const struct causes *causes,
			      u64 nr_writes, const struct cost *cost, const struct cost *total)
{
	struct judgement judgement = {
		.verdict = causes_verdict(causes),
		.strength = find_strength(contention, causes, nr_writes, cost),
		.share = cost_share(cost, total),
		.true_share = causes_true_share(causes),
		.time_share = cost_time_share(cost, contention),
		.padding_gain = NAN,
	};

	gain_estimate(cost, total, &contention->coverage, &judgement.gain);
	if (judgement.verdict != VERDICT_UNKNOWN)
		judgement.padding_gain =
			gain_of_part(judgement.gain.estimate, 1 - judgement.true_share);
	judgement.worth = find_worth(&judgement, cost);
	return judgement;
}

struct overall overall_of(const struct contention *contention, const struct cost *total)
{
	struct overall overall = { total->contended, cost_ranking(total),
				   .time_share = cost_time_share(total, contention) };

	overall.why_no_gain = gain_estimate(total, total, &contention->coverage, &overall.gain);
	return overall;
}
