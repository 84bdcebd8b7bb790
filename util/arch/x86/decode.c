/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64 instructions, from Zydis's terms into ours. */
#include "util/arch/x86/x86.h"

#define ANY_REPEAT (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)

/* What a called function may change, by the System V ABI. */
#define CALLER_SAVED                                                                              \
	(BIT(X86_RAX) | BIT(X86_RCX) | BIT(X86_RDX) | BIT(X86_RSI) | BIT(X86_RDI) | BIT(X86_R8) | \
	 BIT(X86_R9) | BIT(X86_R10) | BIT(X86_R11))

u8 x86_general_register(ZydisRegister reg)
{
	static const u8 by_encoding[] = { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP,
					  X86_RSI, X86_RDI, X86_R8,  X86_R9,  X86_R10, X86_R11,
					  X86_R12, X86_R13, X86_R14, X86_R15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return by_encoding[whole - ZYDIS_REGISTER_RAX];
}

static struct operand convert_operand(const ZydisDecodedOperand *from)
{
	struct operand operand = { .reg = NO_REGISTER, .size = MIN(from->size / 8, 64) };

	if (from->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		operand.kind = OPERAND_MEMORY;
	} else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operand.kind = OPERAND_IMMEDIATE;
	} else if (from->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		   (from->reg.value < ZYDIS_REGISTER_AH || from->reg.value > ZYDIS_REGISTER_BH)) {
		operand.reg = x86_general_register(from->reg.value);
		if (operand.reg != NO_REGISTER)
			operand.kind = OPERAND_REGISTER;
	}
	return operand;
}

/* xlat adds al to its operand, and bt and its kin add a bit number that may lie far outside it. */
static bool has_hidden_offset(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		/* Compilers use the locked form for atomic bit operations within one word. */
		return !decoded->raw.imm[0].size && !(decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK);
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_XLAT;
	}
}

static bool is_masked(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return true;
	default:
		return decoded->avx.mask.reg > ZYDIS_REGISTER_K0;
	}
}

/* pcmpeqb, vpcmpub, pcmpistri, vptestnmb and dozens of their kin. */
static bool matches_lanes(const ZydisDecodedInstruction *decoded)
{
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);

	name += *name == 'v';
	return *name == 'p' &&
	       (g_str_has_prefix(name, "pcmp") || g_str_has_prefix(name, "ptestnm"));
}

static struct memory_operand convert_memory(const ZydisDecodedInstruction *decoded,
					    const ZydisDecodedOperand *from, u64 next)
{
	bool has_formula = from->mem.type != ZYDIS_MEMOP_TYPE_VSIB &&
			   decoded->address_width == 64 && !has_hidden_offset(decoded);
	struct memory_operand memory = {
		.displacement = from->mem.disp.value,
		.size = (is_masked(decoded) ? from->element_size : from->size) / 8,
		.base = x86_general_register(from->mem.base),
		.index = x86_general_register(from->mem.index),
		.scale = from->mem.scale,
		.pc_relative = from->mem.base == ZYDIS_REGISTER_RIP,
		.opaque = from->mem.segment == ZYDIS_REGISTER_FS ||
			  from->mem.segment == ZYDIS_REGISTER_GS || !has_formula,
		.is_thread_local = from->mem.segment == ZYDIS_REGISTER_FS && has_formula,
		.is_masked = is_masked(decoded),
		.reads = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.writes = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};

	if (memory.pc_relative)
		memory.displacement = (s64)(next + (u64)memory.displacement);
	/* A masked store keeps the bytes that it leaves out, which Zydis calls reading them. */
	if (memory.writes && decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
		memory.reads = false;
	return memory;
}

static enum operation operation_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR64:
		return OP_NOP;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		return OP_MOVE;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return OP_MOVE_SIGNED;
	case ZYDIS_MNEMONIC_LEA:
		return OP_ADDRESS;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		return OP_ADD;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_DEC:
		return OP_SUBTRACT;
	case ZYDIS_MNEMONIC_AND:
		return OP_AND;
	case ZYDIS_MNEMONIC_OR:
		return OP_OR;
	case ZYDIS_MNEMONIC_XOR:
		return OP_XOR;
	case ZYDIS_MNEMONIC_SHL:
		return OP_SHIFT_LEFT;
	case ZYDIS_MNEMONIC_SHR:
		return OP_SHIFT_RIGHT;
	case ZYDIS_MNEMONIC_SAR:
		return OP_SHIFT_RIGHT_SIGNED;
	case ZYDIS_MNEMONIC_NEG:
		return OP_NEGATE;
	case ZYDIS_MNEMONIC_NOT:
		return OP_NOT;
	case ZYDIS_MNEMONIC_IMUL:
		return decoded->operand_count_visible == 3   ? OP_MULTIPLY
		       : decoded->operand_count_visible == 2 ? OP_PRODUCT
							     : OP_OTHER;
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
		return OP_COMPARE;
	case ZYDIS_MNEMONIC_XADD:
		return OP_FETCH_ADD;
	case ZYDIS_MNEMONIC_PAUSE:
		return OP_PAUSE;
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return OP_FENCE;
	case ZYDIS_MNEMONIC_SYSCALL:
		return OP_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_STI:
	case ZYDIS_MNEMONIC_POPFQ:
		return OP_ENABLE_INTERRUPTS;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_SETCC ? OP_FROM_FLAGS : OP_OTHER;
	}
}

