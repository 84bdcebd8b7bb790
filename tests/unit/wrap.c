/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit.h"

#include "ui/fit.h"

TEST(prose_wraps_at_blanks)
{
	static const struct {
		const char *text;
		size_t width;
		const char *lines;
	} cases[] = {
		{ "one two three", 7, "one two|three" },
		{ "one two three", 6, "one|two|three" },
		{ "  indented\n\nnext\n", 20, "  indented||next" },
		{ "unbreakable a", 4, "unbr|eaka|ble|a" },
		{ "\u8aad\u307f\u624b", 5, "\u8aad\u307f|\u624b" },
		{ "\u8aad\u307f", 1, "\u8aad|\u307f" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) lines = wrap_text(cases[i].text, cases[i].width);
		g_autofree char *joined = NULL;

		g_ptr_array_add(lines, NULL);
		joined = g_strjoinv("|", (char **)lines->pdata);
		assert_string_equal(joined, cases[i].lines);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(prose_wraps_at_blanks) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
