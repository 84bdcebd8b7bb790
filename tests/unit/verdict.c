/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How sure a verdict is and what a fix is worth, on either side of each threshold. */
#include "tests/unit.h"
#include "util/verdict/cost.h"

#define NR_SAMPLES 10000

/* Of false sharing, in a run of @nr_parallel timer samples. */
static struct judgement judge(struct cost cost, u64 nr_writes, u64 nr_parallel)
{
	const struct contention contention = {
		.evidence = EVIDENCE_TIMER,
		.coverage = { .nr_parallel = nr_parallel, .time_unit = 1.0 / NR_SAMPLES },
	};
	const struct causes causes = { .other_data = (double)cost.contended };

	return judgement_of(&contention, &causes, nr_writes, &cost, &cost);
}

static enum strength strength_of(u64 samples, u64 contended, u64 transfers)
{
	return judge((struct cost){ samples, contended, .transfers = transfers }, 100, NR_SAMPLES)
		.strength;
}

TEST(a_verdict_needs_the_causes_of_enough_samples)
{
	assert_int_equal(causes_verdict(&(struct causes){ .other_data = 5, .unseen = 95 }),
			 VERDICT_UNKNOWN);
	assert_int_equal(causes_verdict(&(struct causes){ .other_data = 20, .unseen = 80 }),
			 VERDICT_FALSE_SHARING);
}

static enum verdict verdict_of(double true_percent)
{
	return causes_verdict(
		&(struct causes){ .same_data = true_percent, .other_data = 100 - true_percent });
}

TEST(a_verdict_is_mixed_once_the_lesser_kind_matters)
{
	assert_int_equal(verdict_of(12), VERDICT_FALSE_SHARING);
	assert_int_equal(verdict_of(18), VERDICT_MIXED);
	assert_int_equal(verdict_of(82), VERDICT_MIXED);
	assert_int_equal(verdict_of(88), VERDICT_TRUE_SHARING);
}

TEST(strength_grows_with_the_conflicts)
{
	assert_int_equal(judge((struct cost){ .contended = 8 }, 100, 100).strength, STRENGTH_HINT);
	assert_int_equal(judge((struct cost){ .contended = 24 }, 100, 100).strength, STRENGTH_FAIR);
	assert_int_equal(strength_of(1000, 80, 0), STRENGTH_FAIR);
	assert_int_equal(strength_of(1000, 120, 0), STRENGTH_STRONG);
}

TEST(a_long_run_needs_more_conflicts)
{
	const struct cost cost = { .samples = 1000, .contended = 30 };

	assert_int_equal(judge(cost, 100, 1000).strength, STRENGTH_FAIR);
	assert_int_equal(judge(cost, 100, 50000).strength, STRENGTH_HINT);
}

TEST(transfers_confirm_a_line_unless_it_is_mostly_its_owners)
{
	assert_int_equal(strength_of(20, 8, 10), STRENGTH_HINT);
	assert_int_equal(strength_of(20, 8, 40), STRENGTH_FAIR);
	assert_int_equal(strength_of(2000, 8, 40), STRENGTH_HINT);
}

TEST(strong_evidence_has_seen_the_writer)
{
	const struct cost cost = { .samples = 1000, .contended = 500 };

	assert_int_equal(judge(cost, 2, NR_SAMPLES).strength, STRENGTH_FAIR);
	assert_int_equal(judge(cost, 20, NR_SAMPLES).strength, STRENGTH_STRONG);
}

TEST(plain_stores_cost_more_than_their_samples_show)
{
	struct cost cost = { .samples = 50, .contended = 50, .timed = 50 };

	assert_int_equal(judge(cost, 50, NR_SAMPLES).worth, WORTH_TRIFLE);
	cost.timed_plain = cost.timed;
	assert_int_equal(judge(cost, 50, NR_SAMPLES).worth, WORTH_UNCLEAR);
}

TEST(a_rare_visitor_is_not_charged_with_the_owners_time)
{
	struct access accesses[1000];
	const struct contended_line line = { .stored = accesses,
					     .nr_accesses = G_N_ELEMENTS(accesses) };

	for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
		accesses[i] = (struct access){ .tid = i < 2 ? 1 : 2, .is_timed = true };
	assert_int_equal(cost_of_line(&line).timed, 2 + 2 * 20);
}

/*
 * A line has 60% of the time, and 20% alone. The recorder's counter gave @speedup, or at most
 * @high.
 */
static struct judgement measure(double speedup, double high, double kernel, bool is_plain)
{
	const struct contention contention = {
		.evidence = EVIDENCE_TIMER,
		.coverage = { .nr_samples = 2000, .nr_alone = 1000, .unseen.kernel = kernel,
			      .experiment = { true, NULL, 1000, 0, speedup, speedup, high, true }, },
	};
	const struct cost cost = { .contended = 600,
				   .timed = 600,
				   .timed_alone = 200,
				   .timed_plain = is_plain ? 600 : 0 };

	return judgement_of(&contention, &(struct causes){ .other_data = 600 }, 600, &cost, &cost);
}

TEST(a_loose_measurement_is_no_trifle)
{
	assert_int_equal(measure(1, 1.05, 0, false).worth, WORTH_TRIFLE);
	assert_int_equal(measure(1, 2, 0, false).worth, WORTH_UNCLEAR);
}

TEST(a_gain_is_worthwhile_if_it_stands_out_from_noise)
{
	assert_true(gain_is_worthwhile(&(struct gain){ .estimate = 1.3, .low = 1.15 }));
	assert_false(gain_is_worthwhile(&(struct gain){ .estimate = 1.2, .low = 1.15 }));
	assert_false(gain_is_worthwhile(&(struct gain){ .estimate = 1.3, .low = 1.05 }));
}

TEST(even_an_exact_counter_leaves_an_interval)
{
	struct gain gain = measure(3, 3, 0, false).gain;

	assert_true(gain.low < 0.9 * gain.estimate && gain.high > 1.1 * gain.estimate);
}

TEST(a_spoilt_measure_gives_no_gain)
{
	assert_false(isnan(measure(NAN, NAN, 0, false).gain.estimate));
	assert_true(isnan(measure(NAN, NAN, 0, true).gain.estimate));
	assert_false(isnan(measure(3, 3, 0.05, true).gain.estimate));
	/* This counter covers the time in the kernel too. */
	assert_false(isnan(measure(3, 3, 0.3, true).gain.estimate));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_verdict_needs_the_causes_of_enough_samples),
		cmocka_unit_test(a_verdict_is_mixed_once_the_lesser_kind_matters),
		cmocka_unit_test(strength_grows_with_the_conflicts),
		cmocka_unit_test(a_long_run_needs_more_conflicts),
		cmocka_unit_test(transfers_confirm_a_line_unless_it_is_mostly_its_owners),
		cmocka_unit_test(strong_evidence_has_seen_the_writer),
		cmocka_unit_test(plain_stores_cost_more_than_their_samples_show),
		cmocka_unit_test(a_rare_visitor_is_not_charged_with_the_owners_time),
		cmocka_unit_test(a_loose_measurement_is_no_trifle),
		cmocka_unit_test(a_gain_is_worthwhile_if_it_stands_out_from_noise),
		cmocka_unit_test(even_an_exact_counter_leaves_an_interval),
		cmocka_unit_test(a_spoilt_measure_gives_no_gain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
