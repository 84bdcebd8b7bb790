/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trial runs two builds in pairs until it is clear whether one is faster, or its budget is spent.
 * A coin decides which runs first in each pair. So if the builds are alike, each is as likely to
 * win a pair, whatever the machine does meanwhile.
 */
#pragma once

#include "util/record/trial/speedup.h"
#include "util/views/diff/diff.h"

#define DEFAULT_BUDGET 60   /* seconds */
#define DEFAULT_TOLERANCE 5 /* percent: about what relinking a program can change by chance */

enum measure {
	MEASURE_WALL,  /* seconds */
	MEASURE_CPU,   /* seconds */
	MEASURE_SCORE, /* what the run printed */
	NR_MEASURES
};

enum speed_change {
	SPEED_FASTER,
	SPEED_SLOWER,
	SPEED_SAME,    /* within the tolerance, and surely within twice that */
	SPEED_UNCLEAR, /* the budget was spent first */
	NR_SPEED_CHANGES
};

struct trial_options {
	double budget;	   /* seconds; 0 for the default, which stretches for long runs */
	double tolerance;  /* percent: a smaller change counts as none */
	const char *score; /* the pattern that finds it; if set, the score decides */
	bool lower_is_better;
	bool seeks_gain; /* give up once AFTER is unlikely to prove faster */
};

struct trial {
	struct trial_options options; /* with the budget settled */
	enum measure decider;
	enum speed_change change;
	bool gave_up;
	size_t nr_pairs;
	double seconds; /* of all runs, the warm-up too */
	/* Over 1 if AFTER is better. Without a score, that measure has NAN. */
	struct speedup speedups[NR_MEASURES];
	double medians[NR_SIDES][NR_MEASURES];
};

struct contestants {
	/* Runs one side once, and sets its measures. A score is above 0. Failure ends the trial. */
	bool (*run)(void *context, enum side side, double measures[NR_MEASURES], GError **error);
	void *context;
	bool are_warm; /* both have just run */
	void (*show_progress)(
		const struct trial *trial); /* after each pair, and with NULL at the end */
};

bool trial_run(struct trial *trial, const struct trial_options *options,
	       const struct contestants *contestants, GError **error);

/* Only a slower build is a regression. With too few pairs for an interval it is inconclusive. */
enum diff_outcome trial_outcome(const struct trial *trial);

/* As in "3.41x (2.90 to 4.12)". */
struct speedup_text {
	char text[64];
};

struct speedup_text speedup_text(struct speedup speedup);

/* The words of the JSON. */
extern const char *const measure_words[NR_MEASURES], *const speed_words[NR_SPEED_CHANGES];
