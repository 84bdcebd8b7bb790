/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How `record --cost` finds a thread's progress, and how the gain is shared out. */
#include "util/verdict/cost.h"
#include "tests/unit.h"
#include "util/record/cost/pace.h"

#define LAPS_A_STRETCH 30

/* What a made-up thread does in a lap. Its times alone are the second half of the trial. */
struct thread {
	double speedup;
	u32 loop_length; /* in steps of 160 a lap; its register then starts again. 0: it has none */
	u32 nr_writers;	 /* of its counter in memory; 0 if it has none */
	double ticks_a_second; /* of the clock that it copies to its stack now and then */
	int waits_from;	       /* the lap alone at which it begins to spin; 0: never */
	int waits_together;    /* the laps beside the others in which it spins */
};

static struct reading reading_at(const struct thread *thread, int lap)
{
	double together = MIN(lap, LAPS_A_STRETCH), alone = lap - together;

	return (struct reading){
		(u64)lap * LAP_TIME,
		(u64)lap * LAP_TIME,
		{ (u32)(160 * (together * thread->nr_writers + alone * thread->speedup)) }
	};
}

static struct pace measure(struct thread thread)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct lap laps[2 * LAPS_A_STRETCH] = { 0 };
	struct pace_trial trial = {
		laps,
		G_N_ELEMENTS(laps),
		{ reading_at(&thread, 0), reading_at(&thread, LAPS_A_STRETCH) },
		{ reading_at(&thread, LAPS_A_STRETCH), reading_at(&thread, 2 * LAPS_A_STRETCH) },
		{ thread.nr_writers },
		2.6e9,
	};
	double counted = 0;

	for (int i = 0; i < 2 * LAPS_A_STRETCH; i++) {
		struct lap *lap = &laps[i];
		bool is_alone = i >= LAPS_A_STRETCH;

		lap->time = lap->cpu_time = (u64)(i + 1) * LAP_TIME;
		lap->waits = i < thread.waits_together ||
			     (thread.waits_from && i - LAPS_A_STRETCH + 1 >= thread.waits_from);
		counted += lap->waits ? 0
				      : 160 * (is_alone ? thread.speedup : 1) *
						g_rand_double_range(random, 0.98, 1.02);
		lap->values[0] = thread.loop_length ? (u32)counted % thread.loop_length : 0;
		lap->values[1] = g_rand_int(random);
		lap->values[MAX_REGISTERS] = lap->values[MAX_REGISTERS + 1] =
			(u32)(u64)((double)(lap->time - (u64)(i % 3) * LAP_TIME) *
				   thread.ticks_a_second / 1e9);
	}
	return pace_of(&trial);
}

#define assert_speedup(expected, ...)                                                 \
	assert_float_equal(measure((struct thread){ __VA_ARGS__ }).speedup, expected, \
			   0.02 * (expected))

TEST(a_counter_gives_the_speedup)
{
	assert_speedup(1, 1, .loop_length = UINT32_MAX);
	assert_speedup(4.5, 4.5, .loop_length = UINT32_MAX);
	assert_speedup(4.5, 4.5, .nr_writers = 1);
	assert_speedup(4.5, 4.5, .nr_writers = 3);
}

TEST(a_loop_may_start_again_but_not_in_every_lap)
{
	assert_speedup(4.5, 4.5, .loop_length = 4000);
	assert_speedup(0, 4.5, .loop_length = 960);
	assert_speedup(4.5, 4.5, .loop_length = 70, .nr_writers = 1);
}

TEST(a_clock_is_no_counter)
{
	static const double clocks[] = { 1e9, 1e6, 2.6e9, 1 << 22 };

	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		assert_speedup(0, 3, .ticks_a_second = clocks[i]);
		assert_speedup(3, 3, .loop_length = UINT32_MAX, .ticks_a_second = clocks[i]);
	}
}

TEST(time_at_a_barrier_gains_nothing)
{
	assert_speedup(4, 4, .loop_length = UINT32_MAX, .waits_from = 10);
	assert_speedup(1.6, 4, .loop_length = UINT32_MAX, .waits_from = 10, .waits_together = 15);
	assert_speedup(1, 4, .loop_length = UINT32_MAX, .waits_from = 1, .waits_together = 30);
}

