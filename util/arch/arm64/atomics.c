/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An atomic update comes in three forms, and all are made to look alike:
 *
 *	ldadd x1, x2, [x0]		one instruction, since Armv8.1 (LSE)
 *
 *   1:	ldxr x2, [x0]			a loop of exclusives
 *	add  x2, x2, x1
 *	stxr w3, x2, [x0]
 *	cbnz w3, 1b
 *
 *	bl __aarch64_ldadd8_relax	an outline atomic, which picks one of those as it runs
 *
 * The last is what compilers give by default. Its helpers are local symbols, which a stripped
 * library lacks, so they are known by their code.
 */
#include "util/arch/arm64/arm64.h"

/* A loop of exclusives is sure to succeed only if it is no longer than this. */
#define MAX_LOOP_SIZE 128

/* libgcc's longest helper has 16 instructions. */
#define MAX_HELPER_SIZE (24 * ARM64_LENGTH)
#define HELPER_SCRATCH (BIT(15) | BIT(16) | BIT(17) | BIT(ARM64_LINK_REGISTER))
#define BTI_C 0xd503245f
#define RET 0xd65f03c0

/* Combines memory with the register @operand, and leaves the old value in @result. */
static struct instruction *add_atomic(struct decoding *decoding, enum operation operation,
				      unsigned int size, unsigned int operand, unsigned int result)
{
	struct instruction *part = arm64_add_access(decoding, true, size);

	part->operation = operation;
	part->destination = part->left = (struct operand){ OPERAND_MEMORY, NO_REGISTER, size };
	part->source = register_or_zero(operand, MIN(size, sizeof(u64)));
	part->changes = result == ARM64_ZR ? 0 : BIT(result);
	part->locked = part->memory[0].writes = true;
	return part;
}

bool arm64_decode_compare_and_swap(struct decoding *decoding)
{
	u32 word = decoding->word, size = 1 << bits(word, 31, 30);
	bool is_pair = !bit(word, 23);
	struct instruction *part =
		add_atomic(decoding, OP_OTHER, is_pair ? 8 * size : size, RD(word), RM(word));

	part->exchanges = true;
	if (is_pair && RM(word) + 1 < ARM64_ZR)
		part->changes |= BIT(RM(word) + 1);
	return true;
}

/* ld64b and st64b move eight registers from or to a device. */
static bool decode_64_bytes(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 14, 12);
	struct instruction *part = arm64_add_access(decoding, opcode == 5, 64);

	if (opcode == 5)
		part->changes = (u64)0xff << RD(word) & (BIT(ARM64_ZR) - 1);
	else if (opcode != 1 && RM(word) != ARM64_ZR)
		part->changes = BIT(RM(word));
	return bits(word, 31, 22) == 0x3e0 && (opcode <= 3 || opcode == 5);
}

bool arm64_decode_atomic(struct decoding *decoding)
{
	/* ldclr clears the bits of its operand, but no atomic's result is ever computed. */
	static const u8 operations[8] = { OP_FETCH_ADD, OP_AND, OP_XOR, OP_OR };
	u32 word = decoding->word, opcode = bits(word, 14, 12);
	bool swaps = bit(word, 15);

	if (swaps && opcode)
		return decode_64_bytes(decoding);
	add_atomic(decoding, swaps ? OP_OTHER : operations[opcode], 1 << bits(word, 31, 30),
		   RM(word), RD(word))
		->exchanges = swaps;
	return !bit(word, 26);
}

static u64 sources_of(const struct instruction *part)
{
	u64 sources = BIT(part->left.reg) | BIT(part->source.reg);

	if (part->operation == OP_ADDRESS)
		sources |= BIT(part->memory[0].base) | BIT(part->memory[0].index);
	return sources;
}

/*
 * The load takes the line for writing, and is what a thread waits for, so it counts as the update.
 * The loop exchanges if what it stores does not come from what it loaded.
 */
