/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings of two builds, compared: Documentation/perf-c2c-diff.adoc. */
#pragma once

#include "util/views/diff/waits.h"

struct finding_change {
	struct rate_change rates;
	const struct finding_match *match;
	bool uncovered; /* padding removed the false sharing, and true sharing is left */
};

struct pair_change {
	struct rate_change rates;
	char *reader;
	char *writer;	/* NULL if none was sampled */
	u64 *contended; /* private: as in a match */
};

enum diff_outcome {
	OUTCOME_PASS,
	OUTCOME_REGRESSION,
	OUTCOME_INCONCLUSIVE,
	NR_OUTCOMES
};

struct diff {
	struct series sides[NR_SIDES];
	struct rate_basis basis;
	struct rate_change total; /* of all contention */

	/* Both by kind of change, and then the highest rate first. */
	GArray *findings; /* struct finding_change */
	GArray *pairs;	  /* struct pair_change */

	struct wait_changes *waits; /* NULL unless both sides have waits */

	size_t nr_changes[NR_CHANGES]; /* of the findings */
	/* A line that an inconclusive BEFORE lacks may have been there, so it is no regression. */
	enum diff_outcome outcome;

	GArray *matches; /* private */
};

/* Fails if the runs cannot be compared. They must outlive the result. */
struct diff *diff_new(struct series before, struct series after, const struct diff_options *options,
		      GError **error);
void diff_free(struct diff *diff);
DEFINE_AUTO(struct diff, diff_free)

/* The words of the JSON. */
extern const char *const side_words[NR_SIDES], *const outcome_words[NR_OUTCOMES];
