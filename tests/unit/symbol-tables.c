/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules of symbol tables, the lists in text, and demangling. */
#include "tests/unit.h"
#include "util/program/symbols/demangle.h"
#include "util/program/symbols/formats/build-id.h"
#include "util/program/symbols/formats/symbol-list.h"

static const char *name_of(const struct range *symbol)
{
	return symbol ? symbol->what : "nothing";
}

/* The name that an address must get. A list of them ends with a NULL name. */
struct lookup {
	u64 address;
	const char *name;
};

#define LOOKUPS(...) ((const struct lookup[]){ __VA_ARGS__, { 0, NULL } })

static void assert_symbols(const GArray *symtab, u32 flags, const struct lookup *lookup)
{
	for (; lookup->name; lookup++)
		assert_string_equal(name_of(symtab_find(symtab, lookup->address, flags)),
				    lookup->name);
}

static void assert_jit_map(const char *text, const struct lookup *lookup)
{
	AUTO(symbol_list_free) struct symbol_list *map = jit_map_parse(g_strdup(text));

	for (; lookup->name; lookup++)
		assert_string_equal(name_of(jit_map_find(map, lookup->address)), lookup->name);
}

TEST(overlapping_ranges_are_all_found)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GArray) ranges = ranges_new();

	for (int i = 0; i < 300; i++) {
		u64 start = g_rand_int_range(random, 0, 3000);

		ranges_add(ranges, start, start + g_rand_int_range(random, 0, i % 50 ? 20 : 900),
			   NULL, 0);
	}
	ranges_index(ranges);
	for (u64 address = 0; address < 4000; address++) {
		const struct range *found = ranges_find(ranges, address);

		for (guint i = ranges->len; i--;) {
			if (address < range_at(ranges, i)->start ||
			    address >= range_at(ranges, i)->end)
				continue;
			assert_ptr_equal(found, range_at(ranges, i));
			found = ranges_find_next(found, address);
		}
		assert_null(found);
	}
}

TEST(aliases_are_ranked_as_perf_ranks_them)
{
	static const struct {
		const char *better, *worse;
		u32 better_flags, worse_flags;
	} cases[] = {
		{ "__f", "label", SYMBOL_WEAK, SYMBOL_LABEL | SYMBOL_GLOBAL },
		{ "__f", "weak", 0, SYMBOL_WEAK },
		{ "__f", "local", SYMBOL_GLOBAL, 0 },
		{ "_f", "__longer", 0, 0 },
		{ "longer", "short", 0, 0 },
		{ "sys_read", "SyS_read", 0, 0 },
		{ "_ZN4ring4pushEi", "push_c", SYMBOL_MANGLED, SYMBOL_MANGLED },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		g_autoptr(GArray) symtab = ranges_new();

		for (size_t turn = i; turn < i + 2; turn++)
			ranges_add(symtab, 16, 32,
				   turn % 2 ? cases[i / 2].better : cases[i / 2].worse,
				   turn % 2 ? cases[i / 2].better_flags : cases[i / 2].worse_flags);
		symtab_finish(symtab);
		assert_symbols(symtab, 0, LOOKUPS({ 20, cases[i / 2].better }));
	}
}

TEST(a_symbol_without_a_size_reaches_the_next)
{
	g_autoptr(GArray) symtab = ranges_new();

	ranges_add(symtab, 0x3010, 0x3010, "last", 0);
	ranges_add(symtab, 0x1000, 0x1000, "unsized", 0);
	ranges_add(symtab, 0x2000, 0x2100, "outer", SYMBOL_SIZED);
	ranges_add(symtab, 0x2010, 0x2020, "inner", SYMBOL_SIZED);
	symtab_finish(symtab);
	assert_symbols(symtab, 0,
		       LOOKUPS({ 0xfff, "nothing" }, { 0x1fff, "unsized" }, { 0x201f, "inner" },
			       { 0x2020, "outer" }, { 0x2100, "nothing" }, { 0x4fff, "last" },
			       { 0x5000, "nothing" }));
	assert_symbols(symtab, SYMBOL_SIZED, LOOKUPS({ 0x1fff, "nothing" }));
}

TEST(folded_functions_are_told_from_aliases)
{
	static const struct {
		const char *names[3];
		bool is_folded;
	} cases[] = {
		{ { "weigh", "sell" }, true },
		{ { "count", "count_misses" }, true },
		{ { "_ZN5Apple3addEv", "_ZN5Melon3addEv" }, true },
		{ { "step1", "step2" }, true },
		{ { "__libc_free", "free", "cfree@GLIBC_2.2.5" }, false },
		{ { "run", "run.localalias" }, false },
		{ { "_ZN5AppleC1Ev", "_ZN5AppleC2Ev" }, false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GArray) symtab = ranges_new();

		for (size_t n = 0; n < G_N_ELEMENTS(cases[i].names) && cases[i].names[n]; n++)
			ranges_add(symtab, 16, 32, cases[i].names[n], SYMBOL_SIZED);
		symtab_finish(symtab);
		assert_int_equal(symtab_is_folded(symtab, 16), cases[i].is_folded);
	}
}

