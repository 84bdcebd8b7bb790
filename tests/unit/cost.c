/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How `record --cost` finds a thread's progress, and how the gain is shared out. */
#include "util/verdict/cost.h"
#include "tests/unit.h"
#include "util/record/cost/pace.h"

#define LINE 0x10000
#define STEP (12 * MILLISECOND)

/* A thread with one line of memory. */
struct thread {
	double counted,
		counts_alone;  /* how many times as fast it counts alone; 0: it has no counter */
	double ticks_a_second; /* of the clock that it copies */
	bool has_neighbour;    /* whose counter is on its line too */
	bool spins;
	u32 line[16];
};

static bool read_line(void *context, G_GNUC_UNUSED s32 tid, u64 address, void *buffer, size_t size)
{
	struct thread *thread = context;

	if (address != LINE || size > sizeof(thread->line))
		return false;
	memcpy(buffer, thread->line, size);
	return true;
}

static void run_window(struct pace *pace, struct thread *thread, enum company company, u64 now,
		       GRand *random)
{
	const double speeds[] = { [TOGETHER] = 1, [ALONE] = thread->counts_alone, [HELD] = 0.01 };
	static const u32 neighbours_steps[] = { [TOGETHER] = 9000, [ALONE] = 5000, [HELD] = 20000 };
	u64 registers[MAX_REGISTERS] = { LINE };

	for (int i = 0; i < 12; i++) {
		registers[1] = thread->spins && company == ALONE ? 0 : g_rand_int(random);
		thread->counted += thread->counts_alone ? 1234 * speeds[company] : 0;
		pace_add_sample(pace, MILLISECOND, 0x400000, registers);
	}
	thread->line[0] = (u32)thread->counted;
	if (company != HELD)
		thread->line[1] = thread->line[2] =
			(u32)(u64)((double)now * thread->ticks_a_second / 1e9);
	thread->line[3] = thread->line[4] += thread->has_neighbour * neighbours_steps[company];
	pace_read(pace);
}

static struct attached_progress measure(struct thread thread)
{
	const struct pace_host host = { read_line, &thread, 2.6e9 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct pace *pace = pace_new(1, &host);
	struct attached_progress result;
	u64 now = 0;

	for (int window = 0; window < 24; window++) {
		enum company company = window % 3;

		run_window(pace, &thread, company, now += STEP, random);
		if (company == ALONE)
			assert_int_equal(pace_kept_working(pace, now), !thread.spins);
		pace_end_window(pace, company, now);
		run_window(pace, &thread, TOGETHER, now += STEP, random);
		pace_end_window(pace, CHANGING, now);
	}
	result = pace_result(pace);
	pace_free(pace);
	return result;
}

TEST(a_counter_gives_the_speedup)
{
	assert_in_range(measure((struct thread){ .counts_alone = 1 }).speedup, 990000, 1010000);
	assert_in_range(measure((struct thread){ .counts_alone = 4.5 }).speedup, 4450000, 4550000);
	assert_false(measure((struct thread){ .counts_alone = 1 }).spins);
}

TEST(a_clock_is_no_counter)
{
	static const double clocks[] = { 1e9, 1e6, 1e3, 2.6e9, 1 << 22 };

	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		assert_int_equal(measure((struct thread){ .ticks_a_second = clocks[i] }).speedup,
				 0);
		assert_in_range(
			measure((struct thread){ .counts_alone = 1, .ticks_a_second = clocks[i] })
				.speedup,
			990000, 1010000);
	}
}

TEST(a_neighbours_counter_is_not_its_own)
{
	assert_int_equal(measure((struct thread){ .has_neighbour = true }).speedup, 0);
	assert_in_range(
		measure((struct thread){ .counts_alone = 3, .has_neighbour = true }).speedup,
		2950000, 3050000);
}

TEST(a_thread_that_stands_still_spins)
{
	assert_true(measure((struct thread){ .counts_alone = 0.001, .spins = true }).spins);
}

/* 1,000 samples side by side, and as many alone, where it ran @speedup times as fast. */
static double gain_of(struct cost cost, struct cost total, double speedup)
{
	const struct coverage coverage = {
		.nr_samples = 2000,
		.nr_alone = 1000,
		.experiment = { true, NULL, 1000, speedup, speedup, speedup },
	};
	struct gain gain;

	return gain_estimate(&cost, &total, &coverage, &gain) ? NAN : gain.estimate;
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
		cmocka_unit_test(a_clock_is_no_counter),
		cmocka_unit_test(a_neighbours_counter_is_not_its_own),
		cmocka_unit_test(a_thread_that_stands_still_spins),
		cmocka_unit_test(findings_share_the_gain_by_the_time_that_they_lose),
		cmocka_unit_test(a_line_that_is_as_busy_alone_gains_nothing),
		cmocka_unit_test(a_faint_line_is_not_credited_with_memory_bandwidth),
		cmocka_unit_test(without_a_counter_the_rest_of_the_program_is_the_measure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
