/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines that the same code contends on in the same way: each such set becomes a finding. */
#pragma once

#include "util/verdict/cost.h"
#include "util/verdict/study.h"

/*
 * Lines that the same code contends on. It is found without naming data, and may hold several sets.
 */
struct cluster {
	GPtrArray *lines; /* const struct contended_line *, the most costly first */
	u64 weight;	  /* see cost_weight() */
};

/* An array of struct cluster, the most costly first. @weights are by line id. */
GArray *cluster_lines(const struct contention *contention, const u64 *weights);

struct line_set {
	GPtrArray *lines;   /* const struct contended_line *, the most costly first; at least one */
	GPtrArray *studies; /* struct study *, in that order; of many lines, only a sample */
	struct causes causes;
	struct cost cost;
	struct judgement judgement;
	const struct line_set *whole; /* that it is an excerpt of, or NULL */
};

static inline const struct study *line_set_study(const struct line_set *set, size_t index)
{
	return set->studies->pdata[index];
}

/* In a loop over the lines of @set, with *@next at 0 first: the study of @line, or NULL. */
static inline const struct study *
line_set_next_study(const struct line_set *set, const struct contended_line *line, guint *next)
{
	if (*next == set->studies->len || line_set_study(set, *next)->gathered != line)
		return NULL;
	return line_set_study(set, (*next)++);
}

/*
 * Naming is costly, so lines are judged only once their set is wanted, and a
 * sample speaks for thousands of lines with the same code, provided that it is all of one set.
 */
struct line_sets *line_sets_new(const struct contention *contention, struct naming *naming);
void line_sets_free(struct line_sets *sets);

/* From now on every line gets a study, for callers that count something in each. */
void line_sets_study_all(struct line_sets *sets);

/* Its joint gain is that of the latest line_sets_top(). */
const struct overall *line_sets_overall(const struct line_sets *sets);

/*
 * The @limit (1 or more) most costly sets, in order. They belong to @sets. @nr_left_out is a lower
 * bound, as lines that were not judged may fall into several sets.
 */
GPtrArray *line_sets_top(struct line_sets *sets, size_t limit, u64 *nr_left_out);

/* Both give a set of one line, for line_set_free(). An excerpt has the causes of its whole set. */
struct line_set *line_sets_excerpt(struct line_sets *sets, size_t line_id);
struct line_set *line_set_alone(const struct line_sets *sets, const struct contention *contention,
				const struct contended_line *line);
void line_set_free(struct line_set *set);

/* In a loop over the lines of @set and their accesses, which is now at the line @index. */
static inline void line_set_prefetch(const struct line_set *set, guint index)
{
	const struct contended_line *const *lines = (const void *)set->lines->pdata;
	const guint ahead = 8;

	if (index + 2 * ahead < set->lines->len) {
		prefetch(lines[index + 2 * ahead]);
		accesses_prefetch(lines[index + ahead]->stored, lines[index + ahead]->nr_accesses);
	}
}