static const char kallsyms[] = "0000000000000000 T hidden\n"
			       "ffffffff81000000 T a_longer_global_name\n"
			       "ffffffff81000000 t _last\n"
			       "ffffffff81000080 t .Lmarker\n"
			       "ffffffff81000100 r constant\n"
			       "not a symbol\n"
			       "1ffffffff81000110 T too_wide\n"
			       "ffffffff81000200 b jiffies\n"
			       "ffffffffc0000040 t second\t[ext4]\n"
			       "ffffffffc0100000 t other\t[xfs]\n"
			       "ffffffffc0000000 t first\t[ext4]\n";

static void check_kallsyms(const char *from, const char *to)
{
	GString *text = g_string_new(kallsyms);
	AUTO(symbol_list_free) struct symbol_list *list = NULL;
	const GArray *ext4;

	g_string_replace(text, from, to, 0);
	list = kallsyms_parse(g_string_free(text, false));
	assert_int_equal(list->symtab->len, 3);
	/* Of the names of one address only the last gets a size, and so it wins. */
	assert_symbols(list->symtab, 0, LOOKUPS({ 0xffffffff81000120, "_last" }));
	assert_symbols(list->symtab, SYMBOL_DATA, LOOKUPS({ 0xffffffff81000208, "jiffies" }));
	assert_symbols(list->symtab, 0, LOOKUPS({ 0xffffffffc0000000, "nothing" }));
	ext4 = g_hash_table_lookup(list->modules, "[ext4]");
	assert_symbols(ext4, 0,
		       LOOKUPS({ 0xffffffffc000003f, "first" }, { 0xffffffffc0000040, "second" },
			       { 0xffffffffc0100000, "nothing" }));
}

TEST(kallsyms_is_read_however_it_was_saved)
{
	check_kallsyms("\n", "\r\n");
	check_kallsyms("\n", "\r");
	check_kallsyms("\n", " \n\n  ");
	check_kallsyms("\t", "\t");
	check_kallsyms("\t", "    ");
}

TEST(jit_maps_are_read_as_runtimes_write_them)
{
	assert_jit_map("\xef\xbb\xbf"
		       "3ac3ad3a9b1e d JS:~hot app.js:4:27\n"
		       "0x00007fa548a36f00 0x00000000000001c0 void Ring.put(byte[], int)\r\n"
		       "00007F00AA000000 2A [App] Ring::Put()[Optimized]\n"
		       "ffffffffffffff00 200 wraps\n"
		       "4000 0 empty\n"
		       "5000 10 f\n"
		       "6000 1",
		       LOOKUPS({ 0x3ac3ad3a9b2a, "JS:~hot app.js:4:27" },
			       { 0x3ac3ad3a9b2b, "nothing" },
			       { 0x7fa548a370bf, "void Ring.put(byte[], int)" },
			       { 0x7f00aa000029, "[App] Ring::Put()[Optimized]" },
			       { 0xffffffffffffff00, "nothing" }, { 0x4000, "empty" },
			       { 0x4001, "nothing" }, { 0x5000, "f" }, { 0x6000, "nothing" }));
}

TEST(later_jit_entries_win)
{
	assert_jit_map("1040 10 dead\n1000 200 old\n1000 20 new\n1100 10 newer\n",
		       LOOKUPS({ 0x1010, "new" }, { 0x1044, "old" }, { 0x1100, "newer" },
			       { 0x1110, "old" }));
}

TEST(names_are_demangled)
{
	static const char *const cases[][3] = {
		{ "_ZNK4ring4peekEi", "ring::peek(int) const", "ring::peek" },
		{ "_Z4spinv.cold", "spin() [clone .cold]", "spin" },
		{ "_ZSt4cout@GLIBCXX_3.4", "_ZSt4cout@GLIBCXX_3.4", "std::cout" },
		{ "_ZN3app13Ring$LT$T$GT$4push17h0123456789abcdefE", "app::Ring<T>::push",
		  "app::Ring<T>::push" },
		{ "_RNvNtCs1234_3app4ring4push", "app::ring::push", "app::ring::push" },
		{ "Lapp/Ring;put([[BLapp/Item;J)Z", "app.Ring.put(byte[][], app.Item, long)",
		  "app.Ring.put" },
		{ "Lapp/Ring;<init>()V", "app.Ring<init>()", "app.Ring<init>" },
		{ "Lapp/Ring;cut(I", "Lapp/Ring;cut(I", "Lapp/Ring;cut(I" },
		{ "f", "f", "f" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *full = demangle(cases[i][0]);
		g_autofree char *brief = demangle_brief(cases[i][0]);

		assert_string_equal(full, cases[i][1]);
		assert_string_equal(brief, cases[i][2]);
	}
}

TEST(only_zeros_may_pad_a_build_id)
{
	struct build_id actual = { "abcd", 4 };

	assert_true(build_id_matches(&(struct build_id){ "abcd", 20 }, &actual));
	assert_false(build_id_matches(&(struct build_id){ "abcde", 20 }, &actual));
	assert_false(build_id_matches(&(struct build_id){ "abc", 3 }, &actual));
	assert_false(build_id_matches(&(struct build_id){ "", 20 }, &(struct build_id){ 0 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_ranges_are_all_found),
		cmocka_unit_test(aliases_are_ranked_as_perf_ranks_them),
		cmocka_unit_test(a_symbol_without_a_size_reaches_the_next),
		cmocka_unit_test(folded_functions_are_told_from_aliases),
		cmocka_unit_test(kallsyms_is_read_however_it_was_saved),
		cmocka_unit_test(jit_maps_are_read_as_runtimes_write_them),
		cmocka_unit_test(later_jit_entries_win),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(only_zeros_may_pad_a_build_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
