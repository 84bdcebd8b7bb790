/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/diff/diff.h"

#include "util/evidence/thresholds.h"
#include "util/program/function.h"

const char *const side_words[] = { "before", "after" };
const char *const outcome_words[] = { "pass", "regression", "inconclusive" };

static bool shows_user_code(const struct findings *run)
{
	double in_user = 1 - run->unseen.kernel;

	return run->conclusive ||
	       (run->doubt == DOUBT_KERNEL && run->parallel >= MIN_PARALLEL_BESIDE_KERNEL &&
		run->detection_limit <= MAX_DETECTION_LIMIT * in_user &&
		run->unseen.unreadable_code + run->unseen.no_address <= MAX_UNSEEN_SHARE * in_user);
}

struct series series_of(const struct findings *const *runs, size_t nr_runs)
{
	struct series series = { runs,
				 nr_runs,
				 .detection_limit = NAN,
				 .has_waits = true,
				 .conclusive = true,
				 .shows_user_code = true };

	for (size_t i = 0; i < nr_runs; i++) {
		const struct findings *run = runs[i];

		series.samples += run->samples;
		series.contended += run->contended;
		series.duration += run->duration;
		/* Nothing tells how much of such a run's work the holds of --cost did. */
		series.cpu_time += run->why_no_gain ? NAN : run->cpu_time / (double)nr_runs;
		series.time_share += run->time_share / (double)nr_runs;
		series.kernel_share += run->unseen.kernel / (double)nr_runs;
		series.detection_limit = fmin(series.detection_limit, run->detection_limit);
		series.has_waits &= !!run->thread_time;
		series.conclusive &= run->conclusive;
		series.shows_user_code &= shows_user_code(run);
	}
	return series;
}

static bool check_comparable(const struct findings *before, const struct findings *after,
			     GError **error)
{
	if (before->evidence != after->evidence)
		return fail(
			error,
			"cannot compare the %s samples of %s with the %s samples of %s; record both with --timer, or both with --hardware",
			evidence_words[before->evidence], before->recording,
			evidence_words[after->evidence], after->recording);
	if (before->line_size != after->line_size)
		return fail(error,
			    "cannot compare the %" PRIu64 "-byte lines of %s with the %" PRIu64
			    "-byte lines of %s; give --double-cl for both or for neither",
			    before->line_size, before->recording, after->line_size,
			    after->recording);
	return true;
}

/*
 * The most samples that a finding can have had which is not on @run's list. Where latency ranks,
 * one whose samples take @mean_latency cycles each may have more than the last one listed.
 */
static u64 unlisted_count(const struct findings *run, double mean_latency)
{
	const struct finding *last;
	u64 left = run->contended;

	if (!run->nr_findings_left_out || !run->nr_findings)
		return 0;
	last = &run->findings[run->nr_findings - 1];
	while (last > run->findings && last->wait)
		last--;
	if (run->ranked_by != RANKED_BY_LATENCY || !(mean_latency > 0))
		return last->contended;
	for (size_t i = 0; i < run->nr_findings; i++)
		left -= MIN(run->findings[i].contended, left);
	return (u64)MIN((double)last->latency / mean_latency, (double)left);
}

static u64 unlisted_in_series(const struct series *series, double mean_latency)
{
	u64 sum = 0;

	for (size_t i = 0; i < series->nr_runs; i++)
		sum += unlisted_count(series->runs[i], mean_latency);
	return sum;
}

/* A side whose list was cut short may hold the finding unseen, so it gets the benefit. */
static struct rate_change compare_counts(const struct rate_basis *basis, const u64 count[NR_SIDES],
					 const u64 unseen[NR_SIDES])
{
	struct rate_change seen = rate_compare(basis, count[BEFORE], count[AFTER]);
	enum side lower = seen.rate[AFTER] > seen.rate[BEFORE] ? BEFORE : AFTER;
	u64 most[NR_SIDES] = { count[BEFORE], count[AFTER] };
	enum change doubted;

	most[lower] += unseen[lower];
	doubted = rate_compare(basis, most[BEFORE], most[AFTER]).change;
	if (change_is_clear(seen.change) &&
	    (!change_is_clear(doubted) ||
	     change_is_regression(doubted) != change_is_regression(seen.change)))
		seen.change = CHANGE_NOISE;
	return seen;
}

