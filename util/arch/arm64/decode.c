/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A64 instructions into our terms: the choice of a group, and branches and system instructions.
 * Capstone would name each, but has the direction of many loads, stores and atomics wrong, and
 * knows none of SVE's. The encodings are regular enough to be read directly.
 */
#include "util/arch/arm64/arm64.h"

/* What a called function may change, by the procedure call standard. */
#define CALLER_SAVED ((BIT(19) - 1) | BIT(ARM64_LINK_REGISTER))

/* Whole instructions, with 0 for Rt. */
#define READ_THREAD_POINTER 0xd53bd040 /* mrs tpidr_el0 */
#define ZERO_BLOCK 0xd50b7420	       /* dc zva */
#define ZERO_TAGGED_BLOCK 0xd50b7480   /* dc gzva */
#define WRITE_MASKS 0xd51b4220	       /* msr daif */
#define WRITE_PRIORITY 0xd5184600      /* msr icc_pmr_el1, which takes its place with pseudo-NMIs */
/* With 0 for their immediate. */
#define UNMASK 0xd50340ff /* msr daifclr */
#define SYSTEM_CALL 0xd4000001

#define ALWAYS 0xe /* as a condition, with either last bit */

struct instruction *arm64_add_part(struct decoding *decoding, enum operation operation,
				   struct operand destination, struct operand left,
				   struct operand source)
{
	struct instruction *part = &decoding->parts[decoding->nr_parts++];

	*part = (struct instruction){
		.memory[0] = { .base = NO_REGISTER, .index = NO_REGISTER },
		.destination = destination,
		.left = left,
		.source = source,
		.changes = destination.kind == OPERAND_REGISTER ? BIT(destination.reg) : 0,
		.operation = operation,
	};
	return part;
}

struct instruction *arm64_add_with(struct decoding *decoding, enum operation operation,
				   struct operand destination, struct operand left, s64 immediate)
{
	struct instruction *part =
		arm64_add_part(decoding, operation, destination, left, IMMEDIATE);

	part->immediate = immediate;
	return part;
}

static struct instruction *add_flow(struct decoding *decoding, enum control_flow flow)
{
	struct instruction *part = arm64_add_other(decoding, NO_OPERAND);

	part->flow = flow;
	part->changes = flow == FLOW_CALL ? CALLER_SAVED : 0;
	return part;
}

/* Its distance, in instructions, is in the bits from @high to @low. */
static struct instruction *add_direct(struct decoding *decoding, enum control_flow flow,
				      unsigned int high, unsigned int low)
{
	struct instruction *part = add_flow(decoding, flow);

	part->target = decoding->address + signed_bits(decoding->word, high, low) * ARM64_LENGTH;
	return part;
}

static void decode_hint(struct decoding *decoding)
{
	struct instruction *part = arm64_add_other(decoding, NO_OPERAND);

	switch (bits(decoding->word, 11, 5)) {
	case 1: /* yield */
	case 2: /* wfe */
		part->operation = OP_PAUSE;
		break;
	case 7:		/* xpaclri */
	case 24 ... 31: /* paciasp and its kin */
		part->changes = BIT(ARM64_LINK_REGISTER);
		break;
	case 8 ... 15: /* pacia1716 and its kin */
		part->changes = BIT(17);
		break;
	case 40: /* chkfeat */
		part->changes = BIT(16);
		break;
	default:
		part->operation = OP_NOP;
	}
}

