/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the arm64 decoder says of each instruction is what objdump's text says: its access, the
 * registers that it writes, and where it leads. It takes random words and the C library, or else
 * the files that are its arguments.
 */
#include <stdio.h>

#include "tests/unit.h"
#include "util/arch/arm64/arm64.h"

#define OBJDUMP "aarch64-linux-gnu-objdump"
#define NR_RANDOM_WORDS 150000

/* One line of objdump's. */
struct text {
	u64 address;
	u32 word;
	const char *mnemonic, *operands;
	const char *memory; /* the first bracket of an address; or NULL */
};

/* What both are reduced to. */
struct effect {
	struct memory_operand memory;
	s64 advance; /* what is added to the base afterward, if that is a constant */
	u64 changes, target;
	u8 flow;
	bool locked;
};

static char **files;

static bool is(const char *word, const char *patterns)
{
	for (const char *at = patterns; *at; at += strspn(at, " ")) {
		size_t length = strcspn(at, " *");

		if (!strncmp(word, at, length) && (at[length] == '*' || !word[length]))
			return true;
		at += strcspn(at, " ");
	}
	return false;
}

static u8 general_register(const char *name)
{
	if (g_str_has_prefix(name, "sp") || g_str_has_prefix(name, "wsp"))
		return ARM64_SP;
	if ((*name == 'x' || *name == 'w') && g_ascii_isdigit(name[1]))
		return g_ascii_strtoull(name + 1, NULL, 10);
	return NO_REGISTER;
}

static const char *operand_at(const struct text *text, int index)
{
	const char *at = text->operands;

	while (index-- && strchr(at, ','))
		at = strchr(at, ',') + 2;
	return at;
}

static u64 register_bit(const struct text *text, int index)
{
	u8 reg = general_register(operand_at(text, index));

	return reg == NO_REGISTER ? 0 : BIT(reg);
}

static unsigned int size_of_letter(char letter)
{
	static const char letters[] = "bhsdq";

	return letter == 'w' ? 4 : letter == 'x' ? 8 : 1 << (strchr(letters, letter) - letters);
}

/* {v0.4s, v1.4s}, {v0.4s-v3.4s} or {v0.s}[1]. */
static unsigned int size_of_list(const struct text *text)
{
	const char *end = strchr(text->operands, '}');
	const char *last = g_strrstr_len(text->operands, end - text->operands, "v");
	unsigned int count = (g_ascii_strtoull(last + 1, NULL, 10) -
			      g_ascii_strtoull(text->operands + 2, NULL, 10)) %
				     32 +
			     1;
	unsigned int nr_lanes = g_ascii_strtoull(strchr(last, '.') + 1, NULL, 10);

	return count * size_of_letter(end[-1]) *
	       (nr_lanes && !g_str_has_suffix(text->mnemonic, "r") ? nr_lanes : 1);
}

static bool is_update(const char *mnemonic)
{
	return is(mnemonic, "cas* swp*") ||
	       (is(mnemonic, "ld* st*") &&
		is(mnemonic + 2, "add* clr* eor* set* smax* smin* umax* umin*"));
}

static bool is_pair(const char *mnemonic)
{
	return is(mnemonic, "ldp ldpsw ldnp stp stnp stgp ldxp ldaxp stxp stlxp casp*");
}

static unsigned int size_of_access(const struct text *text)
{
	const char *name = text->mnemonic;
	const char *data = operand_at(text, is(name, "stx* stlx*"));
	char last = name[strlen(name) - 1];

	if (is(name, "ld64b st64b*"))
		return 64;
	if (is(name, "stz*"))
		return last == 'm' ? 1 : name[3] == '2' ? 32 : 16;
	if (*data == '{')
		return data[1] == 'v' ? size_of_list(text) : size_of_letter(last);
	if (*data == 'z' || *data == 'p')
		return *data == 'z' ? 16 : 2;
	if (strchr("bhw", last) && strcmp(name, "ldrab"))
		return size_of_letter(last) << is_pair(name);
	return size_of_letter(*data) << is_pair(name);
}

/* [base, #offset]!, [base], #offset or [base, index, how #shift]. */
static void read_address(const struct text *text, struct effect *effect)
{
	const char *end = strchr(text->memory, ']');
	const char *second = memchr(text->memory, ',', end - text->memory);
	const char *number = memchr(text->memory, '#', end - text->memory);
	struct memory_operand *memory = &effect->memory;

	memory->base = general_register(text->memory + 1);
	memory->opaque = text->memory[1] == 'z' || (second && second[2] == 'z') ||
			 strstr(text->memory, "mul vl") || is(text->mnemonic, "ldraa ldrab");
	if (second && second[2] == '#') {
		memory->displacement = g_ascii_strtoll(number + 1, NULL, 0);
	} else if (second && general_register(second + 2) != NO_REGISTER) {
		memory->index = general_register(second + 2);
		memory->scale = number ? 1 << (number[1] - '0') : 1;
		if (second[2] == 'w')
			memory->index_kind =
				strstr(second, "sxtw") ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32;
	}
	if (end[1] == '!' || end[1] == ',')
		effect->changes |= BIT(memory->base);
	if (end[1] == '!' && !memory->opaque)
		effect->advance = memory->displacement;
	else if (end[1] == ',' && end[3] == '#')
		effect->advance = g_ascii_strtoll(end + 4, NULL, 0);
}

