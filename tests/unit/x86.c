/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding, and which accesses a site finds and blames. */
#include "util/arch/x86/x86.h"
#include "tests/unit.h"
#include "util/arch/site.h"

#define START 0x1000
#define BIAS 0x500000

static struct decoded_function *assemble(const char *hex)
{
	u8 bytes[64];
	size_t size = bytes_from_hex(hex, bytes);

	return decoded_function_new(&arch_x86_64, bytes, size, START);
}

static const char *kind_of(const struct memory_operand *memory)
{
	if (memory->writes)
		return memory->reads ? "rw" : "w";
	return "r";
}

static char *describe(const struct instruction *instruction)
{
	GString *text = g_string_new(instruction->locked ? "locked " : "");

	for (unsigned int i = 0; i < instruction->nr_accesses; i++) {
		const struct memory_operand *memory = &instruction->memory[i];

		g_string_append_printf(text, "%s%u%s ", kind_of(memory), memory->size,
				       memory->opaque ? "?" : "");
	}
	return g_strchomp(g_string_free(text, false));
}

TEST(instructions_tell_their_accesses)
{
	static const struct {
		const char *assembly, *hex, *accesses;
	} cases[] = {
		{ "mov (%rdi),%rax", "48 8b 07", "r8" },
		{ "mov %al,(%rdi)", "88 07", "w1" },
		{ "addl $1,(%rdi)", "83 07 01", "rw4" },
		{ "cmp %rax,(%rdi)", "48 39 07", "r8" },
		{ "lock cmpxchg %esi,(%rdi)", "f0 0f b1 37", "locked rw4" },
		{ "lock cmpxchg16b (%rdi)", "f0 48 0f c7 0f", "locked rw16" },
		{ "xchg %rax,(%rdi)", "48 87 07", "locked rw8" },
		{ "xchg %rax,%rdi", "48 97", "" },
		{ "vmovdqu %ymm0,(%rdi)", "c5 fe 7f 07", "w32" },
		{ "vmovdqu64 %zmm0,(%rdi)", "62 f1 fe 48 7f 07", "w64" },
		{ "vmovdqu8 %ymm16,(%rax){%k1}", "62 e1 7f 29 7f 00", "w1" },
		{ "vpgatherdd %ymm2,(%rdi,%ymm1,4),%ymm0", "c4 e2 6d 90 04 8f", "r4?" },
		{ "rep movsb", "f3 a4", "w1 r1" },
		{ "mov %fs:8,%rax", "64 48 8b 04 25 08 00 00 00", "r8?" },
		{ "mov (%edi),%eax", "67 8b 07", "r4?" },
		{ "bt %rax,(%rdi)", "48 0f a3 07", "r8?" },
		{ "call *8(%rax)", "ff 50 08", "r8" },
		{ "push (%rdi)", "ff 37", "r8" },
		{ "push %rax", "50", "" },
		{ "leave", "c9", "" },
		{ "ret", "c3", "" },
		{ "lea 8(%rdi),%rax", "48 8d 47 08", "" },
		{ "nopl 0(%rax)", "0f 1f 40 00", "" },
		{ "prefetchw (%rdi)", "0f 0d 0f", "" },
		{ "lock orq $0,(%rsp)", "f0 48 83 0c 24 00", "locked" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i].hex);
		g_autofree char *found = describe(function->instructions);

		if (function->nr_instructions != 1 || strcmp(found, cases[i].accesses) != 0)
			fail_msg("%s: '%s', not '%s'", cases[i].assembly, found, cases[i].accesses);
	}
}

TEST(bytes_that_are_no_instruction_end_the_flow)
{
	AUTO(decoded_function_free) struct decoded_function *function = assemble("06 90 48 8b");

	assert_int_equal(function->nr_instructions, 4);
	assert_int_equal(function->instructions[0].flow, FLOW_END);
	assert_null(instruction_previous(function, &function->instructions[1]));
	assert_null(sample_site_new(function, START + 4, NULL));
}