/* The sums over one side of a match. */
struct side_sums {
	u64 samples, contended;
	double falsely_shared, latency;
	double time_share; /* the mean of the runs; NAN if unknown */
	double visibility; /* the largest share of one line that would be as easy to find */
	bool has_lock;
};

static void add_finding(struct side_sums *sums, const struct finding *finding, size_t nr_runs)
{
	u64 nr_lines = MAX(finding->nr_lines + finding->nr_lines_left_out, 1);

	sums->samples += finding->samples;
	sums->contended += finding->contended;
	sums->falsely_shared += (double)finding->contended * (1 - finding->true_share);
	sums->latency += (double)finding->latency;
	sums->time_share += finding->time_share / (double)nr_runs;
	sums->visibility = fmax(sums->visibility, finding->time_share / sqrt((double)nr_lines));
	sums->has_lock |= finding_has_lock(finding);
}

static struct side_sums sum_side(const struct diff *diff, const struct finding_match *match,
				 enum side side)
{
	struct side_sums sums = { 0 };

	for (guint i = 0; i < match->findings[side]->len; i++)
		add_finding(&sums, match->findings[side]->pdata[i], diff->sides[side].nr_runs);
	return sums;
}

static struct side_sums sum_series(const struct series *series)
{
	struct side_sums sums = { 0 };

	for (size_t i = 0; i < series->nr_runs; i++) {
		for (size_t j = 0; j < series->runs[i]->nr_findings; j++)
			add_finding(&sums, &series->runs[i]->findings[j], series->nr_runs);
	}
	/* This also has the findings that the lists leave out. */
	sums.time_share = fmax(sums.time_share, series->time_share);
	return sums;
}

static bool samples_time(const struct diff *diff)
{
	return diff->basis.unit == RATE_OF_PARALLEL_SAMPLES;
}

static bool time_casts_doubt(const struct diff *diff, const struct side_sums sums[NR_SIDES],
			     enum change change)
{
	struct rate_basis basis = diff->basis;
	double lesser = fmin(sums[BEFORE].time_share, sums[AFTER].time_share);
	bool has_lock = sums[BEFORE].has_lock || sums[AFTER].has_lock;

	if ((change != CHANGE_WORSE && change != CHANGE_BETTER) ||
	    !(has_lock || lesser < FAINT_SHARE))
		return false;
	basis.options.threshold =
		100 *
		(pow(1 + basis.options.threshold / 100, has_lock ? LOCK_POWER : FAINT_POWER) - 1);
	basis.is_bounded = false; /* one sample may give several accesses */
	for (enum side side = 0; side < NR_SIDES; side++) {
		basis.exposure[side] = (double)diff->sides[side].samples;
		basis.uncontended[side] = basis.lone_share[side] = 0;
	}
	return rate_compare(&basis, sums[BEFORE].samples, sums[AFTER].samples).change != change;
}

/* A finding is new, or gone, only if the side that lacks it could have seen it. */
static bool may_have_been_missed(const struct diff *diff, const struct side_sums sums[NR_SIDES],
				 enum change change)
{
	enum side side = change == CHANGE_NEW ? AFTER : BEFORE;

	return (change == CHANGE_NEW || change == CHANGE_GONE) &&
	       sums[side].visibility < diff->sides[!side].detection_limit &&
	       sums[side].time_share < UNMISSABLE_SHARE;
}

