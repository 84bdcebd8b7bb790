/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells whether the bytes of a span are shared, from pairs of samples that two threads took close
 * together. A pair overlaps if both touch those bytes. If all threads pick bytes alike, pairs
 * overlap as often as the span's share of the line's samples predicts. If the span is one task's
 * own they never do, whichever thread runs that task.
 */
#include "util/verdict/sharing.h"

#include "util/base/numbering.h"
#include "util/verdict/pairs.h"

/* What the survey needs of a span, close together: it is asked for each pair of samples. */
struct target {
	u32 start, end;
	u32 nr_alone;		  /* samples that have this span and no other */
	u32 nr_touching;	  /* samples */
	u64 nr_pairs[NR_GAPS][2]; /* by whether they overlap */
};

struct survey {
	const struct study *study;
	struct target *targets; /* by span */
};

static inline bool targets_overlap(const struct target *a, const struct target *b)
{
	return (a->start < b->end) & (b->start < a->end);
}

static bool touches(const struct survey *survey, const struct sample_range *sample,
		    const struct target *target)
{
	bool found = false;

	for (u32 i = sample->first; i < sample->end; i++)
		found |= targets_overlap(&survey->targets[study_spot(survey->study, i)->span],
					 target);
	return found;
}

/* Counts the samples that touch each span, and returns the number of all samples. */
static u32 count_touching(const struct survey *survey)
{
	const struct study *study = survey->study;
	struct target *targets = survey->targets;
	u32 nr_samples = 0;

	for (u32 first = 0; first < study->line.nr_accesses; nr_samples++) {
		struct sample_range sample = sample_at(study, first);
		bool is_alone = sample.end == first + 1;

		targets[sample.span].nr_alone += is_alone;
		for (u32 i = 0; !is_alone && i < study->nr_spans; i++)
			targets[i].nr_touching += touches(survey, &sample, &targets[i]);
		first = sample.end;
	}
	for (u32 i = 0; i < study->nr_spans; i++) {
		for (u32 j = 0; j < study->nr_spans; j++)
			targets[i].nr_touching +=
				targets_overlap(&targets[i], &targets[j]) ? targets[j].nr_alone : 0;
	}
	return nr_samples;
}

static inline void count_pair(struct target *target, unsigned int gap, bool overlaps)
{
	target->nr_pairs[gap][overlaps]++;
}

static void count_overlaps(const struct survey *survey, struct sample_range own,
			   struct sample_range other, unsigned int gap)
{
	const struct target *previous = NULL;

	for (u32 i = own.first; i < own.end; i++) {
		struct target *target = &survey->targets[study_spot(survey->study, i)->span];

		if (target != previous) /* the load and the store of one update count once */
			count_pair(target, gap, touches(survey, &other, target));
		previous = target;
	}
}

static ALWAYS_INLINE void survey_pair(void *context, const struct sample_range *earlier,
				      const struct sample_range *later)
{
	const struct survey *survey = context;
	struct target *a = &survey->targets[earlier->span], *b = &survey->targets[later->span];
	u64 time = later->time - earlier->time;
	/* Without a branch: on busy lines it is a toss-up. */
	unsigned int gap = 1 + (time > SHORTEST_GAP) -
			   ((time <= SHORTEST_GAP) & earlier->is_trap & later->is_trap);

	for (time >>= GAP_SHIFT; time > SHORTEST_GAP && gap < NR_GAPS - 1; time >>= GAP_SHIFT)
		gap++;
	if (G_LIKELY(are_single(earlier, later))) {
		bool overlaps = targets_overlap(a, b);

		count_pair(a, gap, overlaps);
		count_pair(b, gap, overlaps);
	} else {
		count_overlaps(survey, *earlier, *later, gap);
		count_overlaps(survey, *later, *earlier, gap);
	}
}

static void add_overlaps(struct overlaps *sum, struct overlaps more)
{
	sum->seen += more.seen;
	sum->predicted += more.predicted;
}

