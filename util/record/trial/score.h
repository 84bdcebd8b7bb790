/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The measures of a run, with the score that it printed: perf-c2c-diff(1), under --score. */
#pragma once

#include "util/record/trial/runner.h"
#include "util/record/trial/trial.h"

struct scorer {
	GRegex *pattern; /* NULL if there is no score */
	char *unit;	 /* private: the letters after the first score, as "ms" or "k" */
};

/* A pattern for the output of a run, which may be any bytes. */
GRegex *output_pattern_new(const char *pattern, GError **error);

struct scorer *scorer_new(const struct trial_options *options, GError **error);
void scorer_free(struct scorer *scorer);
DEFINE_AUTO(struct scorer, scorer_free)

bool scorer_measure(struct scorer *scorer, struct runner *runner, const struct run *run,
		    double measures[NR_MEASURES], GError **error);