static struct finding_change compare_match(const struct diff *diff,
					   const struct finding_match *match)
{
	const struct side_sums sums[] = { sum_side(diff, match, BEFORE),
					  sum_side(diff, match, AFTER) };
	struct rate_basis basis =
		rate_basis_with_spread(&diff->basis, diff->sides, match->contended);
	struct finding_change result = { .match = match };
	u64 count[] = { sums[BEFORE].contended, sums[AFTER].contended }, unseen[NR_SIDES] = { 0 };
	u64 falsely_shared = (u64)MIN(sums[AFTER].falsely_shared, G_MAXUINT32);

	for (enum side side = 0; side < NR_SIDES; side++) {
		if (!count[side] && count[!side])
			unseen[side] = unlisted_in_series(
				&diff->sides[side], sums[!side].latency / (double)count[!side]);
	}
	result.rates = compare_counts(&basis, count, unseen);
	if (samples_time(diff) && !basis.has_spread &&
	    time_casts_doubt(diff, sums, result.rates.change))
		result.rates.change = CHANGE_SLIGHT;
	result.uncovered = match_is_padded_away(match, BEFORE);
	/* A line that was saturated already hardly gets busier when false sharing joins in. */
	if (match_is_padded_away(match, AFTER) && !change_is_regression(result.rates.change) &&
	    rate_compare(&diff->basis, 0, falsely_shared).change == CHANGE_NEW)
		result.rates.change = CHANGE_NEW;
	if (samples_time(diff) && may_have_been_missed(diff, sums, result.rates.change))
		result.rates.change = CHANGE_NOISE;
	return result;
}

static void find_lone_shares(struct diff *diff)
{
	for (guint i = 0; i < diff->matches->len; i++) {
		struct rate_change rates =
			compare_match(diff, &g_array_index(diff->matches, struct finding_match, i))
				.rates;

		if (rates.change == CHANGE_GONE)
			diff->basis.lone_share[BEFORE] += rates.rate[BEFORE];
		else if (rates.change == CHANGE_NEW && !rates.count[BEFORE])
			diff->basis.lone_share[AFTER] += rates.rate[AFTER];
	}
}

/* For both kinds of row, which start with their rates. */
static int compare_rows(const void *one, const void *other)
{
	const struct rate_change *a = one, *b = other;

	return COMPARE(a->change, b->change)
		       ?: COMPARE(MAX(b->rate[BEFORE], b->rate[AFTER]),
				  MAX(a->rate[BEFORE], a->rate[AFTER]));
}

static void compare_findings(struct diff *diff)
{
	diff->findings = g_array_new(false, false, sizeof(struct finding_change));
	for (guint i = 0; i < diff->matches->len; i++) {
		struct finding_change row =
			compare_match(diff, &g_array_index(diff->matches, struct finding_match, i));

		/* A lock's line need not be contended. */
		if (!row.rates.count[BEFORE] && !row.rates.count[AFTER])
			continue;
		g_array_append_val(diff->findings, row);
		diff->nr_changes[row.rates.change]++;
	}
	g_array_sort(diff->findings, compare_rows);
}

static void clear_pair(void *item)
{
	struct pair_change *pair = item;

	g_free(pair->reader);
	g_free(pair->writer);
	g_free(pair->contended);
}

static size_t count_runs(const struct diff *diff)
{
	return diff->sides[BEFORE].nr_runs + diff->sides[AFTER].nr_runs;
}

/* @places maps an identity to its index in the diff's pairs, plus 1. */
static struct pair_change *row_of_pair(struct diff *diff, GHashTable *places,
				       const struct finding_pair *pair)
{
	g_autofree char *identity = pair_identity(pair);
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, identity));

	if (!place) {
		struct pair_change row = { .reader = function_stem(pair->reader),
					   .writer = function_stem(pair->writer),
					   .contended = g_new0(u64, count_runs(diff)) };

		g_array_append_val(diff->pairs, row);
		place = diff->pairs->len;
		g_hash_table_insert(places, g_steal_pointer(&identity), GUINT_TO_POINTER(place));
	}
	return &g_array_index(diff->pairs, struct pair_change, place - 1);
}

/* Returns the most samples that a pair which the run does not list can have. */
static u64 count_pairs(struct diff *diff, GHashTable *places, enum side side, size_t index)
{
	const struct findings *run = diff->sides[side].runs[index];
	size_t number = (side == AFTER ? diff->sides[BEFORE].nr_runs : 0) + index;
	u64 unlisted = unlisted_count(run, 0);

	for (size_t i = 0; i < run->nr_findings; i++) {
		const struct finding *finding = &run->findings[i];

		for (size_t j = 0; j < finding->nr_pairs; j++) {
			struct pair_change *row = row_of_pair(diff, places, &finding->pairs[j]);

			row->rates.count[side] += finding->pairs[j].contended;
			row->contended[number] += finding->pairs[j].contended;
		}
		if (finding->nr_pairs_left_out && finding->nr_pairs)
			unlisted += finding->pairs[finding->nr_pairs - 1].contended;
	}
	return unlisted;
}

