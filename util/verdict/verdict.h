/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What contention is judged to be: false or true sharing, how sure that is, and what it costs. */
#pragma once

#include "util/base/base.h"
#include "util/verdict/thresholds.h"

struct contention;
struct cost;

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_FALSE_SHARING,
	VERDICT_TRUE_SHARING,
	VERDICT_MIXED,
	NR_VERDICTS
};

enum strength {
	STRENGTH_HINT, /* so few samples that another run may not show it */
	STRENGTH_FAIR,
	STRENGTH_STRONG,
	NR_STRENGTHS
};

enum worth {
	WORTH_UNCLEAR, /* it may be: nothing measured the gain, or that is small */
	WORTH_FIXING,
	WORTH_TRIFLE,
	NR_WORTHS
};

/* CPU time now, over CPU time without some contention. */
struct gain {
	double estimate, low, high;
};

enum ranking {
	RANKED_BY_LATENCY,
	RANKED_BY_SAMPLES, /* timer evidence, or hardware that gives no latency */
	NR_RANKINGS
};

/* Contended samples by their cause. One sample may be split between the first two. */
struct causes {
	double same_data;  /* another thread used the same bytes, or ones that go with them */
	double other_data; /* another thread used other bytes */
	double unseen;	   /* no access that could have caused it was sampled */
	double distant;	   /* of same_data: only samples far apart in time show that */
};

void causes_add(struct causes *sum, const struct causes *causes, double times);
/* The share of what is explained that is true sharing; 0 if nothing is. */
double causes_true_share(const struct causes *causes);
enum verdict causes_verdict(const struct causes *causes);

/* Of the lines of one finding. Later stages only read it. */
struct judgement {
	enum verdict verdict;
	enum strength strength;
	enum worth worth;
	double share;	     /* of all contention in the recording */
	double true_share;   /* the part of its contention that padding would leave */
	double time_share;   /* of the CPU time; NAN if unknown */
	struct gain gain;    /* NAN unless it was measured */
	double padding_gain; /* the gain that padding alone gives; or NAN */
};

/* For lines with @causes, @nr_writes sampled writes, and @cost out of @total. */
struct judgement judgement_of(const struct contention *contention, const struct causes *causes,
			      u64 nr_writes, const struct cost *cost, const struct cost *total);

/* Of all contention in a recording. */
struct overall {
	u64 nr_contended;
	enum ranking ranked_by;
	double time_share;	 /* as in a judgement */
	struct gain gain;	 /* the same */
	const char *why_no_gain; /* if `record --cost` could not tell; else NULL */

	/*
	 * Each fix leaves the other findings' time, so together they gain more than their gains
	 * suggest. If that is much more: BIT(rank) of each, from 0, and their gain. Else 0.
	 */
	u64 joint_ranks;
	double joint_gain;
};

/* Whether @gain is enough, and sure enough, to be worth a fix. */
bool gain_is_worthwhile(const struct gain *gain);

struct overall overall_of(const struct contention *contention, const struct cost *total);

/* The words of the JSON: "false-sharing", "hint", "latency". Each list ends in NULL. */
extern const char *const verdict_words[], *const strength_words[];
extern const char *const ranking_words[], *const worth_words[];

/* For prose: "false sharing", "true sharing", "mixed sharing", "unknown sharing". */
const char *verdict_title(enum verdict verdict);

/* For prose: "only a hint", "fair evidence", "strong evidence". */
const char *strength_title(enum strength strength);
