/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/verdict/causes.h"

/* Up to this share of the other kind, a verdict is still plainly false or true sharing. */
#define MINOR_SHARE 0.15
/* A verdict needs the cause of at least this share of the contended samples. */
#define EXPLAINED_SHARE 0.1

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
