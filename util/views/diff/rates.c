/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/diff/rates.h"

#include <math.h>

const char *const change_words[] = {
	"new", "worse", "gone", "better", "in-step", "slight", "noise"
};
const char *const rate_unit_words[] = { "per-second", "of-samples", "of-parallel-samples" };

static enum rate_unit common_unit(const struct series sides[NR_SIDES])
{
	if (evidence_kind(sides[BEFORE].runs[0]->evidence)->inferred)
		return RATE_OF_PARALLEL_SAMPLES;
	for (enum side side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < sides[side].nr_runs; i++) {
			if (!(sides[side].runs[i]->period > 0 && sides[side].runs[i]->duration > 0))
				return RATE_OF_SAMPLES;
		}
	}
	return RATE_PER_SECOND;
}

static double samples_of(const struct findings *run, enum rate_unit unit)
{
	return (double)(unit == RATE_OF_PARALLEL_SAMPLES ? run->parallel : run->samples);
}

static double exposure_of(const struct findings *run, enum rate_unit unit)
{
	return unit == RATE_PER_SECOND ? run->duration / run->period : samples_of(run, unit);
}

/* By the method of batch means: how much the tenths of @run differ, less what chance explains. */
static double drift_of(const struct findings *run, double samples_per_event)
{
	double batches[NR_BATCHES] = { 0 }, total = 0, squares = 0, variance;

	for (size_t i = 0; i < run->nr_findings; i++) {
		const struct finding *finding = &run->findings[i];

		for (size_t j = 0; j < finding->nr_slices; j++) {
			batches[j * NR_BATCHES / finding->nr_slices] +=
				(double)finding->timeline[j];
			total += (double)finding->timeline[j];
		}
	}
	if (total <= 0)
		return 0;
	for (size_t i = 0; i < NR_BATCHES; i++)
		squares += pow(batches[i] * NR_BATCHES / total - 1, 2);
	variance = squares / (NR_BATCHES - 1) / NR_BATCHES;
	return CLAMP(variance - samples_per_event / total, 0, MAX_DRIFT);
}

struct rate_basis rate_basis_of(const struct series sides[NR_SIDES],
				const struct diff_options *options)
{
	struct rate_basis basis = { .options = *options, .unit = common_unit(sides) };
	bool timer = basis.unit == RATE_OF_PARALLEL_SAMPLES;

	basis.is_bounded = basis.unit != RATE_PER_SECOND;
	if (options->threshold < 0)
		basis.options.threshold = timer ? TIMER_THRESHOLD : HARDWARE_THRESHOLD;
	basis.samples_per_event = evidence_kind(sides[BEFORE].runs[0]->evidence)->samples_a_meeting;
	for (enum side side = 0; side < NR_SIDES; side++) {
		const struct series *series = &sides[side];

		for (size_t i = 0; i < series->nr_runs; i++) {
			basis.samples[side] += samples_of(series->runs[i], basis.unit);
			basis.exposure[side] += exposure_of(series->runs[i], basis.unit);
		}
		basis.uncontended[side] = basis.samples[side] - (double)series->contended;
		if (timer && series->nr_runs == 1)
			basis.drift[side] = drift_of(series->runs[0], basis.samples_per_event);
	}
	return basis;
}

/* The squared deviations of the runs' rates over their mean's square, less what chance explains. */
static double excess_squares(const struct rate_basis *basis, const struct series *series,
			     const u64 *counts)
{
	double count = (double)series->nr_runs, sum = 0, squares = 0, total = 0;

	for (size_t i = 0; i < series->nr_runs; i++) {
		double exposure = exposure_of(series->runs[i], basis->unit);
		double rate = exposure > 0 ? (double)counts[i] / exposure : 0;

		sum += rate;
		squares += rate * rate;
		total += (double)counts[i];
	}
	if (sum <= 0)
		return NAN;
	return MAX(squares * count * count / (sum * sum) - count -
			   (count - 1) * count * basis->samples_per_event / total,
		   0);
}

struct rate_basis rate_basis_with_spread(const struct rate_basis *basis,
					 const struct series sides[NR_SIDES], const u64 *counts)
{
	struct rate_basis result = *basis;
	double squares = 0, freedom = 0;

	for (enum side side = 0; side < NR_SIDES; counts += sides[side++].nr_runs) {
		double excess = excess_squares(basis, &sides[side], counts);

		for (size_t i = 0; i < sides[side].nr_runs; i++)
			result.is_patchy |= !counts[i] && !isnan(excess);
		squares += isnan(excess) ? 0 : excess;
		freedom += isnan(excess) ? 0 : (double)sides[side].nr_runs - 1;
	}
	result.has_spread = freedom > 0;
	for (enum side side = 0; result.has_spread && side < NR_SIDES; side++)
		result.drift[side] = squares / freedom * (1 + FEW_RUNS_MARGIN / freedom) /
				     (double)sides[side].nr_runs;
	return result;
}

/*
 * The least ratio of the means behind two Poisson counts. Given their sum, @count is binomial, so
 * this is the lower end of Wilson's score interval, as odds.
 */
