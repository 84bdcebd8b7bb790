/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The statistics behind `diff --run` and `fix`, on simulated machines. */
#include <math.h>

#include "tests/unit.h"
#include "util/record/trial/trial.h"

#define NR_TRIALS 400

struct machine {
	double work[NR_SIDES]; /* seconds of a run at full speed */
	double jitter;	       /* a run takes up to this share more or less */
	double jump_time;    /* mean seconds between jumps of the speed, of up to fivefold; or 0 */
	size_t stall_period; /* AFTER takes ten times as long in one of so many pairs; or 0 */
	double second_gain;  /* the second run of a pair is faster by this share */

	double slowness, time;
	size_t nr_runs, nr_new_first;
};

static bool simulate(void *context, enum side side, double measures[NR_MEASURES],
		     G_GNUC_UNUSED GError **error)
{
	struct machine *machine = context;
	double work = machine->work[side] * (1 + machine->jitter * g_random_double_range(-1, 1));
	bool is_second = machine->nr_runs++ % 2;
	double time = 0;

	machine->nr_new_first += !is_second && side == AFTER;
	work *= 1 - machine->second_gain * is_second;
	if (side == AFTER && machine->stall_period &&
	    (machine->nr_runs - 1) / 2 % machine->stall_period == 1)
		work *= 10;
	while (machine->jump_time) {
		double steady = -machine->jump_time * log(1 - g_random_double());

		if (steady >= work * machine->slowness)
			break;
		time += steady;
		work -= steady / machine->slowness;
		machine->slowness = pow(5, g_random_double());
	}
	time += work * machine->slowness;
	machine->time += time;
	measures[MEASURE_WALL] = time;
	measures[MEASURE_CPU] = 2 * time;
	measures[MEASURE_SCORE] = side == AFTER ? 300 : 100;
	return true;
}

static void show_nothing(G_GNUC_UNUSED const struct trial *trial)
{
}

static struct trial try(struct machine *machine, struct trial_options options)
{
	struct trial trial;

	machine->slowness = 1;
	options.tolerance = options.tolerance ?: DEFAULT_TOLERANCE;
	assert_true(trial_run(&trial, &options,
			      &(struct contestants){ simulate, machine, false, show_nothing },
			      NULL));
	return trial;
}

/* Percentages of many trials. */
struct tally {
	double changes[NR_SPEED_CHANGES], covered;
};

static struct tally try_often(struct machine model, struct trial_options options)
{
	double truth = model.work[BEFORE] / model.work[AFTER];
	struct tally tally = { 0 };

	g_random_set_seed(1);
	for (int i = 0; i < NR_TRIALS; i++) {
		struct machine machine = model;
		struct trial trial = try(&machine, options);
		struct speedup wall = trial.speedups[MEASURE_WALL];

		tally.changes[trial.change] += 100.0 / NR_TRIALS;
		tally.covered += wall.low <= truth && truth <= wall.high ? 100.0 / NR_TRIALS : 0;
	}
	print_message("faster %.1f%%, slower %.1f%%, same %.1f%%; the interval holds in %.1f%%\n",
		      tally.changes[SPEED_FASTER], tally.changes[SPEED_SLOWER],
		      tally.changes[SPEED_SAME], tally.covered);
	return tally;
}

TEST(the_interval_runs_between_two_of_the_ratios)
{
	const double ratios[] = { 5, 1, 4, 2, 7, 3, 6, 9, 12, 10, 8, 11 };
	struct speedup six = speedup_of(ratios, 6), seven = speedup_of(ratios, 7);
	struct speedup eleven = speedup_of(ratios, 11), twelve = speedup_of(ratios, 12);

	/* The odds against a fair coin: 14.4 for 0 of 6, 26.8 for 0 of 7, 16.4 and 28.7 for 1. */
	assert_int_equal(SPEEDUP_MIN_PAIRS, 7);
	assert_true(six.low == 0 && isinf(six.high));
	assert_float_equal(six.estimate, sqrt(3 * 4), 1e-6);
	assert_true(seven.low == 1 && seven.estimate == 4 && seven.high == 7);
	assert_true(eleven.low == 1 && eleven.high == 12);
	assert_true(twelve.low == 2 && twelve.high == 11);
}

/* Not simulated: it follows the chance of every sequence of wins and losses of equal builds. */
TEST(looking_after_every_pair_keeps_the_confidence)
{
	enum {
		PAIRS = 150
	};
	double chances[PAIRS + 1] = { 1 }, ratios[PAIRS], wrong = 0;

	for (size_t count = 1; count <= PAIRS; count++) {
		struct speedup speedup;

		for (size_t wins = count; wins; wins--)
			chances[wins] = (chances[wins] + chances[wins - 1]) / 2;
		chances[0] /= 2;
		ratios[count - 1] = (double)count;
		speedup = speedup_of(ratios, count);
		for (size_t below = 0; below <= count; below++) {
			double truth = (double)below + 0.5;

			if (truth < speedup.low || truth > speedup.high) {
				wrong += chances[below];
				chances[below] = 0;
			}
		}
	}
	print_message("some interval misses with the chance %.4f\n", wrong);
	assert_true(wrong > 0.02 && wrong <= 0.05);
}

