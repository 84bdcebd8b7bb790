/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The small pieces that every sample and every cell goes through. */
#include <stdio.h>

#include "tests/unit.h"
#include "ui/column.h"
#include "util/base/sort.h"
#include "util/base/table.h"
#include "util/base/text.h"
#include "util/perfdata/cursor.h"
#include "util/program/machine/id-list.h"

TEST(a_cursor_swaps_and_stops_at_its_end)
{
	const u8 bytes[] = { 1, 2, 3, 4, 5, 6 };
	struct cursor cursor = cursor_over(bytes, sizeof(bytes), G_BYTE_ORDER == G_LITTLE_ENDIAN);

	assert_int_equal(cursor_peek_u16(&cursor, 4), 0x0506);
	assert_int_equal(cursor_peek_u16(&cursor, 5), 0);
	assert_int_equal(cursor_peek_u64(&cursor, UINT32_MAX), 0);
	assert_int_equal(cursor_u32(&cursor), 0x01020304);
	assert_false(cursor.overrun);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_true(cursor.overrun);
	assert_int_equal(cursor_u8(&cursor), 0);

	cursor = cursor_over(bytes, sizeof(bytes), false);
	assert_true(cursor_slice(&cursor, BIT(63) + 1, 2).overrun);
}

TEST(a_table_numbers_its_keys)
{
	struct table table = { 0 };

	assert_int_equal(table_find(&table, (struct table_key){ 0 }), TABLE_NONE);
	for (u64 i = 0; i < 5000; i++)
		assert_int_equal(table_add(&table, (struct table_key){ i / 2 * 64, i % 2 }), i);
	for (u64 i = 0; i < 5000; i++)
		assert_int_equal(table_find(&table, (struct table_key){ i / 2 * 64, i % 2 }), i);
	assert_int_equal(table_add(&table, (struct table_key){ 64, 1 }), 3);
	assert_int_equal(table_find(&table, (struct table_key){ 64, 2 }), TABLE_NONE);
	table_clear(&table);
}

TEST(sorting_is_stable_at_every_size)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static struct keyed entries[2000];
	static const char items[1000];

	for (size_t count = 0; count <= sizeof(items); count += 25) {
		for (size_t i = 0; i < count; i++)
			entries[i] = (struct keyed){ (u64)g_rand_int_range(random, 0, 4)
							     << g_rand_int_range(random, 0, 63),
						     &items[i] };
		sort_keyed(entries, entries + count, count);
		for (size_t i = 1; i < count; i++)
			assert_true((COMPARE(entries[i - 1].key, entries[i].key)
					     ?: COMPARE(entries[i - 1].item, entries[i].item)) < 0);
	}
}

TEST(cells_round_as_printf_does)
{
	g_autoptr(GString) cell = g_string_new(NULL);

	for (unsigned int whole = 1; whole <= 400; whole++) {
		for (unsigned int part = 0; part <= whole; part++) {
			double value = 100.0 * part / whole;
			char expected[64];

			snprintf(expected, sizeof(expected), "%.2f%%%.0f", value, value);
			cell_percent(g_string_truncate(cell, 0), value);
			cell_fixed(cell, value, 0);
			assert_string_equal(cell->str, expected);
		}
	}
	cell_number(g_string_truncate(cell, 0), UINT64_MAX);
	cell_hex(cell, 0);
	assert_string_equal(cell->str, "184467440737095516150x0");
}

TEST(id_lists_go_both_ways)
{
	const u32 ids[] = { 0, 1, 2, 5, 7, 8 };
	const bool expected[8] = { true, true, true, false, false, true, false, true };
	g_autoptr(GString) text = g_string_new(NULL);
	bool members[8] = { 0 };

	id_list_append(text, ids, G_N_ELEMENTS(ids));
	assert_string_equal(text->str, "0-2,5,7-8");
	assert_true(id_list_parse(text->str, members, 8));
	assert_memory_equal(members, expected, sizeof(members));
	assert_true(id_list_parse("", members, 8));
	assert_false(id_list_parse("3-1", members, 8));
	assert_false(id_list_parse("0,x", members, 8));
}

TEST(names_are_escaped_and_measured)
{
	g_autofree char *text = text_escape("a\033[2J\xff\xc2\x9b\xe6\x97\xa5");

	assert_string_equal(text, "a\\x1b[2J\\xff\\xc2\\x9b\xe6\x97\xa5");
	assert_int_equal(text_width(text), 22);
	assert_int_equal(text_prefix(text, 21), 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cursor_swaps_and_stops_at_its_end),
		cmocka_unit_test(a_table_numbers_its_keys),
		cmocka_unit_test(sorting_is_stable_at_every_size),
		cmocka_unit_test(cells_round_as_printf_does),
		cmocka_unit_test(id_lists_go_both_ways),
		cmocka_unit_test(names_are_escaped_and_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
