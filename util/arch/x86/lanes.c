/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions of SSE and AVX with which compilers move pairs of pointers. */
#include "util/arch/x86/x86.h"

#define EITHER(name) ZYDIS_MNEMONIC_##name : case ZYDIS_MNEMONIC_V##name

static u8 lane_of(const ZydisDecodedOperand *operand, unsigned int half)
{
	ZydisRegister whole;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return LANE_MEMORY + half;
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return LANE_NONE;
	whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return LANE_VECTOR + 2 * (whole - ZYDIS_REGISTER_ZMM0) + half;
	return x86_general_register(whole) == NO_REGISTER
		       ? LANE_NONE
		       : LANE_GENERAL + x86_general_register(whole);
}

/* Four bits of pshufd's choose two halves of a word, which may be those of one word in order. */
static u8 shuffled_lane(const ZydisDecodedOperand *operand, unsigned int choice)
{
	return choice == 0x4 || choice == 0xe ? lane_of(operand, choice == 0xe) : LANE_NONE;
}

static struct lane_move find_move(const ZydisDecodedInstruction *decoded,
				  const ZydisDecodedOperand *operands)
{
	/* With two inputs, SSE writes over the first, and AVX has a destination before them. */
	const ZydisDecodedOperand *a =
		&operands[decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX];
	const ZydisDecodedOperand *b = a + 1, *only = &operands[1];
	u8 to = lane_of(operands, 0), choice = decoded->raw.imm[0].value.u;

	switch (decoded->mnemonic) {
	case EITHER(MOVQ):
		return (struct lane_move){ to, .from = { lane_of(only, 0) } };
	case EITHER(MOVDQA):
	case EITHER(MOVDQU):
	case EITHER(MOVAPS):
	case EITHER(MOVUPS):
	case EITHER(MOVAPD):
	case EITHER(MOVUPD):
		return (struct lane_move){ to, .from = { lane_of(only, 0), lane_of(only, 1) } };
	case EITHER(MOVDDUP):
		return (struct lane_move){ to, .from = { lane_of(only, 0), lane_of(only, 0) } };
	case EITHER(PSHUFD):
		return (struct lane_move){ to, .from = { shuffled_lane(only, choice & 0xf),
							 shuffled_lane(only, choice >> 4) } };
	case EITHER(MOVHPS):
	case EITHER(MOVHPD):
		if (to == LANE_MEMORY)
			return (struct lane_move){ to, .from = { lane_of(only, 1) } };
		G_GNUC_FALLTHROUGH;
	case EITHER(PUNPCKLQDQ):
	case EITHER(UNPCKLPD):
	case EITHER(MOVLHPS):
		return (struct lane_move){ to, .from = { lane_of(a, 0), lane_of(b, 0) } };
	case EITHER(MOVHLPS):
		return (struct lane_move){ to, .from = { lane_of(b, 1), lane_of(a, 1) } };
	case EITHER(PUNPCKHQDQ):
	case EITHER(UNPCKHPD):
		return (struct lane_move){ to, .from = { lane_of(a, 1), lane_of(b, 1) } };
	case EITHER(PEXTRQ):
		return (struct lane_move){ to, .from = { lane_of(only, choice & 1) } };
	case EITHER(PINSRQ):
		return (struct lane_move){ to,
					   .from = { lane_of(choice & 1 ? a : b, 0),
						     choice & 1 ? lane_of(b, 0) : lane_of(a, 1) } };
	case EITHER(SHUFPD):
		return (struct lane_move){ to, .from = { lane_of(a, choice & 1),
							 lane_of(b, choice >> 1 & 1) } };
	case EITHER(PADDQ):
		return (struct lane_move){ to,
					   { lane_of(a, 0), lane_of(a, 1) },
					   { lane_of(b, 0), lane_of(b, 1) } };
	default:
		return (struct lane_move){ 0 };
	}
}

struct lane_move x86_lane_move(const ZydisDecodedInstruction *decoded,
			       const ZydisDecodedOperand *operands)
{
	struct lane_move move = { 0 };

	if (decoded->operand_count_visible < 2)
		return move;
	/* AVX-512 has a mask among its operands. */
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
		move = find_move(decoded, operands);
	if (!move.to && (operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
	    lane_of(operands, 0) >= LANE_VECTOR)
		move.to = lane_of(operands, 0);
	return move;
}