/* The nth register below holds 0x10000 * n. A blamed access has a *, a guessed one a ? too. */
static char *describe_site(const struct sample_site *site)
{
	static const u8 order[] = { X86_RAX, X86_RCX, X86_RDX, X86_RBX,
				    X86_RSP, X86_RBP, X86_RSI, X86_RDI };
	struct cpu_state sampled = { .bias = BIAS };
	GString *text = g_string_new("");
	u64 values[MAX_SITE_VALUES];
	u32 failed;

	for (u64 i = 0; i < G_N_ELEMENTS(order); i++)
		sampled.registers[order[i]] = 0x10000 * (i + 1);
	failed = solution_apply(&site->solution, &sampled, NULL, values);
	for (unsigned int i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];

		if (!(access->recalls & failed))
			g_string_append_printf(text, "%s%s%s:%" PRIx64 " ",
					       access->blamed ? "*" : "",
					       access->guessed ? "?" : "", kind_of(access->memory),
					       values[access->address]);
	}
	return g_strchomp(g_string_free(text, false));
}

TEST(sites_find_addresses_and_blame)
{
	/* The sample is at the |. rax is 10000, rcx 20000, rbx 40000, rbp 60000, rdi 80000. */
	static const struct {
		const char *assembly, *hex;
		unsigned int at;
		const char *accesses;
	} cases[] = {
		{ "lock incq 8(%rdi); | ret", "f0 48 ff 47 08 c3", 5, "*rw:80008" },
		{ "| incq 8(%rdi); ret", "48 ff 47 08 c3", 0, "rw:80008" },
		{ "mov 16(%rip),%eax; | ret", "8b 05 10 00 00 00 c3", 6, "*r:501016" },
		{ "mov (%rdi),%ecx; nop x4; | ret", "8b 0f 90 90 90 90 c3", 6, "r:80000" },
		{ "mov (%rax),%rax; | ret", "48 8b 00 c3", 3, "" },
		{ "mov (%rdi),%ecx; mov %fs:0,%eax; | ret", "8b 0f 64 8b 04 25 00 00 00 00 c3", 10,
		  "r:80000" },
		{ "mov (%rbx),%ecx; call *%rax; | ret", "8b 0b ff d0 c3", 4, "" },
		{ "mov %ecx,(%rdi); add $8,%rdi; | ret", "89 0f 48 83 c7 08 c3", 6, "*w:7fff8" },
		{ "mov %ecx,(%rdi); sub %rax,%rdi; | ret", "89 0f 48 29 c7 c3", 5, "*w:90000" },
		{ "mov %ecx,(%rdi); neg %rdi; not %rdi; | ret", "89 0f 48 f7 df 48 f7 d7 c3", 8,
		  "*w:80001" },
		{ "mov %ecx,(%rdi); and $-8,%rdi; | ret", "89 0f 48 83 e7 f8 c3", 6, "" },
		{ "mov %ecx,(%rdi); mov $1,%dil; | ret", "89 0f 40 b7 01 c3", 5, "" },
		{ "lea 8(%rbx),%rax; mov (%rax),%rax; | ret", "48 8d 43 08 48 8b 00 c3", 7,
		  "*r:40008" },
		{ "mov %rax,%rbx; mov (%rax),%rax; | ret", "48 89 c3 48 8b 00 c3", 6, "*r:40000" },
		{ "movslq %ecx,%rax; mov (%rdi,%rax,4),%eax; inc %ecx; | ret",
		  "48 63 c1 8b 04 87 ff c1 c3", 8, "*r:ffffc" },
		{ "mov (%rdi),%eax; inc %eax; mov %eax,(%rdi); | ret", "8b 07 ff c0 89 07 c3", 6,
		  "*r:80000 w:80000" },
		{ "mov -8(%rbp),%rax; mov (%rax),%rax; mov -8(%rbp),%rcx; | ret",
		  "48 8b 45 f8 48 8b 00 48 8b 4d f8 c3", 11, "*r:5fff8 r:20000 r:5fff8" },
		{ "| rep stosb", "f3 aa c3", 0, "*w:80000" },
		{ "1: | mov %ecx,(%rdi); add $4,%rdi; dec %eax; jnz 1b",
		  "89 0f 48 83 c7 04 ff c8 75 f6", 0, "*w:80000" },
		{ "jz 1f; incl (%rdi); 1: | ret", "74 02 ff 07 c3", 4, "*?rw:80000" },
		{ "jmp 1f; incl (%rdi); ret; 1: | ret", "eb 03 ff 07 c3 c3", 5, "" },
		{ "ret; 1: incl (%rdi); | jmp 1b", "c3 ff 07 eb fc", 3, "*rw:80000" },
		{ "ret; | 1: jmp 1b", "c3 eb fe", 1, "" },
		{ "1: mov 8(%rax),%rax; | dec %ecx; jnz 1b", "48 8b 40 08 ff c9 75 f8", 4,
		  "*r:10008" },
		{ "1: mov %eax,%eax; mov (%rdi,%rax,4),%eax; | dec %ecx; jnz 1b",
		  "89 c0 8b 04 87 ff c9 75 f7", 5, "*r:c0000" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i].hex);
		AUTO(sample_site_free)
		struct sample_site *site = sample_site_new(function, START + cases[i].at, NULL);
		g_autofree char *found = describe_site(site);

		if (strcmp(found, cases[i].accesses) != 0)
			fail_msg("%s: '%s', not '%s'", cases[i].assembly, found, cases[i].accesses);
	}
}