static void decode_system(struct decoding *decoding)
{
	u32 word = decoding->word, without_register = word - RD(word);
	struct operand target = register_or_none(RD(word), sizeof(u64));
	struct instruction *part;

	if ((word & 0xfffff01f) == 0xd503201f) {
		decode_hint(decoding);
	} else if ((word & 0xfffff09f) == 0xd503309f) {
		/* Runtimes spin with isb, as yield takes no time on most cores. */
		arm64_add_other(decoding, NO_OPERAND)->operation =
			bits(word, 6, 5) == 2 ? OP_PAUSE : OP_FENCE;
	} else if ((word & 0xfffff0ff) == UNMASK || without_register == WRITE_MASKS ||
		   without_register == WRITE_PRIORITY) {
		arm64_add_other(decoding, NO_OPERAND)->operation = OP_ENABLE_INTERRUPTS;
	} else if (without_register == READ_THREAD_POINTER) {
		part = arm64_add_part(decoding, OP_ADDRESS, target, NO_OPERAND, NO_OPERAND);
		part->memory[0].opaque = part->memory[0].is_thread_local = true;
	} else if (without_register == ZERO_BLOCK || without_register == ZERO_TAGGED_BLOCK) {
		/* The size of the block is the CPU's choice. This byte is in it. */
		part = arm64_add_access(decoding, false, 1);
		part->memory[0].base = target.reg;
	} else {
		arm64_add_other(decoding, bit(word, 21) ? target : NO_OPERAND);
	}
}

static bool decode_control(struct decoding *decoding)
{
	u32 word = decoding->word;

	if (bits(word, 30, 26) == 0x05) { /* b, bl */
		add_direct(decoding, bit(word, 31) ? FLOW_CALL : FLOW_JUMP, 25, 0);
	} else if (bits(word, 30, 26) == 0x0d) { /* cbz, tbz */
		add_direct(decoding, FLOW_BRANCH, bit(word, 25) ? 18 : 23, 5)->left =
			register_or_zero(RD(word), sizeof(u64));
	} else if (bits(word, 31, 24) == 0x54) {
		add_direct(decoding, bits(word, 3, 0) >= ALWAYS ? FLOW_JUMP : FLOW_BRANCH, 23, 5);
	} else if ((word & 0xffe0001f) == SYSTEM_CALL) {
		arm64_add_part(decoding, OP_SYSTEM_CALL, register_or_sp(0, sizeof(u64)), NO_OPERAND,
			       NO_OPERAND)
			->flow = FLOW_CALL;
	} else if (bits(word, 31, 24) == 0xd4) { /* hvc and smc return; brk does not */
		add_flow(decoding, bits(word, 23, 21) ? FLOW_END : FLOW_CALL);
	} else if (bits(word, 31, 22) == 0x354) {
		decode_system(decoding);
	} else if (bits(word, 31, 25) == 0x6b) { /* br, blr, ret, with or without a signature */
		u32 kind = bits(word, 23, 21);

		add_flow(decoding, kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_END);
	} else {
		return false;
	}
	return true;
}

static bool decode_group(struct decoding *decoding)
{
	u32 group = bits(decoding->word, 28, 25);

	if (group == 0x2)
		return arm64_decode_sve(decoding);
	if ((group & 0xe) == 0x8)
		return arm64_decode_with_immediate(decoding);
	if ((group & 0xe) == 0xa)
		return decode_control(decoding);
	if ((group & 0x5) == 0x4)
		return arm64_decode_memory(decoding);
	if ((group & 0x7) == 0x5)
		return arm64_decode_with_registers(decoding);
	return (group & 0x7) == 0x7 && arm64_decode_simd(decoding);
}

bool arm64_decode(const u8 *bytes, size_t size, u64 address, struct instruction *parts)
{
	size_t length = MIN(size, ARM64_LENGTH - address % ARM64_LENGTH);
	struct decoding decoding = { length == ARM64_LENGTH ? arm64_word(bytes) : 0, address, parts,
				     0 };
	bool is_known = decode_group(&decoding);

	if (!is_known) {
		decoding.nr_parts = 0;
		add_flow(&decoding, FLOW_END);
	}
	for (unsigned int i = 0; i < decoding.nr_parts; i++) {
		parts[i].address = address + i;
		parts[i].nr_parts_before = i;
		parts[i].nr_parts_after = decoding.nr_parts - 1 - i;
		parts[i].length = parts[i].nr_parts_after ? 1 : length - i;
	}
	return is_known;
}
