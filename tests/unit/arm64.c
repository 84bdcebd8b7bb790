/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which accesses a site in arm64 code finds and blames, and how the forms of an atomic decode. */
#include "tests/unit.h"
#include "util/arch/kernel.h"

#define START 0x1000
#define BIAS 0x500000
#define RUN(tool) "aarch64-linux-gnu-" tool

/* libgcc's __aarch64_ldadd8_relax, at the label 9. */
#define HELPER                                                                                    \
	"; 9: bti c; adrp x16, .; ldrb w16, [x16]; cbz w16, 7f; ldadd x0, x0, [x1]; ret; "        \
	"7: mov x16, x0; 8: ldxr x0, [x1]; add x17, x0, x16; stxr w15, x17, [x1]; cbnz w15, 8b; " \
	"ret"

static void run(const char *command)
{
	int status = 1;

	assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
	assert_int_equal(status, 0);
}

static size_t read_code(void *context, u64 address, u8 *bytes, size_t size)
{
	const struct code_bytes *code = context;

	size = MIN(size, code->start + code->size - address);
	memcpy(bytes, code->bytes + (address - code->start), size);
	return size;
}

/* Each instruction ends with a semicolon, or is the last. The address of a | goes to @mark. */
static struct decoded_function *assemble(const char *assembly, u64 *mark)
{
	g_autofree char *source = g_strconcat(assembly, "\n", NULL), *bytes = NULL;
	struct code_bytes code = { .start = START, .is_function = true };
	char *bar = strchr(source, '|');

	*mark = START;
	for (const char *at = source; bar && at < bar; at++)
		*mark += *at == ';' ? sizeof(u32) : 0;
	g_strdelimit(source, "|", ' ');
	assert_true(g_file_set_contents("a.s", source, -1, NULL));
	run(RUN("as -march=armv8.5-a+sve a.s"));
	run(RUN("objcopy -O binary a.out"));
	assert_true(g_file_get_contents("a.out", &bytes, &code.size, NULL));
	code.bytes = (const u8 *)bytes;
	code.source = (struct code_source){ read_code, &code };
	return decoded_function_of(&arch_arm64, &code);
}

/* x0 is 10000, x1 20000 and so on, but w7 is -2 and x9 has a tag. */
static char *describe_site(const struct sample_site *site)
{
	struct cpu_state sampled = { .bias = BIAS, .thread_pointer = 0x7000000 };
	GString *text = g_string_new("");
	u64 values[MAX_SITE_VALUES];
	u32 failed;

	for (u64 i = 0; i < MAX_REGISTERS; i++)
		sampled.registers[i] = 0x10000 * (i + 1);
	sampled.registers[7] = UINT64_C(0x55fffffffe);
	sampled.registers[9] |= UINT64_C(0xb4) << 56;
	failed = solution_apply(&site->solution, &sampled, NULL, values);
	for (unsigned int i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];

		if (!(access->recalls & failed))
			g_string_append_printf(
				text, "%s%s%s%s%d:%" PRIx64 " ", access->blamed ? "*" : "",
				access->guessed ? "?" : "", access->memory->reads ? "r" : "",
				access->memory->writes ? "w" : "", access->memory->size,
				values[access->address]);
	}
	return g_strchomp(g_string_free(text, false));
}

