/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the probe's ticks to skids, and how a calibration is kept between runs. */
#include "tests/unit.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "util/evidence/timer/calibration.h"
#include "util/record/calibration/calibration.h"
#include "util/record/calibration/probe.h"
#include "util/record/calibration/store.h"
#include "util/record/check/checkup.h"

#define PERIOD 1000
#define IN_CACHE "home/.cache/perf-c2c/calibration-*"
#define IN_TEMPORARY "perf-c2c-*/calibration-*"

static char *describe(struct timer_sight sight)
{
	const struct skid *plain = &sight.skids.of[STALL_PLAIN];
	const struct skid *atomic = &sight.skids.of[STALL_ATOMIC];

	return g_strdup_printf("%s %u%u%u %u%u%u",
			       sight.is_measured		     ? "measured"
			       : !sight.blindness		     ? "unknown"
			       : strstr(sight.blindness, "a branch") ? "branches"
								     : "flat",
			       plain->least, plain->usual, plain->most, atomic->least,
			       atomic->usual, atomic->most);
}

TEST(counts_give_skids_or_blindness)
{
	/* The digits are the least, usual and most skid: of a load, and of an atomic. */
	static const struct {
		const char *machine;
		struct attached_calibration counts;
		const char *sight;
	} cases[] = {
		{ "Zen 3", { 1, 300, 0, { { 6, 90, 4 }, { 0, 101, 26 } } }, "measured 114 114" },
		{ "the same without contention",
		  { 0, 490, 0, { { 48, 10, 0, 0, 0, 1 }, { 0, 124, 0, 0, 0, 0, 1 } } },
		  "measured 114 114" },
		{ "the same with little",
		  { 0, 300, 0, { { 40, 30 }, { 0, 105, 4 } } },
		  "measured 114 114" },
		{ "it gives loads up",
		  { 1, 300, 0, { { 120, 3 }, { 2, 120 } } },
		  "measured 004 114" },
		{ "late",
		  { 1, 300, 0, { { 0, 0, 30, 90 }, { 0, 0, 0, 0, 99 } } },
		  "measured 236 447" },
		{ "only loads stall",
		  { 1, 300, 0, { { 0, 0, 200 }, { 9, 9 } } },
		  "measured 225 225" },
		{ "a long tail", { 1, 300, 0, { { 0, 80, 0, 0, 0, 0, 40 } } }, "measured 116 116" },
		{ "an emulator", { 1, 300, 300, { { 0 } } }, "branches 114 114" },
		{ "a busy emulator", { 0, 20, 20, { { 0 } } }, "branches 114 114" },
		{ "exact interrupts",
		  { 1, 300, 5, { { 4, 4, 4, 4, 4, 4, 9, 4 }, { 4, 9, 4, 4, 4, 4, 4, 4 } } },
		  "flat 114 114" },
		{ "the same while busy",
		  { 0, 300, 11, { { 3, 0, 2, 6 }, { 4, 4, 0, 1 } } },
		  "flat 114 114" },
		{ "a cheap atomic while busy",
		  { 0, 300, 5, { { 20 }, { 0, 45 } } },
		  "measured 114 114" },
		{ "too few samples", { 0, 9, 0, { { 0, 0, 0, 9 } } }, "unknown 114 114" },
		{ "none", { 1, 0, 0, { { 0 } } }, "unknown 114 114" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *sight = describe(timer_sight_of(&arch_x86_64, &cases[i].counts));

		if (strcmp(sight, cases[i].sight) != 0)
			fail_msg("%s: '%s', not '%s'", cases[i].machine, sight, cases[i].sight);
	}
}

TEST(the_loop_is_what_it_says)
{
	struct stall_loop loop;
	u64 own = 0, other = 0;

	assert_true(arch_stall(&own, &other, 1, &loop));
	assert_int_equal(own, 1);
	for (size_t kind = 0; arch_decodes(arch_host()) && kind < NR_STALL_KINDS; kind++) {
		AUTO(decoded_function_free)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is this program's code */
		struct decoded_function *code = decoded_function_new(
			arch_host(), (u8 *)loop.start, loop.end - loop.start, loop.start);
		const struct instruction *at = instruction_at(code, loop.landings[kind][0]);

		assert_int_equal(at->nr_accesses, 1);
		assert_int_equal(at->memory[0].writes, kind == STALL_ATOMIC);
		for (size_t skid = 1; skid < NR_MEASURED_SKIDS; skid++) {
			assert_int_equal(loop.landings[kind][skid], at->address + at->length);
			at = instruction_at(code, loop.landings[kind][skid]);
			assert_int_equal(at->operation, OP_NOP);
		}
	}
}

static void add_ticks(GArray *ticks, u64 start, u64 count, u64 ip)
{
	for (u64 i = 0; i < count; i++)
		g_array_append_val(ticks, ((struct probe_tick){ start + i * PERIOD, ip }));
}

/* One thread ticks 200 times on the load, and the other as often on the atomic, @delay later. */
static struct attached_calibration count_with_delay(u64 delay)
{
	const struct stall_loop loop = { 100, 200, { { 150, 151 }, { 120, 121 } } };
	g_autoptr(GArray) first = g_array_new(false, false, sizeof(struct probe_tick));
	g_autoptr(GArray) second = g_array_new(false, false, sizeof(struct probe_tick));

	add_ticks(first, 0, 200, 150);
	add_ticks(second, delay * PERIOD + PERIOD / 2, 200, 121);
	add_ticks(first, (u64)1000 * PERIOD, 7, loop.start);
	add_ticks(first, (u64)2000 * PERIOD, 50, loop.end);
	return probe_count(&loop, (GArray *[]){ first, second }, PERIOD);
}

TEST(ticks_count_while_both_threads_run)
{
	struct attached_calibration overlapping = count_with_delay(100),
				    apart = count_with_delay(190);

	assert_true(overlapping.is_together);
	assert_int_equal(overlapping.nr_samples, 198);
	assert_int_equal(overlapping.nr_landed[STALL_PLAIN][0], 99);
	assert_int_equal(overlapping.nr_landed[STALL_ATOMIC][1], 99);

	assert_false(apart.is_together);
	assert_int_equal(apart.nr_samples, 407);
	assert_int_equal(apart.nr_after_branch, 7);
}

/* The one file that matches, or NULL. */
static char *find_file(const char *pattern)
{
	char *path = NULL;
	glob_t found;

	if (!glob(pattern, 0, NULL, &found)) {
		assert_int_equal(found.gl_pathc, 1);
		path = g_strdup(found.gl_pathv[0]);
	}
	globfree(&found);
	return path;
}

static bool remove_file(const char *pattern)
{
	g_autofree char *path = find_file(pattern);

	return path && !remove(path);
}

static void set_age(const char *pattern, time_t seconds)
{
	g_autofree char *path = find_file(pattern);
	time_t then = time(NULL) - seconds;

	assert_int_equal(utime(path, &(struct utimbuf){ then, then }), 0);
}

static void set_home(const char *name)
{
	g_autofree char *home = g_canonicalize_filename(name, NULL);

	g_setenv("HOME", home, true);
}

static int start_afresh(G_GNUC_UNUSED void **state)
{
	remove_file(IN_CACHE);
	remove_file(IN_TEMPORARY);
	set_home("home");
	g_unsetenv("PERF_C2C_NO_CALIBRATION");
	return g_mkdir_with_parents("home", 0700);
}

/* No probe gives so many samples. */
static const struct attached_calibration planted = { 1, 77777, 0, { { 0, 0, 70000 } } };

static bool loads_the_planted_one(void)
{
	struct attached_calibration loaded;

	return calibration_load(&loaded) && loaded.nr_samples == planted.nr_samples;
}

TEST(a_kept_one_is_not_measured_again)
{
	const struct recorder_options options = { 0 };
	struct attached_calibration got;

	assert_false(loads_the_planted_one());
	calibration_save(&planted);
	set_age(IN_CACHE, 20L * 24 * 3600);
	assert_true(calibration_get(&options, &got));
	assert_memory_equal(&got, &planted, sizeof(got));
	g_setenv("PERF_C2C_NO_CALIBRATION", "1", true);
	assert_false(calibration_get(&options, &got));
}

TEST(one_from_a_busy_machine_is_kept_briefly)
{
	struct attached_calibration busy = planted;

	busy.is_together = false;
	calibration_save(&busy);
	assert_true(loads_the_planted_one());
	set_age(IN_CACHE, 3600);
	assert_false(loads_the_planted_one());
}

TEST(that_of_another_machine_is_not_used_and_goes_when_it_is_old)
{
	const char *others = "home/.cache/perf-c2c/calibration-other";
	g_autofree char *own = (calibration_save(&planted), find_file(IN_CACHE));

	assert_int_equal(rename(own, others), 0);
	assert_false(loads_the_planted_one());
	calibration_save(&planted);
	assert_true(g_file_test(others, G_FILE_TEST_EXISTS));
	set_age(others, 40L * 24 * 3600);
	calibration_save(&planted);
	assert_false(g_file_test(others, G_FILE_TEST_EXISTS));
}

TEST(a_damaged_one_is_not_used)
{
	g_autofree char *path = (calibration_save(&planted), find_file(IN_CACHE));
	struct attached_calibration too_many = planted;

	assert_int_equal(truncate(path, sizeof(planted) - 1), 0);
	assert_false(loads_the_planted_one());
	too_many.nr_landed[STALL_ATOMIC][1] = UINT64_MAX;
	calibration_save(&too_many);
	assert_false(loads_the_planted_one());
}

TEST(without_a_home_to_write_in_it_goes_to_a_private_folder)
{
	g_autofree char *folder = NULL;

	/* Root can write in any folder, but not in a file. */
	assert_true(g_file_set_contents("no-folder", "", 0, NULL));
	set_home("no-folder");
	calibration_save(&planted);
	assert_true(loads_the_planted_one());
	folder = find_file("perf-c2c-*");
	assert_int_equal(chmod(folder, 0777), 0);
	assert_false(loads_the_planted_one());
	assert_int_equal(chmod(folder, 0700), 0);
}

static bool refuse(G_GNUC_UNUSED const char *perf, G_GNUC_UNUSED enum perf_scope scope,
		   GError **error)
{
	return fail(error, "it is forbidden; use sudo");
}

TEST(a_check_passes_on_why_nothing_may_be_recorded)
{
	const struct record_host host = { "x86_64", .may_sample = refuse };
	AUTO(runner_free) struct runner *runner = runner_new(NULL, NULL, NULL);
	AUTO(sheet_free)
	struct sheet *sheet = checkup_run(&(struct checkup_setup){ &host, .runner = runner }, NULL);

	assert_false(sheet->works);
	assert_string_equal(sheet->answer,
			    "Nothing can be recorded here: it is forbidden; use sudo.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_give_skids_or_blindness),
		cmocka_unit_test(the_loop_is_what_it_says),
		cmocka_unit_test(a_check_passes_on_why_nothing_may_be_recorded),
		cmocka_unit_test(ticks_count_while_both_threads_run),
		cmocka_unit_test_setup(a_kept_one_is_not_measured_again, start_afresh),
		cmocka_unit_test_setup(one_from_a_busy_machine_is_kept_briefly, start_afresh),
		cmocka_unit_test_setup(that_of_another_machine_is_not_used_and_goes_when_it_is_old,
				       start_afresh),
		cmocka_unit_test_setup(a_damaged_one_is_not_used, start_afresh),
		cmocka_unit_test_setup(without_a_home_to_write_in_it_goes_to_a_private_folder,
				       start_afresh),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