static void compare_pairs(struct diff *diff)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	u64 unlisted[NR_SIDES] = { 0 };

	diff->pairs = g_array_new(false, false, sizeof(struct pair_change));
	g_array_set_clear_func(diff->pairs, clear_pair);
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < diff->sides[side].nr_runs; i++)
			unlisted[side] += count_pairs(diff, places, side, i);
	}
	for (guint i = 0; i < diff->pairs->len; i++) {
		struct pair_change *row = &g_array_index(diff->pairs, struct pair_change, i);
		struct rate_basis basis =
			rate_basis_with_spread(&diff->basis, diff->sides, row->contended);

		row->rates = compare_counts(&basis, row->rates.count, unlisted);
	}
	g_array_sort(diff->pairs, compare_rows);
}

/* Contention may come in many findings, none of which has the samples to count by itself. */
static void compare_totals(struct diff *diff)
{
	const struct side_sums sums[] = { sum_series(&diff->sides[BEFORE]),
					  sum_series(&diff->sides[AFTER]) };
	g_autofree u64 *counts = g_new(u64, count_runs(diff));
	struct rate_basis basis;
	size_t number = 0;

	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < diff->sides[side].nr_runs; i++)
			counts[number++] = diff->sides[side].runs[i]->contended;
	}
	basis = rate_basis_with_spread(&diff->basis, diff->sides, counts);
	diff->total =
		rate_compare(&basis, diff->sides[BEFORE].contended, diff->sides[AFTER].contended);
	if (samples_time(diff) && !basis.has_spread &&
	    time_casts_doubt(diff, sums, diff->total.change))
		diff->total.change = CHANGE_SLIGHT;
	if (samples_time(diff) && may_have_been_missed(diff, sums, diff->total.change))
		diff->total.change = CHANGE_NOISE;
}

static enum diff_outcome outcome_of(const struct diff *diff)
{
	const struct series *before = &diff->sides[BEFORE], *after = &diff->sides[AFTER];

	if (wait_changes_count(diff->waits, CHANGE_NEW) ||
	    wait_changes_count(diff->waits, CHANGE_WORSE) ||
	    (diff->waits && change_is_regression(diff->waits->total.change)))
		return OUTCOME_REGRESSION;
	if (!before->shows_user_code)
		return OUTCOME_INCONCLUSIVE;
	if (diff->nr_changes[CHANGE_NEW] || diff->nr_changes[CHANGE_WORSE] ||
	    change_is_regression(diff->total.change))
		return OUTCOME_REGRESSION;
	if (after->conclusive || (after->shows_user_code &&
				  after->kernel_share < before->kernel_share + MAX_KERNEL_RISE &&
				  after->cpu_time < MAX_CPU_TIME_FACTOR * before->cpu_time))
		return OUTCOME_PASS;
	return OUTCOME_INCONCLUSIVE;
}

struct diff *diff_new(struct series before, struct series after, const struct diff_options *options,
		      GError **error)
{
	const struct series sides[] = { before, after };
	struct diff *diff;

	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < sides[side].nr_runs; i++) {
			if (!check_comparable(before.runs[0], sides[side].runs[i], error))
				return NULL;
		}
	}
	diff = g_new(struct diff, 1);
	*diff = (struct diff){ { before, after },
			       .basis = rate_basis_of(sides, options),
			       .matches = findings_match(sides) };
	compare_totals(diff);
	if (samples_time(diff))
		find_lone_shares(diff);
	compare_findings(diff);
	compare_pairs(diff);
	diff->waits = wait_changes_new(diff->sides, diff->matches, options);
	diff->outcome = outcome_of(diff);
	return diff;
}

void diff_free(struct diff *diff)
{
	g_array_unref(diff->findings);
	g_array_unref(diff->pairs);
	g_clear_pointer(&diff->waits, wait_changes_free);
	g_array_unref(diff->matches);
	g_free(diff);
}
