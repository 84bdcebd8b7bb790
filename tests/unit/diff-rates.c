/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The statistics behind `diff`. */
#include <math.h>

#include "tests/unit.h"
#include "util/views/diff/diff.h"

#define ONE_RUN(run) series_of((const struct findings *[]){ &(run) }, 1)

static struct findings hardware(u64 samples, u64 contended, double duration, double period)
{
	return (struct findings){
		.samples = samples, .contended = contended, .duration = duration, .period = period
	};
}

static struct findings timer(u64 parallel, u64 contended)
{
	return (struct findings){ .evidence = EVIDENCE_TIMER,
				  .samples = 100000,
				  .parallel = parallel,
				  .contended = contended };
}

/* Compares all the contention of two runs. */
static struct rate_change compare(struct findings before, struct findings after)
{
	const struct series runs[] = { ONE_RUN(before), ONE_RUN(after) };
	struct rate_basis basis =
		rate_basis_of(runs, &(struct diff_options){ .threshold = DEFAULT_THRESHOLD });

	return rate_compare(&basis, before.contended, after.contended);
}

static struct rate_change compare_equal_runs(u64 before, u64 after)
{
	return compare(hardware(10000 + before, before, 1, 100),
		       hardware(10000 + after, after, 1, 100));
}

TEST(the_interval_is_wilsons)
{
	/* The p for which (60 - 100 p)^2 = 2.576^2 * 100 p (1 - p) are 0.47140 and 0.71615. */
	struct rate_change change = compare_equal_runs(40, 60);

	assert_float_equal(change.low, 0.47140 / (1 - 0.47140), 0.001);
	assert_float_equal(change.high, 0.71615 / (1 - 0.71615), 0.001);
	assert_float_equal(change.rate[AFTER], 6000, 0.001);
	assert_true(isinf(compare_equal_runs(0, 5).high));
}