static void fill_span(struct span *span, const struct target *target, u32 nr_samples)
{
	/* The chance that any one other sample touches the span. */
	double chance = nr_samples < 2
				? 0
				: MIN((float)(target->nr_touching - 1) / (float)(nr_samples - 1),
				      MAX_CHANCE);
	struct overlaps sum = { 0 };

	for (unsigned int gap = 0; gap < NR_GAPS; gap++) {
		const u64 *nr_pairs = target->nr_pairs[gap];

		sum.seen += (double)nr_pairs[true];
		sum.predicted += (double)(nr_pairs[false] + nr_pairs[true]) * chance;
		span->overlaps[gap] = sum;
	}
}

void sharing_survey(struct study *study)
{
	g_autofree struct target *targets = g_new(struct target, study->nr_spans);
	struct survey survey = { study, targets };
	u32 nr_samples;

	for (u32 i = 0; i < study->nr_spans; i++)
		targets[i] = (struct target){ .start = study->spans[i].start,
					      .end = study->spans[i].end };
	nr_samples = count_touching(&survey);
	pairs_across_threads(study, survey_pair, &survey);
	for (u32 i = 0; i < study->nr_spans; i++)
		fill_span(&study->spans[i], &targets[i], nr_samples);
}

static double ratio_of(struct overlaps overlaps)
{
	return overlaps.predicted > 0 ? MIN(overlaps.seen / overlaps.predicted, 1) : 0;
}

static bool is_enough(struct overlaps overlaps)
{
	return overlaps.predicted >= ENOUGH_OVERLAPS;
}

static bool proves_private(struct overlaps overlaps)
{
	return is_enough(overlaps) && ratio_of(overlaps) < MIN_SHARING;
}

/*
 * Whether @span needs no pool. Pairs that are far apart in time can make private bytes look shared,
 * but not shared ones private.
 */
static bool speaks_for_itself(const struct span *span)
{
	return is_enough(span->overlaps[FIRST_DISTANT_GAP - 1]) ||
	       proves_private(span->overlaps[NR_GAPS - 1]);
}

/* What one instruction does on all the spans that have too few samples of their own. */
struct pool {
	struct overlaps overlaps[NR_GAPS];
};

/* The spans of one size that one function uses in one way, as far as traps caught them. */
struct fellows {
	struct overlaps trapped; /* of pairs of traps */
	struct overlaps ticked;	 /* of the timer's pairs, on those that traps show to be private */
};

struct sharing_pools {
	struct table codes;
	GArray *all;
	struct table fellows_keys;
	GArray *fellows;
	u64 nr_contended;
};

/* A span is pooled by the instruction that speaks for it. */
static struct table_key pool_key(const struct study *study, const struct span *span)
{
	const struct code *code = study->spots[span->top_spot].code;

	return (struct table_key){ (uintptr_t)code->dso, code->dso ? code->offset : code->ip };
}

/*
 * The pairs that are closest in time decide, as soon as the span or its @pool has enough of them.
 */
static void decide_span(struct span *span, const struct pool *pool)
{
	struct overlaps overlaps = span->overlaps[NR_GAPS - 1];
	unsigned int gap;

	/*
	 * Traps can show bytes to be private. How much they are shared changes with the slowdown.
	 */
	for (gap = proves_private(span->overlaps[0]) ? 0 : 1; gap < NR_GAPS; gap++) {
		if (is_enough(span->overlaps[gap])) {
			overlaps = span->overlaps[gap];
			break;
		}
		if (pool && is_enough(pool->overlaps[gap])) {
			overlaps = pool->overlaps[gap];
			break;
		}
	}
	span->sharing = ratio_of(overlaps);
	span->is_distant = gap >= FIRST_DISTANT_GAP;
}

static struct table_key fellows_key(const struct study *study, const struct span *span)
{
	const struct spot *spot = &study->spots[span->top_spot];

	return (struct table_key){ spot->function->id,
				   (span->end - span->start) << 1 | spot->atomic };
}

static void add_fellow(struct sharing_pools *pools, const struct study *study,
		       const struct span *span)
{
	struct overlaps close = span->overlaps[0], all = span->overlaps[FIRST_DISTANT_GAP - 1];
	struct fellows *fellows;

	if (!close.predicted)
		return;
	fellows = numbered_item(pools->fellows, struct fellows,
				table_number(&pools->fellows_keys, fellows_key(study, span)));
	add_overlaps(&fellows->trapped, close);
	if (proves_private(close))
		add_overlaps(&fellows->ticked,
			     (struct overlaps){ all.seen - close.seen,
						all.predicted - close.predicted });
}

