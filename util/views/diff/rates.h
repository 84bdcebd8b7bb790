/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a count of contended samples changed between two runs, beyond doubt. */
#pragma once

#include "util/views/diff/series.h"

/* In the order in which they are listed. */
enum change {
	CHANGE_NEW,
	CHANGE_WORSE,
	CHANGE_GONE,
	CHANGE_BETTER,
	CHANGE_IN_STEP, /* the rate changed, but only as the rest of the program did */
	CHANGE_SLIGHT,	/* more than noise, but not clearly past the threshold */
	CHANGE_NOISE,
	NR_CHANGES
};

enum rate_unit {
	RATE_PER_SECOND,	  /* hardware events, as samples times their period */
	RATE_OF_SAMPLES,	  /* for hardware samples without a period or times */
	RATE_OF_PARALLEL_SAMPLES, /* timer samples that were taken while threads ran together */
	NR_RATE_UNITS
};

#define DEFAULT_THRESHOLD (-1) /* the one that suits the evidence */

struct diff_options {
	double threshold; /* in percent: the rise that is worse; its inverse is better */
	double min_share; /* in percent of the samples: what is below it on both sides is slight */
};

/* What the counts of two runs are measured against. */
struct rate_basis {
	struct diff_options options; /* with the threshold settled */
	enum rate_unit unit;
	bool is_bounded;	      /* rates are shares of the samples */
	double exposure[NR_SIDES];    /* a count over this is a rate */
	double samples[NR_SIDES];     /* that could have been contended */
	double uncontended[NR_SIDES]; /* they stand for the work that the program got done */
	double samples_per_event;     /* samples that come together are not independent */
	/* The relative variance of a run's rates, beyond sampling, as its ups and downs show it. */
	double drift[NR_SIDES];
	bool has_spread; /* the drift is that between several runs: see rate_basis_with_spread() */
	bool is_patchy;	 /* some runs of one side have it, and others do not */
	/* For timer samples, the rate of the findings that are gone or new. The caller sets it. */
	double lone_share[NR_SIDES];
};

struct rate_change {
	enum change change;
	u64 count[NR_SIDES];
	double rate[NR_SIDES];
	/* The 99% confidence interval of rate[AFTER] / rate[BEFORE]; it may reach infinity. */
	double low, high;
};

/* All runs have the same kind of evidence. */
struct rate_basis rate_basis_of(const struct series sides[NR_SIDES],
				const struct diff_options *options);

/*
 * @basis for something that had @counts samples in the runs, those of BEFORE first. Where a side
 * has several, their spread sets the noise.
 */
struct rate_basis rate_basis_with_spread(const struct rate_basis *basis,
					 const struct series sides[NR_SIDES], const u64 *counts);

struct rate_change rate_compare(const struct rate_basis *basis, u64 before, u64 after);

static inline bool change_is_clear(enum change change)
{
	return change <= CHANGE_BETTER;
}

static inline bool change_is_regression(enum change change)
{
	return change <= CHANGE_WORSE;
}

/* The words of the JSON: "new", "in-step", "per-second". */
extern const char *const change_words[NR_CHANGES], *const rate_unit_words[NR_RATE_UNITS];
