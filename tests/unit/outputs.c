/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which changes of a program's output make `fix` reject an edit. */
#include "util/record/fix/outputs.h"
#include "tests/unit.h"
#include "util/record/trial/score.h"

static void add_text(struct outputs *outputs, const char *text)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));

	outputs_add(outputs, bytes);
}

/* Whether @edited passes after two runs before the edit. Lines with "tick" are ignored. */
static bool passes(const char *first, const char *second, const char *edited)
{
	g_autoptr(GPtrArray) ignored =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	AUTO(outputs_free) struct outputs *expected = outputs_new(ignored);
	AUTO(outputs_free) struct outputs *seen = outputs_new(ignored);

	g_ptr_array_add(ignored, output_pattern_new("^tick", NULL));
	add_text(expected, first);
	add_text(expected, second);
	add_text(seen, edited);
	return outputs_check(expected, seen, NULL);
}

static bool passes_after(const char *always, const char *edited)
{
	return passes(always, always, edited);
}

TEST(what_was_alike_must_stay)
{
	assert_true(passes_after("", ""));
	assert_true(passes_after("sum 55\nok", "sum  55\nok\n"));
	assert_false(passes_after("sum 55\n", "sum 27\n"));
	assert_false(passes_after("ok\n", "failed\n"));
	assert_false(passes_after("ok\n", "ok\nheap corrupted\n"));
	assert_false(passes_after("", "heap corrupted\n"));
	assert_false(passes_after("ok\nok\nbad\n", "ok\nbad\nbad\n"));
	assert_false(passes_after("1 2\n3 4\n", "1 4\n3 2\n"));
	assert_false(passes_after("\xff\xfe 1\n", "\xff\xfd 1\n"));
}

TEST(a_steady_number_counts_beside_one_that_varies)
{
	assert_true(passes("sum=55 retries=3", "sum=55 retries=8", "sum=55 retries=0"));
	assert_false(passes("sum=55 retries=3", "sum=55 retries=8", "sum=27 retries=3"));
	assert_false(passes("ok, 3 retries", "ok, 8 retries", "failed, 3 retries"));
}

TEST(order_times_and_ignored_lines_do_not_count)
{
	assert_true(passes_after("worker 0\nworker 1\n", "worker 1\nworker 0\n"));
	assert_true(passes_after("55 in 2.1 s, 9 MB/s\n", "55 in 850ms, 22 MB/s\n"));
	assert_false(passes_after("55 in 2.1 s\n", "27 in 850ms\n"));
	assert_false(passes_after("55 slots\n", "27 slots\n"));
	assert_true(passes_after("tick 1\ntick 2\nok\n", "tick 1\nok\n"));
}

TEST(the_end_of_a_long_output_counts)
{
	g_autofree char *blank_lines = g_strnfill(30000, '\n');
	g_autofree char *good = g_strconcat(blank_lines, "sum 55", NULL);
	g_autofree char *bad = g_strconcat(blank_lines, "sum 27", NULL);

	assert_true(passes_after(good, good));
	assert_false(passes_after(good, bad));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_was_alike_must_stay),
		cmocka_unit_test(a_steady_number_counts_beside_one_that_varies),
		cmocka_unit_test(order_times_and_ignored_lines_do_not_count),
		cmocka_unit_test(the_end_of_a_long_output_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
