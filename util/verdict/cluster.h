/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines that the same code contends on. This looks at every line, so it names no data. */
#pragma once

#include "util/verdict/cost.h"

struct cluster {
	GPtrArray *lines; /* const struct contended_line *, the most costly first */
	u64 weight;	  /* see cost_weight() */
};

/* An array of struct cluster, the most costly first. @weights are by line id. */
GArray *cluster_lines(const struct contention *contention, const u64 *weights);
