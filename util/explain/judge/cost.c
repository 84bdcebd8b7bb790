/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/judge/cost.h"

#define REMOTE (COUNTS_AS(COUNT_REMOTE_HITM) | COUNTS_AS(COUNT_REMOTE_PEER))

void cost_add_line(struct cost *cost, const struct c2c_lines *lines, const struct c2c_line *line)
{
	bool has_latency = lines->source->evidence == EVIDENCE_HARDWARE;

	cost->samples += line->nr_accesses;
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];

		if (!(access->counters & ANY_CONTENTION))
			continue;
		cost->contended++;
		cost->remote += !!(access->counters & REMOTE);
		cost->latency += has_latency ? access->weight : 0;
	}
}
