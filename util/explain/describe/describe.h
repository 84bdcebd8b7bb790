/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns judged lines into a finding. Each function below fills some of its members. */
#pragma once

#include "util/explain/judge/cluster.h"
#include "util/explain/judge/study.h"

/* The lines of one finding. */
struct line_set {
	GPtrArray *studies; /* struct study *, judged, the most costly first; at least one */
	struct causes causes;
	struct cost cost;
	u64 weight;
};

struct describer {
	struct findings *owner; /* of all that is made */
	const struct c2c_lines *lines;
	struct naming *naming;
	struct functions *functions;
	struct cost total;
};

static inline const struct study *line_set_study(const struct line_set *set, size_t index)
{
	return set->studies->pdata[index];
}

void describe_fields(const struct describer *describer, const struct line_set *set,
		     struct finding *finding);

/* The pairs, the threads, the nodes and the timeline. */
void describe_meetings(const struct describer *describer, const struct line_set *set,
		       struct finding *finding);

/* The title, the reason, the advice and the code. Needs the verdict and the fields. */
void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding);

/* A copy of the first @count items of @array that belongs to @owner. */
static inline void *keep_items(struct findings *owner, GArray *array, size_t count)
{
	size_t size = g_array_get_element_size(array);
	void *copy = findings_alloc(owner, count, size);

	return count ? memcpy(copy, array->data, count * size) : copy;
}