TEST(only_registers_that_lead_to_addresses_are_used)
{
	static const struct {
		const char *assembly, *hex;
		unsigned int at;
		u64 registers;
	} cases[] = {
		{ "mov (%rdi),%rax; | ret", "48 8b 07 c3", 3, BIT(X86_RDI) },
		{ "mov (%rdi),%rax; xor %rax,%rcx; | mov %rcx,(%rsi); ret",
		  "48 8b 07 48 31 c1 48 89 0e c3", 6, BIT(X86_RDI) | BIT(X86_RSI) },
		{ "mov (%rdi),%rax; | mov (%rax,%rcx,8),%rdx; ret", "48 8b 07 48 8b 14 c8 c3", 3,
		  BIT(X86_RDI) | BIT(X86_RAX) | BIT(X86_RCX) },
		{ "| add %rax,%rcx; ret", "48 01 c1 c3", 0, 0 },
	};
	const struct arch *arch = &arch_x86_64;
	u64 always = sample_site_registers(arch, NULL);

	assert_int_equal(always, BIT(7) | BIT(8) | BIT(9)); /* sp, ip and the flags */
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO(decoded_function_free)
		struct decoded_function *function = assemble(cases[i].hex);
		AUTO(sample_site_free)
		struct sample_site *site = sample_site_new(function, START + cases[i].at, NULL);
		u64 expected = always;

		for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++)
			expected |= cases[i].registers & BIT(reg) ? BIT(arch->sampled_as[reg]) : 0;
		if (sample_site_registers(arch, site) != expected)
			fail_msg("%s: %" PRIx64, cases[i].assembly,
				 sample_site_registers(arch, site));
	}
}

/* This test's own code is real compiler output, with a known start. */
TEST(a_boundary_is_found_without_a_symbol)
{
	const u8 *code = (const u8 *)sites_find_addresses_and_blame;
	AUTO(decoded_function_free) struct decoded_function *function = NULL;
	size_t nr_early = 0, nr_tried = 0;

#ifndef __x86_64__
	skip();
#endif
	function = decoded_function_new(&arch_x86_64, code, 1024, START);
	for (size_t i = 0; i < function->nr_instructions; i++) {
		size_t known = function->instructions[i].address - START;

		/* The bytes at hand may start anywhere in an instruction. */
		for (size_t cut = 0; known > 220 && known < 1000 && cut < 15; cut++, nr_tried++) {
			size_t found = cut + arch_x86_64.find_boundary(code + cut, 1024 - cut,
								       known - cut);

			assert_non_null(instruction_at(function, START + found));
			nr_early += found + 32 <= known;
		}
	}
	assert_in_range(nr_early, nr_tried * 9 / 10 + 1, nr_tried);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_tell_their_accesses),
		cmocka_unit_test(bytes_that_are_no_instruction_end_the_flow),
		cmocka_unit_test(sites_find_addresses_and_blame),
		cmocka_unit_test(only_registers_that_lead_to_addresses_are_used),
		cmocka_unit_test(a_boundary_is_found_without_a_symbol),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