static double least_ratio(double count, double other)
{
	double margin;

	if (count <= 0)
		return 0;
	margin = Z_99 * sqrt(count * other / (count + other) + Z_99 * Z_99 / 4);
	return (count + Z_99 * Z_99 / 2 - margin) / (other + Z_99 * Z_99 / 2 + margin);
}

/* The least factor by which @side's rate exceeds the other's. */
static double least_rise(const struct rate_basis *basis, const u64 count[NR_SIDES], enum side side,
			 const double exposure[NR_SIDES])
{
	double events[NR_SIDES], worth[NR_SIDES];

	if (!(exposure[BEFORE] > 0 && exposure[AFTER] > 0))
		return 0;
	for (enum side each = 0; each < NR_SIDES; each++) {
		/* Drift moves a rate. It brings a finding out of nothing only if runs show that. */
		double drift = basis->is_patchy || (count[BEFORE] && count[AFTER])
				       ? basis->drift[each]
				       : 0;
		double per_event =
			basis->samples_per_event + drift * (double)(count[each] ?: count[!each]);

		events[each] = (double)count[each] / per_event;
		worth[each] = per_event / exposure[each];
	}
	return least_ratio(events[side], events[!side]) * worth[side] / worth[!side];
}

static bool is_negligible(const struct rate_basis *basis, const u64 count[NR_SIDES])
{
	double share = basis->options.min_share / 100;

	return (double)count[BEFORE] < share * basis->samples[BEFORE] &&
	       (double)count[AFTER] < share * basis->samples[AFTER];
}

/*
 * The least factor by which the samples that @count leaves over are fewer on @side. Drift is left
 * out: it comes mostly from a busy scheduler, and a share cannot swing as far as it suggests here.
 */
static double least_fall_of_rest(const struct rate_basis *basis, const u64 count[NR_SIDES],
				 enum side side)
{
	double events[NR_SIDES];

	for (enum side each = 0; each < NR_SIDES; each++) {
		double rest = MAX(basis->samples[each] - (double)count[each], 0);

		events[each] =
			(rest + REST_MARGIN * basis->samples[each]) / basis->samples_per_event;
	}
	return least_ratio(events[!side], events[side]) * basis->samples[side] /
	       basis->samples[!side];
}

/* A share of over a half cannot double, but the rest can halve. */
static double least_change(const struct rate_basis *basis, const u64 count[NR_SIDES],
			   enum side side)
{
	double rise = least_rise(basis, count, side, basis->exposure);

	if (!basis->is_bounded || !count[!side] || rise <= (basis->has_spread ? 1 : 0))
		return rise;
	return MAX(rise, least_fall_of_rest(basis, count, side));
}

/*
 * Timer samples share out the threads' time, so what a finding took goes to the others when it is
 * gone. A conflict needs two threads at once: shares of conflicts are squares of shares of time.
 */
static bool fills_freed_time(const struct rate_basis *basis, const u64 count[NR_SIDES],
			     enum side side, double needed)
{
	enum side lower = !side;
	u64 expected[NR_SIDES] = { count[BEFORE], count[AFTER] };
	double time_left = 1 - sqrt(basis->lone_share[lower]);

	expected[lower] =
		(u64)MIN((double)count[lower] / (time_left * time_left), basis->samples[lower]);
	return basis->lone_share[lower] > 0 && least_change(basis, expected, side) <= needed;
}

/* Once one bottleneck is gone the program runs faster, and meets the others more often. */
static bool keeps_pace_with_work(const struct rate_basis *basis, const u64 count[NR_SIDES],
				 enum side side, double needed)
{
	return MIN(basis->uncontended[BEFORE], basis->uncontended[AFTER]) >= MIN_UNCONTENDED &&
	       least_rise(basis, count, side, basis->uncontended) <= needed;
}

/* Judges the counts on the supposition that @side has the higher rate. */
static enum change judge_rise(const struct rate_basis *basis, const u64 count[NR_SIDES],
			      enum side side)
{
	double factor = least_change(basis, count, side);
	bool alone = !count[!side];
	double needed = alone ? PRESENCE_FACTOR : 1 + basis->options.threshold / 100;

	if (factor <= (alone ? needed : 1))
		return CHANGE_NOISE;
	if (factor <= needed || is_negligible(basis, count))
		return CHANGE_SLIGHT;
	if (alone)
		return side == AFTER ? CHANGE_NEW : CHANGE_GONE;
	if (keeps_pace_with_work(basis, count, side, needed) ||
	    fills_freed_time(basis, count, side, needed))
		return CHANGE_IN_STEP;
	return side == AFTER ? CHANGE_WORSE : CHANGE_BETTER;
}

struct rate_change rate_compare(const struct rate_basis *basis, u64 before, u64 after)
{
	struct rate_change result = { .count = { before, after } };
	double least_fall = least_rise(basis, result.count, BEFORE, basis->exposure);

	for (enum side side = 0; side < NR_SIDES; side++) {
		if (basis->exposure[side] > 0)
			result.rate[side] = (double)result.count[side] / basis->exposure[side];
	}
	result.low = least_rise(basis, result.count, AFTER, basis->exposure);
	result.high = least_fall > 0 ? 1 / least_fall : INFINITY;
	result.change = judge_rise(basis, result.count,
				   result.rate[AFTER] > result.rate[BEFORE] ? AFTER : BEFORE);
	return result;
}
