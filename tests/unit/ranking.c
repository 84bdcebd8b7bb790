/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rank and the worth of locks, by all that they cost. */
#include "tests/unit.h"
#include "util/advice/describe/describe.h"
#include "util/advice/time-spent.h"

static u64 address = 0x1000;
static struct finding_field lock_field = { .lock = true };

static struct finding line(const char *title, double time_share)
{
	return (struct finding){ .title = title,
				 .time_share = time_share,
				 .samples = 100,
				 .lines = &address,
				 .nr_lines = 1 };
}

/* Its own line makes it look a trifle. */
static struct finding lock(const char *title, const struct finding_wait *wait)
{
	struct finding finding = line(title, 0.005);

	finding.worth = WORTH_TRIFLE;
	finding.wait = wait;
	finding.fields = &lock_field;
	finding.nr_fields = 1;
	return finding;
}

static struct findings *run_of(struct finding *list, size_t count, const struct thread_time *time,
			       double kernel)
{
	struct findings *findings = findings_new();

	findings->findings = list;
	findings->nr_findings = count;
	findings->thread_time = time;
	findings->unseen.kernel = kernel;
	return findings;
}

TEST(a_lock_moves_up_past_what_costs_less)
{
	const struct finding_wait wait = { .seconds = 0.8, .kernel_seconds = 0.4 };
	const struct thread_time time = { .running = 10, .on_locks = 0.8 };
	struct finding list[] = { line("a", 0.3), line("b", 0.1), line("c", 0.05),
				  lock("d", &wait) };
	AUTO(findings_free) struct findings *findings = run_of(list, 4, &time, 0.04);
	struct overall overall = { .joint_ranks = BIT(0) | BIT(1) };

	rank_findings(findings, &overall, 3);
	assert_string_equal(list[0].title, "a");
	assert_string_equal(list[1].title, "d");
	assert_string_equal(list[2].title, "b");
	assert_int_equal(list[1].worth, WORTH_UNCLEAR);
	assert_int_equal(findings->nr_findings, 3);
	assert_int_equal(findings->nr_findings_left_out, 1);
	assert_int_equal(overall.joint_ranks, BIT(0) | BIT(2));
}

static struct finding judged(struct finding finding, const struct thread_time *time, double kernel)
{
	AUTO(findings_free) struct findings *findings = run_of(&finding, 1, time, kernel);

	rank_findings(findings, &(struct overall){ 0 }, 1);
	return finding;
}

TEST(no_lock_is_a_trifle_while_much_is_unexplained)
{
	const struct thread_time busy = { .running = 2 },
				 asleep = { .running = 2, .on_other_waits = 9 };
	struct finding padding = line("a", 0.001);

	assert_int_equal(judged(lock("a", NULL), NULL, 0.1).worth, WORTH_TRIFLE);
	assert_int_equal(judged(lock("a", NULL), NULL, 0.7).worth, WORTH_UNCLEAR);
	assert_int_equal(judged(lock("a", NULL), &busy, 0.1).worth, WORTH_TRIFLE);
	assert_int_equal(judged(lock("a", NULL), &asleep, 0.1).worth, WORTH_UNCLEAR);
	padding.worth = WORTH_TRIFLE;
	assert_int_equal(judged(padding, &asleep, 0.7).worth, WORTH_TRIFLE);
}

TEST(a_small_gain_of_cpu_time_does_not_speak_for_time_asleep)
{
	const struct finding_wait wait = { .seconds = 14, .kernel_seconds = NAN };
	const struct thread_time time = { .running = 2, .on_locks = 14 };
	struct finding finding = lock("a", &wait);

	finding.gain = &(struct gain){ 1.02, 1, 1.1 };
	finding = judged(finding, &time, NAN);
	assert_null(finding.gain);
	assert_int_equal(finding.worth, WORTH_UNCLEAR);
}

TEST(a_gain_has_the_kernels_time_for_the_lock)
{
	const struct finding_wait wait = { .seconds = 0.1, .kernel_seconds = 1.79 };
	const struct thread_time time = { .running = 2, .on_locks = 0.1 };
	struct finding finding = lock("a", &wait);
	AUTO(findings_free) struct findings *findings = run_of(&finding, 1, &time, 0.9);

	finding.gain = findings->gain = &(struct gain){ 1.1, 1, 1.2 };
	rank_findings(findings, &(struct overall){ 0 }, 1);
	assert_int_equal(lround(finding.gain->estimate), 10);
	assert_int_equal(lround(findings->gain->estimate), 10);
	assert_int_equal(finding.worth, WORTH_FIXING);
	assert_true(unexplained_of(findings).share < 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lock_moves_up_past_what_costs_less),
		cmocka_unit_test(no_lock_is_a_trifle_while_much_is_unexplained),
		cmocka_unit_test(a_small_gain_of_cpu_time_does_not_speak_for_time_asleep),
		cmocka_unit_test(a_gain_has_the_kernels_time_for_the_lock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