TEST(each_change_has_its_word)
{
	static const struct {
		u64 before, after;
		const char *word;
	} cases[] = {
		{ 0, 0, "noise" },	 { 0, 13, "noise" },	   { 0, 14, "new" },
		{ 13, 0, "noise" },	 { 14, 0, "gone" },	   { 4, 12, "noise" },
		{ 1000, 1100, "noise" }, { 1000, 1200, "slight" }, { 1000, 1600, "slight" },
		{ 1000, 1700, "worse" }, { 1700, 1000, "better" }, { 1600, 1000, "slight" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(
			change_words[compare_equal_runs(cases[i].before, cases[i].after).change],
			cases[i].word);
	assert_int_equal(compare(timer(5000, 1000), timer(5000, 2000)).change, CHANGE_SLIGHT);
	assert_int_equal(compare(timer(5000, 1000), timer(5000, 2500)).change, CHANGE_WORSE);
	assert_int_equal(compare(timer(5000, 0), timer(5000, 26)).change, CHANGE_NOISE);
	assert_int_equal(compare(timer(5000, 0), timer(5000, 27)).change, CHANGE_NEW);
}

TEST(a_large_share_is_worse_once_the_rest_halves)
{
	assert_int_equal(compare(timer(5000, 3000), timer(5000, 4000)).change, CHANGE_SLIGHT);
	assert_int_equal(compare(timer(5000, 3000), timer(5000, 4400)).change, CHANGE_WORSE);
	assert_int_equal(compare(timer(5000, 4400), timer(5000, 3000)).change, CHANGE_BETTER);
	assert_int_equal(compare(timer(200, 120), timer(200, 176)).change, CHANGE_SLIGHT);
	assert_int_equal(compare(timer(5000, 4650), timer(5000, 4950)).change, CHANGE_SLIGHT);
	assert_int_equal(compare(hardware(5000, 3500, 0, 0), hardware(5000, 4500, 0, 0)).change,
			 CHANGE_WORSE);
}

/* What becomes of a finding in 10,000 samples, when another with @gone conflicts goes. */
static enum change change_beside(u64 gone, u64 count_before, u64 count_after)
{
	struct finding_field stays = { .key = "stays", .named = true, .writes = 1 }, goes = stays;
	struct finding first[] = {
		{ .contended = count_before, .time_share = NAN, .fields = &stays, .nr_fields = 1 },
		{ .contended = gone, .fields = &goes, .nr_fields = 1 }
	};
	struct finding second = first[0];
	struct findings before = timer(10000, count_before + gone),
			after = timer(10000, count_after);
	AUTO(diff_free) struct diff *diff = NULL;

	goes.key = "goes";
	second.contended = count_after;
	before.findings = first;
	before.nr_findings = G_N_ELEMENTS(first);
	after.findings = &second;
	after.nr_findings = 1;
	diff = diff_new(ONE_RUN(before), ONE_RUN(after), &(struct diff_options){ .threshold = 100 },
			NULL);
	assert_int_equal(diff->nr_changes[CHANGE_GONE], 1);
	return diff->nr_changes[CHANGE_WORSE]
		       ? CHANGE_WORSE
		       : g_array_index(diff->findings, struct finding_change, 1).rates.change;
}

TEST(a_finding_may_fill_the_time_that_a_fix_frees)
{
	/* 70% and 20% of the time; then 20 of the 30 that are left. */
	assert_int_equal(change_beside(4900, 400, 4444), CHANGE_IN_STEP);
	assert_int_equal(change_beside(100, 400, 4444), CHANGE_WORSE);
	assert_int_equal(change_beside(4900, 100, 4444), CHANGE_WORSE);
}

TEST(length_period_and_load_do_not_count)
{
	struct findings base = hardware(9000, 3000, 2, 400);

	assert_int_equal(compare(base, hardware(90000, 30000, 20, 400)).change, CHANGE_NOISE);
	assert_int_equal(compare(base, hardware(90000, 30000, 2, 40)).change, CHANGE_NOISE);
	assert_int_equal(compare(base, hardware(90000, 30000, 0, 0)).change, CHANGE_NOISE);
	assert_int_equal(compare(timer(900, 300), timer(90000, 30000)).change, CHANGE_NOISE);
	/* The machine was busy with something else for most of the first run. */
	assert_int_equal(compare(hardware(9000, 3000, 8, 400), base).change, CHANGE_IN_STEP);
	/* A run that is too short to show a finding does not clear it. */
	assert_int_equal(compare(timer(90000, 900), timer(100, 0)).change, CHANGE_NOISE);
	assert_int_equal(compare(timer(90000, 900), timer(0, 0)).change, CHANGE_NOISE);
}

TEST(an_unsteady_run_proves_less)
{
	u64 steady[] = { 17, 17, 17, 17, 17, 17, 17, 17, 17, 17 };
	u64 unsteady[] = { 6, 2, 8, 64, 48, 24, 6, 0, 10, 2 };
	struct finding finding = { .timeline = steady, .nr_slices = G_N_ELEMENTS(steady) };
	struct findings run = timer(1600, 170);

	run.findings = &finding;
	run.nr_findings = 1;
	assert_int_equal(compare(run, timer(1000, 330)).change, CHANGE_WORSE);
	finding.timeline = unsteady;
	assert_int_equal(compare(run, timer(1000, 330)).change, CHANGE_SLIGHT);
	assert_int_equal(compare(run, timer(1000, 600)).change, CHANGE_WORSE);
	assert_int_equal(compare(timer(1000, 0), run).change, CHANGE_NEW);
}

/* One finding with 30 conflicts in 600 samples, and then 500 in @samples. */
static enum diff_outcome outcome_after(u64 samples, bool lock)
{
	struct finding_field field = { .key = "account", .named = true, .writes = 1, .lock = lock };
	struct finding first = {
		.contended = 30, .samples = 600, .time_share = 0.2, .fields = &field, .nr_fields = 1
	};
	struct finding second = first;
	struct findings before = timer(2000, 30), after;
	AUTO(diff_free) struct diff *diff = NULL;

	second.contended = 500;
	second.samples = samples;
	before.conclusive = true;
	before.findings = &first;
	before.nr_findings = 1;
	after = before;
	after.contended = second.contended;
	after.findings = &second;
	diff = diff_new(ONE_RUN(before), ONE_RUN(after), &(struct diff_options){ .threshold = 100 },
			NULL);
	return diff->outcome;
}

TEST(a_lock_must_also_take_more_time)
{
	assert_int_equal(outcome_after(1800, false), OUTCOME_REGRESSION);
	assert_int_equal(outcome_after(3600, true), OUTCOME_PASS);
	assert_int_equal(outcome_after(6000, true), OUTCOME_REGRESSION);
}

/* A run of 10,000 parallel samples, with a finding on a lock called @key if it has @conflicts. */
struct run {
	struct findings findings;
	struct finding finding;
	struct finding_field field;
	struct finding_pair pair;
};

static const struct findings *make_run(struct run *run, const char *key, u64 conflicts,
				       double limit)
{
	run->field = (struct finding_field){
		.key = key, .type = "pthread_mutex_t", .named = true, .writes = 1, .lock = true
	};
	run->pair =
		(struct finding_pair){ "pthread_mutex_lock", "pthread_mutex_unlock", conflicts };
	run->finding = (struct finding){ .contended = conflicts,
					 .samples = conflicts,
					 .time_share = (double)conflicts / 10000,
					 .fields = &run->field,
					 .nr_fields = 1,
					 .pairs = &run->pair,
					 .nr_pairs = 1 };
	run->findings = timer(10000, conflicts);
	run->findings.conclusive = true;
	run->findings.detection_limit = limit;
	run->findings.findings = &run->finding;
	run->findings.nr_findings = conflicts > 0;
	return &run->findings;
}

static struct diff *diff_of(const struct findings *const *runs, size_t nr_each)
{
	return diff_new(series_of(runs, nr_each), series_of(runs + nr_each, nr_each),
			&(struct diff_options){ .threshold = DEFAULT_THRESHOLD }, NULL);
}

static enum diff_outcome outcome_of(const struct findings *before, const struct findings *after)
{
	AUTO(diff_free)
	struct diff *diff = diff_of((const struct findings *[]){ before, after }, 1);

	return diff->outcome;
}

TEST(a_finding_is_new_only_if_the_other_run_could_have_seen_it)
{
	struct run before, after;

	make_run(&after, "lock", 300, 0.005);
	assert_int_equal(outcome_of(make_run(&before, "lock", 0, 0.05), &after.findings),
			 OUTCOME_PASS);
	assert_int_equal(outcome_of(make_run(&before, "lock", 0, 0.02), &after.findings),
			 OUTCOME_REGRESSION);
	after.finding.nr_lines = 100;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_PASS);
	/* However thinly it is spread, no run overlooks a quarter of its time. */
	make_run(&after, "lock", 2500, 0.005);
	after.finding.nr_lines = 10000;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_REGRESSION);
	after.finding.time_share = 0.15;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_PASS);
}

