/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The search for edits that make a program faster. Each round records the best build so far, and
 * tries the plans of its findings until one gains: one bottleneck may hide the next.
 */
#pragma once

#include "util/record/fix/bench.h"

/* Edits that gained together, over the build that the steps before them gave. */
struct step {
	char *subject;	   /* the first thing that was changed */
	GPtrArray *titles; /* char *: the data of each finding */
	GPtrArray *words;  /* char *: what was changed for each, with the sizes */
	struct trial trial;
};

struct remedy {
	GArray *steps; /* struct step; empty if nothing was proved */
	char *diff;
	const char *why_none; /* if there is no step */
};

struct remedy *remedy_search(const struct bench_setup *setup, GError **error);

/* The product of the steps' gains. */
double remedy_gain(const struct remedy *remedy);

void remedy_free(struct remedy *remedy);
DEFINE_AUTO(struct remedy, remedy_free)