TEST(equal_builds_pass_while_the_speed_jumps)
{
	const struct machine machines[] = {
		{ { 0.2, 0.2 }, .jitter = 0.1, .jump_time = 3 },
		{ { 2, 2 }, .jitter = 0.1, .jump_time = 1 },
		{ { 0.5, 0.5 }, .jitter = 0.02, .second_gain = 0.3 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		struct tally tally = try_often(machines[i], (struct trial_options){ 0 });

		assert_true(tally.changes[SPEED_SLOWER] < 3 && tally.changes[SPEED_FASTER] < 3);
		assert_true(tally.covered >= SPEEDUP_CONFIDENCE);
	}
}

TEST(a_quarter_more_time_is_caught_while_the_speed_jumps)
{
	struct tally tally =
		try_often((struct machine){ .work = { 0.2, 0.25 }, 0.1, .jump_time = 3 },
			  (struct trial_options){ 0 });

	assert_true(tally.changes[SPEED_SLOWER] >= 95);
	assert_true(tally.covered >= SPEEDUP_CONFIDENCE);
	tally = try_often((struct machine){ .work = { 2, 2.5 }, .jitter = 0.15 },
			  (struct trial_options){ 0 });
	assert_true(tally.changes[SPEED_SLOWER] >= 95);
}

TEST(a_clear_answer_ends_the_trial)
{
	struct machine machine = { .work = { 3, 1 } };
	struct trial trial = try(&machine, (struct trial_options){ 0 });

	assert_int_equal(trial.change, SPEED_FASTER);
	assert_int_equal(trial.nr_pairs, SPEEDUP_MIN_PAIRS);
	assert_int_equal(machine.nr_runs, 2 * (1 + SPEEDUP_MIN_PAIRS));
	assert_string_equal(speedup_text(trial.speedups[MEASURE_CPU]).text, "3.00x (3.00 to 3.00)");
	assert_true(trial.medians[BEFORE][MEASURE_CPU] == 6 && trial.seconds == 32);
	trial = try(&(struct machine){ .work = { 1, 1.03 } }, (struct trial_options){ 0 });
	assert_true(trial.change == SPEED_SAME && trial_outcome(&trial) == OUTCOME_PASS);
	trial = try(&(struct machine){ .work = { 1, 1.03 } },
		    (struct trial_options){ .tolerance = 2 });
	assert_true(trial.change == SPEED_SLOWER && trial_outcome(&trial) == OUTCOME_REGRESSION);
}

TEST(a_build_that_mostly_wins_but_loses_in_sum_is_not_faster)
{
	struct machine machine = { .work = { 0.2, 0.1 }, .stall_period = 6 };
	struct trial trial = try(&machine, (struct trial_options){ 0 });

	assert_true(trial.speedups[MEASURE_WALL].low > 1);
	assert_int_equal(trial.change, SPEED_UNCLEAR);
}

TEST(the_budget_holds_and_only_the_default_stretches)
{
	struct machine machine = { .work = { 1, 2 } };
	struct trial trial = try(&machine, (struct trial_options){ .budget = 20 });

	assert_true(machine.time == 18 && trial.nr_pairs == 5);
	assert_int_equal(trial_outcome(&trial), OUTCOME_INCONCLUSIVE);
	trial = try(&(struct machine){ .work = { 100, 200 } }, (struct trial_options){ 0 });
	assert_int_equal(trial.change, SPEED_SLOWER);
}

TEST(a_coin_decides_the_order)
{
	struct machine machine = { .work = { 0.01, 0.01 }, .jitter = 0.9 };

	g_random_set_seed(1);
	try(&machine, (struct trial_options){ .budget = 4, .tolerance = 0.001 });
	assert_in_range(machine.nr_runs, 360, 440);
	assert_in_range(machine.nr_new_first, 75, 125);
}

TEST(a_score_decides_instead_of_the_time)
{
	struct trial_options options = { .score = "ops" };
	struct trial trial = try(&(struct machine){ .work = { 1, 2 } }, options);

	assert_true(trial.change == SPEED_FASTER && trial.speedups[MEASURE_SCORE].estimate == 3);
	assert_true(trial.speedups[MEASURE_WALL].estimate == 0.5);
	options.lower_is_better = true;
	assert_int_equal(try(&(struct machine){ .work = { 2, 1 } }, options).change, SPEED_SLOWER);
}

TEST(a_search_for_a_gain_gives_up_early_but_keeps_real_ones)
{
	const struct trial_options options = { .seeks_gain = true };

	assert_int_equal(try(&(struct machine){ .work = { 2, 2 } }, options).nr_pairs, 3);
	assert_true(try_often((struct machine){ .work = { 2, 2 }, 0.1, .jump_time = 5 }, options)
			    .changes[SPEED_FASTER] < 3);
	assert_true(
		try_often((struct machine){ .work = { 0.6, 0.2 }, 0.1, .jump_time = 5 }, options)
			.changes[SPEED_FASTER] >= 95);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_runs_between_two_of_the_ratios),
		cmocka_unit_test(looking_after_every_pair_keeps_the_confidence),
		cmocka_unit_test(equal_builds_pass_while_the_speed_jumps),
		cmocka_unit_test(a_quarter_more_time_is_caught_while_the_speed_jumps),
		cmocka_unit_test(a_clear_answer_ends_the_trial),
		cmocka_unit_test(a_build_that_mostly_wins_but_loses_in_sum_is_not_faster),
		cmocka_unit_test(the_budget_holds_and_only_the_default_stretches),
		cmocka_unit_test(a_coin_decides_the_order),
		cmocka_unit_test(a_score_decides_instead_of_the_time),
		cmocka_unit_test(a_search_for_a_gain_gives_up_early_but_keeps_real_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