static void join_exclusives(struct instruction *load, const struct instruction *end)
{
	u64 derived = 0;

	for (struct instruction *at = load; at < end && at->address - load->address < MAX_LOOP_SIZE;
	     at++) {
		if (at > load && at->is_exclusive) {
			u64 stored = 0;

			if (at->memory[0].reads || at->memory[0].base != load->memory[0].base)
				return;
			for (unsigned int i = 0; i <= at->nr_parts_after; i++)
				stored |= sources_of(&at[i]);
			load->memory[0].writes = true;
			load->exchanges = at->exchanges = !(stored & derived);
			return;
		}
		if (instruction_start(at) == load || sources_of(at) & derived)
			derived |= at->changes;
		else
			derived &= ~at->changes;
	}
}

/* Where an outline atomic has its parts, as offsets from its start. */
struct helper {
	size_t atomic, load, end;
};

/* It loads a flag into w16, skips its LSE instruction if that is clear, and else returns. */
static bool find_helper(const u8 *bytes, size_t size, struct helper *helper)
{
	static const struct {
		u32 mask, value;
	} start[] = {
		{ 0x9f00001f, 0x90000010 }, /* adrp x16 */
		{ 0xffc003ff, 0x39400210 }, /* ldrb w16, [x16] */
		{ 0xffffffff, 0x34000070 }, /* cbz w16, over the next two */
		{ 0x0f200000, 0x08200000 }, /* cas, swp or ldadd and its kin */
		{ 0xffffffff, RET },
	};
	size_t at = size >= ARM64_LENGTH && arm64_word(bytes) == BTI_C ? ARM64_LENGTH : 0;

	size = MIN(size, MAX_HELPER_SIZE) & -(size_t)ARM64_LENGTH;
	for (size_t i = 0; i < G_N_ELEMENTS(start); i++, at += ARM64_LENGTH) {
		if (at == size || (arm64_word(bytes + at) & start[i].mask) != start[i].value)
			return false;
	}
	*helper = (struct helper){ .atomic = at - (size_t)2 * ARM64_LENGTH };
	for (; at < size && !helper->end; at += ARM64_LENGTH) {
		if ((arm64_word(bytes + at) & 0x3fc00000) == 0x08400000)
			helper->load = at;
		if (arm64_word(bytes + at) == RET)
			helper->end = at + ARM64_LENGTH;
	}
	return helper->load && helper->end;
}

static void mark_helper(struct instruction *first, const struct instruction *end,
			const struct code_bytes *code)
{
	size_t offset = first->address - code->start;
	struct helper helper;

	if (first->in_helper || !find_helper(code->bytes + offset, code->size - offset, &helper))
		return;
	for (struct instruction *at = first; at < end; at++) {
		offset = at->address - first->address;
		if (offset >= helper.end)
			break;
		at->in_helper = offset == helper.atomic + ARM64_LENGTH || offset > helper.load
					? HELPER_DONE
					: HELPER_BEFORE;
	}
}

/* A helper's LSE instruction has the registers in which the call passes its arguments. */
static void inline_helper(struct instruction *call, const struct code_source *source)
{
	struct instruction parts[MAX_PARTS];
	u8 bytes[MAX_HELPER_SIZE];
	struct helper helper;

	if (!find_helper(bytes, source->read(source->context, call->target, bytes, sizeof(bytes)),
			 &helper) ||
	    !arm64_decode(bytes + helper.atomic, ARM64_LENGTH, call->address, parts) ||
	    !parts->locked || parts->nr_parts_after)
		return;
	*call = parts[0];
	call->changes |= HELPER_SCRATCH;
	call->changes_flags = call->is_outlined = true;
}

void arm64_join_sequences(struct instruction *all, size_t count, const struct code_bytes *code)
{
	for (struct instruction *at = all; at < all + count; at++) {
		if (at->nr_parts_before)
			continue;
		mark_helper(at, all + count, code);
		if (at->is_exclusive && at->memory[0].reads)
			join_exclusives(at, all + count);
		else if (at->flow == FLOW_CALL && at->target && code->source.read)
			inline_helper(at, &code->source);
	}
}
