/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One cache line, studied in steps: study_new(), study_name(), those of sharing.h, and
 * study_judge(). All but naming may run on any thread, beside other studies.
 */
#pragma once

#include "util/base/memory.h"
#include "util/evidence/contention/contention.h"
#include "util/naming/naming.h"
#include "util/program/function.h"
#include "util/verdict/verdict.h"

#define WRITING (COUNTS_AS(COUNT_STORES) | COUNTS_AS(COUNT_LOCKED))

/* A spot: the accesses of one instruction, in one process, to one address. */
struct spot {
	const struct access *first;
	u64 nr_samples, nr_contended;
	bool changes_cpus; /* or some of its accesses name no CPU */
	bool changes_threads;

	/* Set by study_name(). */
	const struct code *code;
	const struct function *function;
	const struct data_field *field;
	u32 span; /* index in the study's spans */
	bool writes, atomic;
};

/* How often another thread's sample beside one on a span touched the same bytes. */
struct overlaps {
	double seen, predicted;
};

/* A span: the bytes that some spots touch, mostly one field. Spans may overlap. */
struct span {
	u32 start, end; /* offsets in the line */
	u64 nr_samples, nr_writes, nr_contended;
	u64 nr_exchanges; /* samples of an atomic exchange or compare-and-swap */
	u32 top_spot;	  /* the one that speaks for it: the busiest atomic, or else the busiest */
	bool lock;
	bool plainly_stored;	 /* by a store that is known to be no atomic */
	bool atomically_changed; /* by an atomic that is no exchange */

	/* Set as sharing.h says. */
	struct overlaps overlaps[NR_GAPS]; /* of the pairs up to each gap */
	double sharing;			   /* overlaps seen over those predicted, at most 1 */
	bool is_distant;		   /* only pairs far apart in time told that */
	bool element;			   /* one of several locks or atomics to pick from */

	/* Set by study_judge(). */
	u32 group;
	bool shared;
	bool goes_with_shared; /* it is used under a lock on the line, or along with shared bytes */
	bool carries;	       /* the verdict rests on these bytes, so a new layout may move them */
};

/* What a study needs of an access again and again, in an eighth of its size. */
struct visit {
	u32 spot;
	u32 thread : 30; /* they are numbered as they come */
	bool contended : 1;
	bool same_sample : 1; /* as the access before: see struct sample_range */
};

struct study {
	const struct contention *contention;
	const struct contended_line *gathered; /* as it is in the contention */
	/* That, less what touched other objects before or after the contended ones were there. */
	struct contended_line line;

	struct spot *spots;
	u32 nr_spots;
	struct span *spans;
	u32 nr_spans;
	u32 nr_threads;
	u32 nr_cpus;	      /* 0 if the accesses name none */
	struct visit *visits; /* for each access of the line */
	struct arena firsts;  /* of the spots, if the line is folded */

	/* Set by study_judge(). */
	struct causes causes;
	bool by_cpu; /* the bytes belong to CPUs, whichever threads run on them */
};

/* Every CPU has an idle thread of its own, and all have tid 0. */
static inline u64 thread_key(const struct access *access)
{
	return access->tid ? (u32)access->tid : BIT(32) | access->cpu;
}

static inline bool spans_overlap(const struct span *a, const struct span *b)
{
	return a->start < b->end && b->start < a->end;
}

static inline const struct spot *study_spot(const struct study *study, size_t access)
{
	return &study->spots[study->visits[access].spot];
}

static inline const struct span *study_span(const struct study *study, const struct spot *spot)
{
	return &study->spans[spot->span];
}

/* Sorts the accesses of @line into spots. */
struct study *study_new(const struct contention *contention, const struct contended_line *line);
void study_free(struct study *study);
DEFINE_AUTO(struct study, study_free)

/* Finds the code and the data of each spot, and so the spans. It may shorten the line. */
void study_name(struct study *study, struct naming *naming);

/* The spot with the most contention. */
const struct spot *study_top_spot(const struct study *study);

/* The fields (const struct data_field *) on the line, touched or not, by address. */
GPtrArray *study_list_fields(const struct study *study, struct naming *naming);

/* The offsets of the part of @field that lies in the line. */
void study_place_field(const struct study *study, const struct data_field *field, u32 *start,
		       u32 *end);

/* Sets the group of each span, and whether it is shared. Their sharing must have been decided. */
void group_spans(struct study *study);

/* The last step of a study, whose sharing is decided. */
void study_judge(struct study *study);
