/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Long names are cut at their parts. */
#include "ui/abridge.h"

#include "tests/unit.h"

TEST(the_index_and_the_last_member_stay)
{
	static const struct {
		const char *name;
		size_t width;
		const char *cut;
	} cases[] = {
		{ "union BufferDescPadded.bufferdesc.state.value", 40,
		  "BufferDescPadded.bufferdesc.state.value" },
		{ "union BufferDescPadded.bufferdesc.state.value", 30,
		  "BufferDescPadded..state.value" },
		{ "connections_by_descriptor[117].statistics.sent", 26,
		  "connections_by..[117].sent" },
		{ "std::vector<std::pair<int, long>>::push_back", 26, "std::vector<>::push_back" },
		{ "rocksdb::lru_cache::LRUCacheShard::LRU_Remove", 24, "rocksdb..LRU_Remove" },
		{ "struct example.com/svc/cache.shard[go.shape.int,go.shape.string].mu", 30,
		  "struct cache.shard.mu" },
		{ "/usr/lib/x86_64-linux-gnu/libc.so.6", 22, "/usr/lib/x../libc.so.6" },
		{ "pthread_mutex_unlock_usercnt", 16, "pthread..usercnt" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *cut = abridge_name(cases[i].name, cases[i].width);

		assert_string_equal(cut, cases[i].cut);
	}
}

TEST(a_function_loses_its_decorations_first)
{
	g_autofree char *clone = abridge_function("background_thread_sleep.constprop.0", 24);
	g_autofree char *alias = abridge_function("__GI___lll_lock_wait", 16);
	g_autofree char *whole = abridge_function("sum.part.0", 16);

	assert_string_equal(clone, "background_thread_sleep");
	assert_string_equal(alias, "lll_lock_wait");
	assert_string_equal(whole, "sum.part.0");
}

TEST(a_long_title_says_its_prefix_once)
{
	const struct finding finding = {
		.title = "class Warehouse.spy_.sink_, class Warehouse.gate_ and 1 more"
	};
	g_autofree char *narrow = abridge_title(&finding, 40), *wide = abridge_title(&finding, 80);

	assert_string_equal(narrow, "class Warehouse.spy_.sink_, .gate_ and 1 more");
	assert_string_equal(wide, finding.title);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_index_and_the_last_member_stay),
		cmocka_unit_test(a_function_loses_its_decorations_first),
		cmocka_unit_test(a_long_title_says_its_prefix_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