static u64 loaded_registers(const struct text *text)
{
	const char *name = text->mnemonic;

	if (is(name, "ld64b"))
		return register_bit(text, 0) * 0xff & (BIT(ARM64_ZR) - 1);
	if (is_update(name) && !is(name, "cas*"))
		return is(name, "st*") ? 0 : register_bit(text, 1);
	if (*text->operands == '{' || !is(name, "ld* cas* stx* stlx* st64bv*"))
		return 0;
	return register_bit(text, 0) | (is_pair(name) && *name != 's' ? register_bit(text, 1) : 0);
}

static u64 last_number(const struct text *text, int index)
{
	return g_ascii_strtoull(operand_at(text, index), NULL, 16);
}

static void read_access(const struct text *text, struct effect *effect)
{
	const char *name = text->mnemonic;

	effect->changes = loaded_registers(text);
	if (text->memory) {
		read_address(text, effect);
	} else {
		effect->memory.pc_relative = true;
		effect->memory.displacement = (s64)last_number(text, 1);
	}
	if (is(name, "stg st2g stgm ldg ldgm"))
		return;
	effect->memory.size = size_of_access(text);
	effect->memory.reads = is(name, "ld*") || is_update(name);
	effect->memory.writes = is(name, "st*") || is_update(name);
	effect->locked = is_update(name) || is(name, "ldx* ldax* stx* stlx*");
}

static void read_flow(const struct text *text, struct effect *effect)
{
	const char *name = text->mnemonic;

	if (is(name, "bl blr* svc hvc smc"))
		effect->flow = FLOW_CALL;
	else if (is(name, "b br braa* brab* b.al b.nv bc.al bc.nv"))
		effect->flow = FLOW_JUMP;
	else if (is(name, "b.* bc.* cbz cbnz tbz tbnz"))
		effect->flow = FLOW_BRANCH;
	else if (is(name, "ret* eret* drps brk hlt udf dcps* tcancel"))
		effect->flow = FLOW_END;
	if (is(name, "b bl b.* bc.* cbz cbnz tbz tbnz"))
		effect->target = last_number(text, *name == 'c' ? 1 : *name == 't' ? 2 : 0);
}

static struct effect effect_of_text(const struct text *text)
{
	struct effect effect = { .memory = { .base = NO_REGISTER, .index = NO_REGISTER } };
	const char *name = text->mnemonic;

	read_flow(text, &effect);
	if (effect.flow != FLOW_NEXT)
		return effect;
	if (is(name, "ld* st* cas* swp*")) {
		read_access(text, &effect);
	} else if (is(name, "cpy* setp* setm* sete* setg*")) {
		effect.memory =
			(struct memory_operand){ .size = 1, .opaque = true, .writes = true };
		effect.changes = BIT(general_register(text->operands + 1)) |
				 (*name == 's' ? register_bit(text, 1)
					       : BIT(general_register(operand_at(text, 1) + 1)) |
							 register_bit(text, 2));
	} else if (is(name, "dc") && is(text->operands, "zva* gzva*")) {
		effect.memory.base = general_register(operand_at(text, 1));
		effect.memory.size = effect.memory.writes = 1;
	} else if (is(name, "paci* auti* xpaclri") && !*text->operands) {
		effect.changes = BIT(strstr(name, "1716") ? 17 : ARM64_LINK_REGISTER);
	} else if (!is(name, "cmp cmpp cmn tst ccmp ccmn cterm* msr rmif setf* wfet wfit")) {
		effect.changes = register_bit(text, 0);
	}
	return effect;
}

static struct effect effect_of_word(const struct text *text)
{
	u32 word = GUINT32_TO_LE(text->word);
	struct instruction parts[MAX_PARTS];
	const struct instruction *last;
	struct effect effect;

	arch_arm64.decode((const u8 *)&word, sizeof(word), text->address, parts);
	last = parts + parts->nr_parts_after;
	effect = (struct effect){ .target = parts->target,
				  .flow = parts->flow,
				  .locked = parts->locked };
	if (parts->nr_accesses)
		effect.memory = parts->memory[0];
	for (const struct instruction *part = parts; part <= last && part->flow != FLOW_CALL;
	     part++)
		effect.changes |= part->changes & (BIT(MAX_REGISTERS) - 1);
	if (text->memory && last->operation == OP_ADD)
		effect.advance = last->immediate;
	return effect;
}

