/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/packed.h"
#include "tests/unit.h"

#define MOST_RECORDS 1500
#define NR_PIECES 300

/* Only the bytes with a bit in @varying differ between the records. */
static void fill(u8 *records, size_t count, size_t size, u32 varying, u32 seed)
{
	for (size_t i = 0; i < count * size; i++)
		records[i] =
			(u8)(varying & BIT(i % size) ? (seed + i) * 2654435761U >> 24 : i % size);
}

TEST(arrays_come_back_as_they_were)
{
	static u8 expected[MOST_RECORDS * MAX_PACKED_RECORD], taken[sizeof(expected)];
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct {
		const u8 *piece;
		size_t count, size;
		u32 varying;
	} all[NR_PIECES];
	struct packer packer = { 0 };

	for (u32 i = 0; i < NR_PIECES; i++) {
		all[i].count = i < 3 ? i : (size_t)g_rand_int_range(random, 0, MOST_RECORDS);
		all[i].size = sizeof(u64) * (i % 4 + 1);
		all[i].varying = i % 5 ? g_rand_int(random) : UINT32_MAX;
		fill(expected, all[i].count, all[i].size, all[i].varying, i);
		all[i].piece = packer_begin(&packer, all[i].count * all[i].size + sizeof(u64));
		packer_add(&packer, expected, all[i].count, all[i].size);
		packer_add(&packer, &(u64){ i }, 1, sizeof(u64));
	}
	packer_clear(&packer);
	for (u32 i = 0; i < NR_PIECES; i++) {
		u64 number;

		fill(expected, all[i].count, all[i].size, all[i].varying, i);
		assert_int_equal(packed_count(all[i].piece), all[i].count);
		packed_take(packed_take(all[i].piece, taken, all[i].size), &number, sizeof(number));
		assert_memory_equal(taken, expected, all[i].count * all[i].size);
		assert_int_equal(number, i);
		packed_release(all[i].piece);
	}
}

TEST(only_bytes_that_vary_take_room)
{
	static u8 records[MOST_RECORDS * MAX_PACKED_RECORD];
	struct packer packer = { 0 };
	const u8 *piece = packer_begin(&packer, sizeof(records));

	fill(records, MOST_RECORDS, MAX_PACKED_RECORD, BIT(0) | BIT(9) | BIT(31), 0);
	packer_add(&packer, records, MOST_RECORDS, MAX_PACKED_RECORD);
	assert_in_range(packer.next - piece, 3 * MOST_RECORDS, 3 * MOST_RECORDS + 64);
	packed_release(piece);
	packer_clear(&packer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arrays_come_back_as_they_were),
		cmocka_unit_test(only_bytes_that_vary_take_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
