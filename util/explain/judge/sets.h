/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines that the same code contends on in the same way: each such set becomes a finding. */
#pragma once

#include "util/explain/judge/cost.h"
#include "util/explain/judge/study.h"

/* The lines of one finding. */
struct line_set {
	GPtrArray *studies; /* struct study *, judged, the most costly first; at least one */
	struct causes causes;
	struct cost cost;
	u64 weight;
};

static inline const struct study *line_set_study(const struct line_set *set, size_t index)
{
	return set->studies->pdata[index];
}

/* Judges @line alone. @total is the cost of all @lines. */
struct line_set line_set_of(const struct c2c_lines *lines, const struct c2c_line *line,
			    struct naming *naming, struct functions *functions,
			    const struct cost *total);
void line_set_clear(struct line_set *set);

struct ranked_sets {
	GArray *sets;	    /* struct line_set, the most costly first; the caller frees it */
	size_t nr_unjudged; /* clusters of lines, each of which would give a set or more */
	struct cost total;  /* of all lines */
};

/* Naming is costly, so this judges only the lines that can be in the top @limit (1 or more) sets.
 */
struct ranked_sets line_sets_rank(const struct c2c_lines *lines, struct naming *naming,
				  struct functions *functions, size_t limit);