/*
 * Traps cover only some words of some lines. If they show @span's fellows to be private, and yet
 * the timer's pairs overlap on those, tasks change threads between two ticks. Then the timer says
 * nothing of @span either, and it is judged as its trapped fellows are.
 */
static void follow_fellows(const struct sharing_pools *pools, const struct study *study,
			   struct span *span)
{
	u32 index = table_find(&pools->fellows_keys, fellows_key(study, span));
	const struct fellows *fellows;

	if (index == TABLE_NONE || is_enough(span->overlaps[0]))
		return;
	fellows = &g_array_index(pools->fellows, struct fellows, index);
	if (is_enough(fellows->ticked) && ratio_of(fellows->ticked) >= MIN_SHARING)
		span->sharing = MIN(span->sharing, ratio_of(fellows->trapped));
}

static u64 contended_on(const struct study *study)
{
	u64 sum = 0;

	for (u32 i = 0; i < study->nr_spans; i++)
		sum += study->spans[i].nr_contended;
	return sum;
}

static bool are_alike(const struct spot *a, const struct spot *b)
{
	return a->atomic && b->atomic && a->first->ip == b->first->ip &&
	       (a->field->folded_name == b->field->folded_name ||
		!(a->field->type_name || b->field->type_name));
}

/*
 * Threads that pick among locks or atomics on one line mostly want different ones. They gain from
 * spreading them out, although each is shared; but not if there are many such lines to pick from.
 */
static void find_elements(struct study *study, u64 all_contended)
{
	u32 nr_others = MIN(study->nr_threads, study->nr_cpus ?: UINT32_MAX) - 1;

	if ((double)(nr_others * contended_on(study)) < CROWDED * (double)all_contended)
		return;
	for (u32 i = 0; i < study->nr_spans; i++) {
		struct span *span = &study->spans[i];
		u32 nr_alike = 1;
		bool other_lock = false;

		for (u32 j = 0; j < study->nr_spans; j++) {
			const struct span *other = &study->spans[j];
			const struct spot *a = &study->spots[span->top_spot];
			const struct spot *b = &study->spots[other->top_spot];

			if (spans_overlap(span, other))
				continue;
			nr_alike += are_alike(a, b);
			other_lock |= a->field->is_lock && b->field->is_lock;
		}
		span->element = other_lock || nr_alike >= (span->lock ? 2 : MIN_ELEMENTS);
	}
}

struct sharing_pools *sharing_pools_new(struct study *const *studies, size_t count,
					u64 nr_contended)
{
	struct sharing_pools *pools = g_new(struct sharing_pools, 1);

	*pools = (struct sharing_pools){ .all = cleared_array_new(struct pool),
					 .fellows = cleared_array_new(struct fellows),
					 .nr_contended = nr_contended };
	for (size_t i = 0; i < count; i++) {
		for (u32 j = 0; j < studies[i]->nr_spans; j++) {
			const struct span *span = &studies[i]->spans[j];
			struct pool *pool;

			add_fellow(pools, studies[i], span);
			if (speaks_for_itself(span))
				continue;
			pool = numbered_item(
				pools->all, struct pool,
				table_number(&pools->codes, pool_key(studies[i], span)));
			for (unsigned int gap = 0; gap < NR_GAPS; gap++)
				add_overlaps(&pool->overlaps[gap], span->overlaps[gap]);
		}
	}
	return pools;
}

void sharing_pools_free(struct sharing_pools *pools)
{
	table_clear(&pools->codes);
	g_array_unref(pools->all);
	table_clear(&pools->fellows_keys);
	g_array_unref(pools->fellows);
	g_free(pools);
}

void sharing_decide(struct study *study, const struct sharing_pools *pools)
{
	for (struct span *span = study->spans; span < study->spans + study->nr_spans; span++) {
		u32 pool = speaks_for_itself(span)
				   ? TABLE_NONE
				   : table_find(&pools->codes, pool_key(study, span));

		decide_span(span, pool == TABLE_NONE
					  ? NULL
					  : &g_array_index(pools->all, struct pool, pool));
		follow_fellows(pools, study, span);
	}
	find_elements(study, pools->nr_contended);
}
