/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The samples of a line that are next to each other in time. Who uses which bytes is read from
 * these pairs, never from the whole run: a task may change threads, and a thread its CPU.
 */
#pragma once

#include "util/verdict/study.h"

/*
 * The accesses from @first up to @end of a line. A timer sample has several, and so has the run of
 * traps that one thread caused before another came.
 */
struct sample_range {
	u32 first, end;
	u32 span; /* of the first */
	u32 thread;
	/* Only in pairs across threads. */
	u32 cpu, is_trap; /* narrower ones would stall each copy of the range */
	u64 time;
};

/* The loops below are inlined with it: they run several times for every sample. */
typedef void pair_visitor(void *context, const struct sample_range *earlier,
			  const struct sample_range *later);

/* The sample that starts at access @first. */
static inline struct sample_range sample_at(const struct study *study, u32 first)
{
	u32 end = first + 1;

	while (end < study->line.nr_accesses && study->visits[end].same_sample)
		end++;
	return (struct sample_range){ first, end, study_spot(study, first)->span,
				      .thread = study->visits[first].thread };
}

/* Threads on one CPU share its cache, and so pass no line between them. */
static inline bool are_apart(const struct sample_range *a, const struct sample_range *b)
{
	return (a->thread != b->thread) & ((a->cpu == ACCESS_NO_CPU) | (a->cpu != b->cpu));
}

/* Shows each sample with those just before it that are of another thread on another CPU. */
static ALWAYS_INLINE void pairs_across_threads(const struct study *study, pair_visitor *visit,
					       void *context)
{
	struct sample_range recent[NR_RECENT_SAMPLES];

	for (u32 first = 0, count = 0; first < study->line.nr_accesses; count++) {
		struct access access = line_access_in_turn(&study->line, first);
		struct sample_range sample = sample_at(study, first);

		sample.cpu = access.cpu;
		sample.is_trap = access.is_trap;
		sample.time = access.time;
		for (u32 i = 0; i < MIN(count, NR_RECENT_SAMPLES); i++) {
			if (are_apart(&recent[i], &sample))
				visit(context, &recent[i], &sample);
		}
		recent[count % NR_RECENT_SAMPLES] = sample;
		first = sample.end;
	}
}

/* Shows each sample with the one before it of its own thread. */
static ALWAYS_INLINE void pairs_within_threads(const struct study *study, pair_visitor *visit,
					       void *context)
{
	g_autofree struct sample_range *latest = g_new0(struct sample_range, study->nr_threads);

	for (u32 first = 0; first < study->line.nr_accesses;) {
		struct sample_range sample = sample_at(study, first);
		struct sample_range *before = &latest[sample.thread];

		if (before->end)
			visit(context, before, &sample);
		*before = sample;
		first = sample.end;
	}
}

/* Most samples have just one access on a line. */
static inline bool are_single(const struct sample_range *a, const struct sample_range *b)
{
	return a->end - a->first + b->end - b->first == 2;
}