TEST(sites_find_addresses_and_blame)
{
	static const char *const cases[][2] = {
		{ "ldadd x1, x2, [x0]; | ret", "*rw8:10000" },
		{ "str x1, [x0], #16; | ret", "*w8:fff0" },
		{ "ldr x1, [x0, #16]!; | ret", "*r8:10000" },
		{ "| ldr x1, [x0, #16]!; ldr x2, [x0, #8]; ret", "r8:10010 r8:10018" },
		{ "stp x1, x2, [x0, #-32]!; nop; nop; nop; | ret", "*w16:10000" },
		{ "ldp x0, x1, [x0]; | ret", "" },
		{ "| ldp x0, x1, [x2]; ret", "r16:30000" },
		{ "stp x3, x4, [x2]; | ldp x2, x1, [x2]; str wzr, [x2]; str wzr, [x1]; ret",
		  "*w16:30000 r16:30000 w4:40000 w4:50000" },
		{ "ld1 {v0.16b, v1.16b}, [x0], x1; | ret", "*r32:ffffffffffff0000" },
		{ "ld1d {z0.d}, p0/z, [x0, x1, lsl #3]; | incd x1; ret", "*r8:110000" },
		{ "ldr w1, [x0, w7, sxtw #2]; | ret", "*r4:fff8" },
		{ "ldr w1, [x0, w7, uxtw]; | ret", "*r4:10000fffe" },
		{ "| add x1, x0, w7, sxth #3; ldr w1, [x1]; ret", "r4:fff0" },
		{ "| sbfiz x1, x7, #6, #32; ldr w1, [x0, x1]; ret", "r4:ff80" },
		{ "| ubfx x1, x7, #28, #8; ldrb w1, [x0, x1]; ret", "r1:1005f" },
		{ "| and x1, x7, #0xf0; sub x1, x0, x1, lsr #4; ldrb w1, [x1]; ret", "r1:fff1" },
		{ "smaddl x0, w7, w1, x5; ldr x0, [x0]; | ret", "*r8:20000" },
		{ "mov x1, #8; movk x1, #1, lsl #32; ldr x1, [x0, x1]; | ret", "*r8:100010008" },
		{ "adr x0, . + 64; ldr x0, [x0, #8]; | ret", "*r8:501048" },
		{ ".inst 0xb0000000 /* adrp x0, the next page */; ldr x0, [x0, #8]; | ret",
		  "*r8:502008" },
		{ "mrs x0, tpidr_el0; ldr x0, [x0, #16]; | ret", "*r8:7000010" },
		{ "stlr x1, [x9]; | ret", "*w8:a0000" },
		{ "cbz x1, 1f; stp x1, x2, [x0]; 1: | ret", "*?w16:10000" },
		{ "cbz x1, 1f; str x1, [x0], #8; 1: | ret", "" },
		{ "1: ldxr x1, [x0]; add x1, x1, #1; stxr w2, x1, [x0]; cbnz w2, 1b; | ret",
		  "*rw8:10000 w8:10000" },
		{ "bl 9f; | ret" HELPER, "*rw8:20000" },
		/* A sample from inside the helper has lost what it uses. */
		{ "ldr x2, [x16]; | bl 9f; ret" HELPER, "rw8:20000" },
		{ "bl 9f; | ret; 9: ldadd x0, x0, [x1]; ret", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		u64 mark;
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i][0], &mark);
		AUTO(sample_site_free)
		struct sample_site *site = sample_site_new(function, mark, NULL);
		g_autofree char *found = describe_site(site);

		if (strcmp(found, cases[i][1]) != 0)
			fail_msg("%s: '%s', not '%s'", cases[i][0], found, cases[i][1]);
	}
}

TEST(a_loop_of_exclusives_is_one_update)
{
	static const struct {
		const char *assembly;
		bool writes, exchanges;
	} cases[] = {
		{ "1: ldxr x1, [x0]; add x3, x1, x4, lsl #1; stxr w2, x3, [x0]; cbnz w2, 1b", true,
		  false },
		{ "1: ldaxr w1, [x0]; stxr w2, wzr, [x0]; cbnz w2, 1b", true, true },
		{ "1: ldaxr x1, [x0]; cmp x1, x3; b.ne 2f; stxr w2, x4, [x0]; cbnz w2, 1b; 2:",
		  true, true },
		{ "1: ldxp x1, x3, [x0]; add x3, x3, #1; stxp w2, x4, x3, [x0]; cbnz w2, 1b", true,
		  false },
		{ "1: ldxr x1, [x0]; cbnz x1, 2f; wfe; b 1b; 2: ldxr x1, [x0]; stxr w2, x1, [x0]",
		  false, false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		u64 mark;
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i].assembly, &mark);
		const struct instruction *load = function->instructions;

		if (!load->locked || load->memory[0].writes != cases[i].writes ||
		    load->exchanges != cases[i].exchanges)
			fail_msg("%s", cases[i].assembly);
	}
}