TEST(a_thread_that_cannot_work_alone_is_blocked)
{
	assert_true(measure((struct thread){ 4, UINT32_MAX, .waits_from = 2 }).was_blocked);
	assert_true(measure((struct thread){ 0.1, .loop_length = UINT32_MAX }).was_blocked);
	assert_false(measure((struct thread){ 4, .loop_length = UINT32_MAX }).was_blocked);
}

/* 1,000 samples side by side, and as many alone, where it ran @speedup times as fast. */
static struct gain gain_in(struct cost cost, struct cost total, double speedup, u64 nr_storing,
			   double in_kernel)
{
	const struct coverage coverage = {
		.nr_samples = 2000,
		.nr_alone = 1000,
		.unseen.kernel = in_kernel,
		.experiment = { true, NULL, 1000, nr_storing, speedup, speedup, speedup, true },
	};
	struct gain gain;

	gain_estimate(&cost, &total, &coverage, &gain);
	return gain;
}

static double gain_of(struct cost cost, struct cost total, double speedup)
{
	return gain_in(cost, total, speedup, 0, 0).estimate;
}

TEST(findings_share_the_gain_by_the_time_that_they_lose)
{
	const struct cost large = { .timed = 600 }, small = { .timed = 200 },
			  both = { .timed = 800 };

	assert_float_equal(gain_of(both, both, 5), 5, 0.001);
	assert_float_equal(gain_of(large, both, 5), 1 / 0.4, 0.001);
	assert_float_equal(gain_of(small, both, 5), 1 / 0.8, 0.001);
}

TEST(a_line_that_is_as_busy_alone_gains_nothing)
{
	const struct cost busy = { .timed = 990, .timed_alone = 990, .timed_plain = 990 };

	assert_float_equal(gain_of(busy, busy, 1), 1, 0.001);
}

TEST(a_faint_line_is_not_credited_with_memory_bandwidth)
{
	const struct cost faint = { .timed = 5 };

	assert_true(gain_of(faint, faint, 1.8) < 1.02);
}

TEST(plain_stores_are_credited_only_with_time_at_stores)
{
	const struct cost plain = { .timed = 30, .timed_plain = 30 };

	assert_float_equal(gain_in(plain, plain, 2, 900, 0).estimate, 2, 0.001);
	assert_true(gain_in(plain, plain, 2, 900, 0).low < 1.25);
	assert_true(gain_in(plain, plain, 2, 30, 0).estimate < 1.1);
}

TEST(only_a_lock_is_credited_with_time_in_the_kernel)
{
	const struct cost lock = { .timed = 600, .timed_locks = 600 }, apart = { .timed = 600 };

	assert_float_equal(gain_in(lock, lock, 12, 0, 0.8).estimate, 12, 0.001);
	assert_true(gain_in(apart, apart, 12, 0, 0.8).estimate < 1.4);
}

TEST(without_a_counter_the_rest_of_the_program_is_the_measure)
{
	const struct cost half = { .timed = 600, .timed_alone = 200 },
			  all = { .timed = 990, .timed_alone = 950 };

	assert_float_equal(gain_of(half, half, NAN), 2, 0.001);
	assert_true(isnan(gain_of(all, all, NAN)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_counter_gives_the_speedup),
		cmocka_unit_test(a_loop_may_start_again_but_not_in_every_lap),
		cmocka_unit_test(a_clock_is_no_counter),
		cmocka_unit_test(time_at_a_barrier_gains_nothing),
		cmocka_unit_test(a_thread_that_cannot_work_alone_is_blocked),
		cmocka_unit_test(findings_share_the_gain_by_the_time_that_they_lose),
		cmocka_unit_test(a_line_that_is_as_busy_alone_gains_nothing),
		cmocka_unit_test(a_faint_line_is_not_credited_with_memory_bandwidth),
		cmocka_unit_test(plain_stores_are_credited_only_with_time_at_stores),
		cmocka_unit_test(only_a_lock_is_credited_with_time_in_the_kernel),
		cmocka_unit_test(without_a_counter_the_rest_of_the_program_is_the_measure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
