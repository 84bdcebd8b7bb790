/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a disassembly is made of: objdump's lines, and those of source files. */
#include "tests/unit.h"

#include <sys/stat.h>

#include "util/views/annotate/objdump.h"
#include "util/views/annotate/source-files.h"

/* A @branch of 0 stands for none. */
static void assert_parses(const char *line, u64 address, const char *text, u64 branch)
{
	struct objdump_instruction instruction;

	assert_true(objdump_parse(line, &instruction));
	assert_int_equal(instruction.address, address);
	assert_string_equal(instruction.text, text);
	assert_int_equal(instruction.has_branch ? instruction.branch : 0, branch);
	g_free(instruction.text);
}

TEST(both_objdumps_are_understood)
{
	assert_parses("    1184:\tmov    0x8(%rdi),%rax", 0x1184, "mov    0x8(%rdi),%rax", 0);
	assert_parses("    1184:      \tmovq\t8(%rdi), %rax", 0x1184, "movq   8(%rdi), %rax", 0);
	assert_parses("ffffffff81000010:\tret    ", 0xffffffff81000010, "ret", 0);
	assert_parses("  10:\tjne    1180 <f+0x10>", 0x10, "jne    1180 <f+0x10>", 0x1180);
	assert_parses("  10: \tcallq\t0x1a0 <v<int>::f()>", 0x10, "callq  0x1a0 <v<int>::f()>",
		      0x1a0);
	assert_parses("  10:\tcbz\tx0, 7c4 <f+0x24>", 0x10, "cbz    x0, 7c4 <f+0x24>", 0x7c4);
	assert_parses("  10:\tcall   20 <\033[2J>", 0x10, "call   20 <\\x1b[2J>", 0x20);
}

TEST(an_address_of_data_is_no_branch)
{
	assert_parses("  10:\tincq   0x2e(%rip)        # 4028 <hits>", 0x10,
		      "incq   0x2e(%rip) # 4028 <hits>", 0);
	assert_parses("  10:\tadrp\tx0, 1f000 <hits>", 0x10, "adrp   x0, 1f000 <hits>", 0);
}

TEST(headings_are_no_instructions)
{
	static const char *const lines[] = { "",
					     "0000000000001199 <f>:",
					     "Disassembly of section .text:",
					     "face:     file format elf64-x86-64",
					     "/bin/a:\tfile format elf64-x86-64",
					     "\t..." };
	struct objdump_instruction instruction;

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_false(objdump_parse(lines[i], &instruction));
}

static void assert_source(const char *path, unsigned int number, const char *expected)
{
	AUTO(source_files_free) struct source_files *files = source_files_new();
	g_autofree char *text =
		source_files_text(files, &(struct source_line){ .path = path, .line = number });

	assert_string_equal(text, expected);
}

TEST(source_is_read_as_users_save_it)
{
	assert_true(g_file_set_contents("a.c", "\xef\xbb\xbfint a;\r\n\r\n\tb =\t1; \033\r\nlast",
					-1, NULL));
	assert_source("a.c", 1, "int a;");
	assert_source("a.c", 3, "b = 1; \\x1b");
	assert_source("a.c", 4, "last");
	assert_source("a.c", 5, "");
	assert_source("a.c", 0, "");
	assert_source("missing.c", 1, "");
	assert_int_equal(mkfifo("pipe.c", 0600), 0);
	assert_source("pipe.c", 1, "");
}

TEST(a_null_byte_in_source_moves_no_line)
{
	static const char source[] = "/* one two\0three */\nint a;\n";

	assert_true(g_file_set_contents("a.c", source, sizeof(source) - 1, NULL));
	assert_source("a.c", 1, "/* one two three */");
	assert_source("a.c", 2, "int a;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_objdumps_are_understood),
		cmocka_unit_test(an_address_of_data_is_no_branch),
		cmocka_unit_test(headings_are_no_instructions),
		cmocka_unit_test(source_is_read_as_users_save_it),
		cmocka_unit_test(a_null_byte_in_source_moves_no_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