TEST(a_sample_in_a_helper_goes_to_one_side_of_the_call)
{
	const u64 link = START + 4;
	u64 mark;
	AUTO(decoded_function_free)
	struct decoded_function *function = assemble("bl 9f; ret" HELPER "; ret", &mark);
	g_autoptr(GString) sides = g_string_new("");

	for (u64 at = START; at < function->end; at += sizeof(u32)) {
		AUTO(sample_site_free)
		struct sample_site *site = sample_site_new(function, at, NULL);

		if (!sample_site_is_in_helper(site)) {
			g_string_append_c(sides, sample_site_has_call(site) ? 'c' : '-');
			continue;
		}
		g_string_append_c(sides, sample_site_caller(site, link, false) == link ? '>' : '<');
		assert_int_equal(sample_site_caller(site, link | BIT(50), true), START);
	}
	assert_string_equal(sides->str, "cc<<<<<><<>>>>-");
}

TEST(system_calls_have_names_and_unmasking_shows)
{
	u64 mark;
	AUTO(decoded_function_free)
	struct decoded_function *function = assemble(
		"mov x8, #98; 1: | svc #0; cbnz x0, 1b; msr daifclr, #3; msr daif, x1; msr icc_pmr_el1, x1",
		&mark);
	const struct instruction *call = instruction_at(function, mark);

	assert_int_equal(call->operation, OP_SYSTEM_CALL);
	assert_string_equal(
		system_call_name(
			&arch_arm64,
			register_source(function, call, arch_arm64.kernel->call_register).constant),
		"futex");
	assert_string_equal(system_call_name(&arch_arm64, 449), "futex_waitv");
	for (size_t i = 3; i < function->nr_instructions; i++)
		assert_int_equal(function->instructions[i].operation, OP_ENABLE_INTERRUPTS);
}

TEST(references_are_found_without_decoding)
{
	/* adrp x1, 3000; add x2, x1, #0x10; bl 3020 */
	static const u8 code[] = { 0x01, 0x00, 0x00, 0xd0, 0x22, 0x40,
				   0x00, 0x91, 0x06, 0x08, 0x00, 0x94 };

	assert_int_equal(arch_arm64.find_reference(code, sizeof(code), START, 0x3010), START);
	assert_int_equal(arch_arm64.find_reference(code, sizeof(code), START, 0x3014), 0);
	assert_int_equal(arch_arm64.find_reference(code + 1, sizeof(code) - 1, START + 1, 0x3020),
			 START + 8);
}

TEST(code_that_is_cut_anywhere_decodes_without_gaps)
{
	/* ldp x0, x1, [x2], #16, twice */
	static const u8 code[] = { 0x40, 0x04, 0xc1, 0xa8, 0x40, 0x04, 0xc1, 0xa8 };

	for (size_t first = 0; first < sizeof(u32); first++) {
		for (size_t end = first + 1; end <= sizeof(code); end++) {
			AUTO(decoded_function_free)
			struct decoded_function *function = decoded_function_new(
				&arch_arm64, code + first, end - first, START + first);
			u64 at = function->start;

			for (size_t i = 0; i < function->nr_instructions; i++) {
				assert_int_equal(function->instructions[i].address, at);
				at += function->instructions[i].length;
			}
			assert_int_equal(at, START + end);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sites_find_addresses_and_blame),
		cmocka_unit_test(a_loop_of_exclusives_is_one_update),
		cmocka_unit_test(a_sample_in_a_helper_goes_to_one_side_of_the_call),
		cmocka_unit_test(system_calls_have_names_and_unmasking_shows),
		cmocka_unit_test(references_are_found_without_decoding),
		cmocka_unit_test(code_that_is_cut_anywhere_decodes_without_gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