static void describe(struct effect effect, char *out, size_t size)
{
	const struct memory_operand *memory = &effect.memory;
	int length =
		g_snprintf(out, size, "flow %d to %" PRIx64 ", changes %" PRIx64 ", adds %" PRId64,
			   effect.flow, effect.target, effect.changes, effect.advance);

	if (memory->size)
		length += g_snprintf(out + length, size - length, ", %s%s%s%d",
				     effect.locked ? "locked " : "", memory->reads ? "r" : "",
				     memory->writes ? "w" : "", memory->size);
	if (memory->size && !memory->opaque)
		length += g_snprintf(out + length, size - length, " at %d%+" PRId64,
				     memory->pc_relative ? -1 : memory->base, memory->displacement);
	if (memory->size && !memory->opaque && memory->index != NO_REGISTER)
		g_snprintf(out + length, size - length, " + %d as %d * %d", memory->index,
			   memory->index_kind, memory->scale);
}

/* False for a line without an instruction, and for those of SME, which are not decoded. */
static bool read_line(char *line, struct text *text)
{
	char *address = strsep(&line, "\t"), *word = strsep(&line, "\t");

	if (!line || !g_str_has_suffix(address, ":"))
		return false;
	if (strstr(line, "//"))
		*strstr(line, "//") = '\0';
	line[strcspn(line, "<\n")] = '\0';
	text->address = g_ascii_strtoull(address, NULL, 16);
	text->word = g_ascii_strtoull(word, NULL, 16);
	text->mnemonic = strsep(&line, "\t ");
	text->operands = line ? g_strchomp(line) : "";
	text->memory = strstr(text->operands, " [") ? strstr(text->operands, " [") + 1 : NULL;
	return *text->mnemonic != '.' && !(bit(text->word, 31) && !bits(text->word, 28, 25));
}

/* The decoder knows the instructions that binutils 2.40 does. Later ones add some every year. */
static bool objdump_knows_more(void)
{
	g_autofree char *text = NULL;
	const char *version;

	assert_true(g_spawn_command_line_sync(OBJDUMP " --version", &text, NULL, NULL, NULL));
	version = strstr(text, " 2.");
	return !version || g_ascii_strtoull(version + strlen(" 2."), NULL, 10) > 40;
}

/* With a later objdump, one instruction in @one_in may differ. */
static void compare(const char *options, const char *path, int one_in)
{
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *command = g_strdup_printf(OBJDUMP " %s %s", options, quoted);
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *listing = popen(command, "r");
	int count = 0, nr_accesses = 0, nr_wrong = 0;
	char line[4096], ours[160], theirs[160];
	struct text text;

	while (fgets(line, sizeof(line), listing)) {
		struct effect expected;

		if (!read_line(line, &text))
			continue;
		expected = effect_of_text(&text);
		describe(expected, theirs, sizeof(theirs));
		describe(effect_of_word(&text), ours, sizeof(ours));
		count++;
		nr_accesses += expected.memory.size > 0;
		if (strcmp(ours, theirs) != 0 && nr_wrong++ < 12)
			print_error("%08x %s %s\n  is:  %s\n  not: %s\n", text.word, text.mnemonic,
				    text.operands, theirs, ours);
	}
	assert_int_equal(pclose(listing), 0);
	print_message("# %s: %d of %d instructions differ; %d are accesses\n", path, nr_wrong,
		      count, nr_accesses);
	assert_in_range(nr_wrong, 0, objdump_knows_more() ? count / one_in : 0);
	assert_true(nr_accesses > 1000);
}

static void need_objdump(void)
{
	g_autofree char *program = g_find_program_in_path(OBJDUMP);

	if (!program) {
		g_clear_pointer(&program, g_free);
		skip();
	}
}

TEST(random_words)
{
	g_autofree u32 *words = NULL;
	GRand *random;

	need_objdump();
	random = g_rand_new_with_seed(1);
	words = g_new(u32, NR_RANDOM_WORDS);
	/* Some encodings need all ones or all zeros in a field. */
	for (size_t i = 0; i < NR_RANDOM_WORDS; i++) {
		static const u32 fields[] = {
			0, 0, 0x1f, 0x3e0, 0x7c00, 0x1f0000, 0x1f7c00, 0xfc00
		};
		u32 field = fields[g_rand_int(random) % G_N_ELEMENTS(fields)];

		words[i] = GUINT32_TO_LE(i % 2 ? g_rand_int(random) | field
					       : g_rand_int(random) & ~field);
	}
	g_rand_free(random);
	assert_true(
		g_file_set_contents("words", (char *)words, NR_RANDOM_WORDS * sizeof(u32), NULL));
	compare("-D -b binary -m aarch64", "words", 20);
}

TEST(whole_files)
{
	static const char *const libraries[] = { "/usr/aarch64-linux-gnu/lib/libc.so.6",
						 "/lib/aarch64-linux-gnu/libc.so.6" };
	const char *libc = libraries[!g_file_test(libraries[0], G_FILE_TEST_EXISTS)];

	need_objdump();
	if (!*files)
		compare("-d", libc, 5000);
	for (char **file = files; *file; file++)
		compare("-d", *file, 5000);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(random_words),
					    cmocka_unit_test(whole_files) };

	files = argv + 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