static enum control_flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_SYSCALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_INTERRUPT:
		return FLOW_END;
	default:
		if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
		    decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
			return FLOW_END;
		return FLOW_NEXT;
	}
}

/* A condition is the opcode of its short jump, 70 to 7f. The near ones are 0f 80 to 0f 8f. */
static u8 condition_of(const ZydisDecodedInstruction *decoded)
{
	u8 first = decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70;

	if (decoded->meta.category != ZYDIS_CATEGORY_COND_BR || (decoded->opcode & 0xf0) != first)
		return NO_CONDITION;
	return 0x70 | (decoded->opcode & 0x0f);
}

bool x86_condition_holds(u8 condition, u64 flags)
{
	bool carry = flags & ZYDIS_CPUFLAG_CF, zero = flags & ZYDIS_CPUFLAG_ZF;
	bool sign = flags & ZYDIS_CPUFLAG_SF, overflow = flags & ZYDIS_CPUFLAG_OF;
	const bool tests[] = {
		overflow,
		carry,
		zero,
		carry || zero,
		sign,
		flags & ZYDIS_CPUFLAG_PF,
		sign != overflow,
		zero || sign != overflow,
	};

	return tests[condition >> 1 & 7] != (condition & 1);
}

static bool touches_data(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
		return false;
	default:
		return operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
		       operand->mem.segment != ZYDIS_REGISTER_SS;
	}
}

static void add_operand(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operand)
{
	u64 next = instruction->address + instruction->length;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		u8 reg = x86_general_register(operand->reg.value);

		if (reg != NO_REGISTER && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			instruction->changes |= BIT(reg);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		if (operand->imm.is_relative)
			instruction->target = next + operand->imm.value.u;
		else
			instruction->immediate = operand->imm.value.s;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && touches_data(decoded, operand) &&
		   instruction->nr_accesses < G_N_ELEMENTS(instruction->memory)) {
		struct memory_operand memory = convert_memory(decoded, operand, next);

		instruction->memory[instruction->nr_accesses] = memory;
		if (memory.reads || memory.writes)
			instruction->nr_accesses++;
		/* Zydis does not list the pointers that cmps and scas advance. */
		if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
			instruction->changes |= BIT(memory.base);
	}
}

/* Compilers write a full fence as `lock or $0, (%rsp)`, or with add. */
static bool is_locked_fence(const struct instruction *instruction)
{
	return instruction->locked && instruction->memory[0].base == X86_RSP &&
	       instruction->source.kind == OPERAND_IMMEDIATE && !instruction->immediate &&
	       (instruction->operation == OP_OR || instruction->operation == OP_ADD);
}

static void convert(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
		    const ZydisDecodedOperand *operands)
{
	instruction->length = decoded->length;
	instruction->operation = operation_of(decoded);
	instruction->flow = flow_of(decoded);
	instruction->condition = condition_of(decoded);
	instruction->changes_flags = decoded->cpu_flags->modified | decoded->cpu_flags->set_0 |
				     decoded->cpu_flags->set_1 | decoded->cpu_flags->undefined;
	for (unsigned int i = 0; i < decoded->operand_count; i++)
		add_operand(instruction, decoded, &operands[i]);
	if (instruction->flow == FLOW_CALL)
		instruction->changes |= CALLER_SAVED;

	if (decoded->operand_count > 0)
		instruction->destination = instruction->left = convert_operand(&operands[0]);
	if (decoded->mnemonic == ZYDIS_MNEMONIC_INC || decoded->mnemonic == ZYDIS_MNEMONIC_DEC) {
		instruction->source.kind = OPERAND_IMMEDIATE;
		instruction->immediate = 1;
	} else if (decoded->operand_count > 1) {
		instruction->source = convert_operand(&operands[1]);
	}

	instruction->lanes = x86_lane_move(decoded, operands);
	instruction->matches_lanes = matches_lanes(decoded);
	instruction->repeats = decoded->attributes & ANY_REPEAT;
	instruction->locked =
		(decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
		(decoded->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->nr_accesses);
	instruction->exchanges =
		instruction->locked && (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG ||
					decoded->mnemonic == ZYDIS_MNEMONIC_CMPXCHG);
	if (is_locked_fence(instruction)) {
		instruction->operation = OP_FENCE;
		instruction->nr_accesses = 0;
		instruction->memory[0].reads = instruction->memory[0].writes = false;
	}
}

bool x86_decode(const u8 *bytes, size_t size, u64 address, struct instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	*instruction = (struct instruction){
		.address = address,
		.length = 1,
		.flow = FLOW_END,
		.memory[0] = { .base = NO_REGISTER, .index = NO_REGISTER },
		.destination.reg = NO_REGISTER,
		.left.reg = NO_REGISTER,
		.source.reg = NO_REGISTER,
	};
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
		return false;
	convert(instruction, &decoded, operands);
	return true;
}
