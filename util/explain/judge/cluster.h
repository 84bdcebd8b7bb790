/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines that the same code contends on. This looks at every line, so it names no data. */
#pragma once

#include "util/c2c/lines.h"
#include "util/explain/functions.h"

/* The contention on one line or on several. */
struct cost {
	u64 samples, contended, remote, latency;
};

struct cluster {
	GPtrArray *lines; /* const struct c2c_line *, the most costly first */
	u64 weight;	  /* see cost_weight() */
};

void cost_add_line(struct cost *cost, const struct c2c_lines *lines, const struct c2c_line *line);

static inline u64 cost_weight(const struct cost *cost, enum ranking ranking)
{
	return ranking == RANKED_BY_LATENCY ? cost->latency : cost->contended;
}

static inline enum ranking cost_ranking(const struct cost *total)
{
	return total->latency ? RANKED_BY_LATENCY : RANKED_BY_SAMPLES;
}

/* An array of struct cluster, the most costly first. Sets @total to the cost of all lines. */
GArray *cluster_lines(const struct c2c_lines *lines, struct functions *functions,
		      struct cost *total);