TEST(a_lock_is_the_same_under_a_better_name)
{
	struct run plain, with_chains;

	make_run(&plain, "pthread_mutex_t", 900, 0.005);
	make_run(&with_chains, "item_locks[]", 1000, 0.005);
	assert_int_equal(outcome_of(&plain.findings, &with_chains.findings), OUTCOME_PASS);
	assert_int_equal(outcome_of(&with_chains.findings, &plain.findings), OUTCOME_PASS);
	with_chains.pair.reader = "spin_lock";
	assert_int_equal(outcome_of(&plain.findings, &with_chains.findings), OUTCOME_REGRESSION);
}

static enum change change_over(const u64 conflicts[6])
{
	AUTO(diff_free) struct diff *diff = NULL;
	const struct findings *all[6];
	struct run runs[6];

	for (size_t i = 0; i < 6; i++)
		all[i] = make_run(&runs[i], "lock", conflicts[i], 0.005);
	diff = diff_of(all, 3);
	assert_int_equal(diff->findings->len, 1);
	return g_array_index(diff->findings, struct finding_change, 0).rates.change;
}

TEST(the_spread_of_several_runs_sets_the_noise)
{
	assert_int_equal(change_over((u64[]){ 500, 510, 490, 1500, 1520, 1480 }), CHANGE_WORSE);
	assert_int_equal(change_over((u64[]){ 100, 1200, 200, 3500, 300, 700 }), CHANGE_NOISE);
	assert_int_equal(change_over((u64[]){ 0, 0, 0, 500, 600, 400 }), CHANGE_NEW);
	assert_int_equal(change_over((u64[]){ 0, 0, 0, 0, 1500, 0 }), CHANGE_NOISE);
}

TEST(user_code_is_compared_while_the_kernels_time_stays)
{
	struct run before, after;

	make_run(&before, "lock", 0, 0.005);
	before.findings.conclusive = false;
	before.findings.doubt = DOUBT_KERNEL;
	before.findings.unseen.kernel = 0.7;
	before.findings.cpu_time = 10;
	after = before;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_PASS);
	after.findings.cpu_time = 20;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_INCONCLUSIVE);
	after = before;
	after.findings.unseen.kernel = 0.85;
	assert_int_equal(outcome_of(&before.findings, &after.findings), OUTCOME_INCONCLUSIVE);
}

static u64 poisson(GRand *random, double mean)
{
	double left = mean + log(1 - g_rand_double(random));
	u64 count = 0;

	for (; left > 0; count++)
		left += log(1 - g_rand_double(random));
	return count;
}

TEST(chance_is_not_a_regression_and_a_tripling_is)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int nr_false_alarms = 0, nr_caught = 0;

	for (int i = 0; i < 10000; i++) {
		double mean = 1 + i % 100;
		u64 before = poisson(random, mean), after = poisson(random, mean);

		nr_false_alarms += change_is_regression(compare_equal_runs(before, after).change);
	}
	assert_in_range(nr_false_alarms, 0, 5);
	for (int i = 0; i < 1000; i++) {
		u64 before = poisson(random, 100), after = poisson(random, 300);

		nr_caught += compare_equal_runs(before, after).change == CHANGE_WORSE;
	}
	assert_in_range(nr_caught, 995, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_is_wilsons),
		cmocka_unit_test(each_change_has_its_word),
		cmocka_unit_test(a_large_share_is_worse_once_the_rest_halves),
		cmocka_unit_test(a_finding_may_fill_the_time_that_a_fix_frees),
		cmocka_unit_test(length_period_and_load_do_not_count),
		cmocka_unit_test(an_unsteady_run_proves_less),
		cmocka_unit_test(a_lock_must_also_take_more_time),
		cmocka_unit_test(a_finding_is_new_only_if_the_other_run_could_have_seen_it),
		cmocka_unit_test(a_lock_is_the_same_under_a_better_name),
		cmocka_unit_test(the_spread_of_several_runs_sets_the_noise),
		cmocka_unit_test(user_code_is_compared_while_the_kernels_time_stays),
		cmocka_unit_test(chance_is_not_a_regression_and_a_tripling_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
