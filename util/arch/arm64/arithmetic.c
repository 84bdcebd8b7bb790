/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What computes in the general registers. A shifted or extended operand is a part of its own. */
#include "util/arch/arm64/arm64.h"

/* The most that a memory_operand's scale can shift its index. */
#define MAX_SCALE_SHIFT 7

static unsigned int size_of(u32 word)
{
	return bit(word, 31) ? sizeof(u64) : sizeof(u32);
}

static struct operand scratch(unsigned int number, unsigned int size)
{
	return register_or_sp(FIRST_SCRATCH + number, size);
}

/* Rd, where 31 is the stack pointer unless the instruction sets the flags. */
static struct operand result_or_sp(u32 word, bool sets_flags)
{
	return (sets_flags ? register_or_none : register_or_sp)(RD(word), size_of(word));
}

static void set_flags(struct instruction *part, bool sets_flags)
{
	part->changes_flags = sets_flags;
	if (sets_flags && part->destination.kind == OPERAND_NONE)
		part->operation = OP_COMPARE;
}

static struct memory_operand *add_address(struct decoding *decoding, struct operand destination)
{
	return arm64_add_part(decoding, OP_ADDRESS, destination, NO_OPERAND, NO_OPERAND)->memory;
}

static void add_move(struct decoding *decoding, struct operand destination, struct operand source,
		     bool is_signed)
{
	arm64_add_part(decoding, is_signed ? OP_MOVE_SIGNED : OP_MOVE, destination, NO_OPERAND,
		       source);
}

static void add_constant(struct decoding *decoding, struct operand destination, u64 number)
{
	arm64_add_with(decoding, OP_MOVE, destination, NO_OPERAND,
		       destination.size == sizeof(u32) ? (s32)number : (s64)number);
}

static void decode_relative_address(struct decoding *decoding)
{
	u32 word = decoding->word;
	struct memory_operand *memory =
		add_address(decoding, register_or_none(RD(word), sizeof(u64)));

	memory->pc_relative = true;
	memory->displacement = (s64)((decoding->address & (bit(word, 31) ? -BIT(12) : UINT64_MAX)) +
				     arm64_adr_distance(word));
}

static void decode_add_immediate(struct decoding *decoding)
{
	u32 word = decoding->word;
	bool subtracts = bit(word, 30), sets_flags = bit(word, 29);
	s64 amount = (s64)bits(word, 21, 10) << 12 * bit(word, 22);
	struct operand to = result_or_sp(word, sets_flags);
	struct operand from = register_or_sp(RN(word), size_of(word));

	if (!amount && !sets_flags) {
		add_move(decoding, to, from, false);
	} else if (!sets_flags && to.reg != from.reg &&
		   (from.reg == ARM64_SP || from.reg == ARM64_FRAME_POINTER)) {
		/* The address of a local variable. */
		struct memory_operand *memory = add_address(decoding, to);

		memory->base = from.reg;
		memory->displacement = subtracts ? -amount : amount;
	} else {
		set_flags(arm64_add_with(decoding, subtracts ? OP_SUBTRACT : OP_ADD, to, from,
					 amount),
			  sets_flags);
	}
}

/* A run of ones, rotated within an element, which is repeated. 0 for a reserved encoding. */
static u64 bit_pattern(u32 word)
{
	u32 kind = bit(word, 22) << 6 | (~bits(word, 15, 10) & 0x3f);
	u32 width = kind > 1 ? 1U << (g_bit_storage(kind) - 1) : 1;
	u32 nr_ones = bits(word, 15, 10) % width + 1, rotation = bits(word, 21, 16) % width;
	u64 pattern;

	if (nr_ones == width)
		return 0;
	pattern = BIT(nr_ones) - 1;
	for (; width < 64; width *= 2)
		pattern |= pattern << width;
	return pattern >> rotation | pattern << (64 - rotation) % 64;
}

static const u8 logical_operations[] = { OP_AND, OP_OR, OP_XOR, OP_AND };

static bool decode_logical_immediate(struct decoding *decoding)
{
	u32 word = decoding->word;
	enum operation operation = logical_operations[bits(word, 30, 29)];
	bool sets_flags = bits(word, 30, 29) == 3;
	struct operand to = result_or_sp(word, sets_flags);
	u64 pattern = bit_pattern(word);

	if (RN(word) == ARM64_ZR && !sets_flags)
		add_constant(decoding, to, operation == OP_AND ? 0 : pattern);
	else if (pattern == UINT32_MAX && operation == OP_AND && !sets_flags)
		add_move(decoding, to, register_or_sp(RN(word), sizeof(u32)), false);
	else
		set_flags(arm64_add_with(decoding, operation, to,
					 register_or_none(RN(word), size_of(word)),
					 bit(word, 31) ? (s64)pattern : (s32)pattern),
			  sets_flags);
	return pattern;
}

static void decode_move_wide(struct decoding *decoding)
{
	u32 word = decoding->word, shift = 16 * bits(word, 22, 21);
	struct operand to = register_or_none(RD(word), size_of(word));
	u64 number = (u64)bits(word, 20, 5) << shift;

	if (bits(word, 30, 29) == 3) { /* movk */
		arm64_add_with(decoding, OP_AND, to, to, (s64) ~(UINT64_C(0xffff) << shift));
		arm64_add_with(decoding, OP_OR, to, to, (s64)number);
	} else {
		add_constant(decoding, to, bit(word, 30) ? number : ~number);
	}
}

/* Puts the low @nr_bits of Rn in @to, and extends them. */
static void add_low_bits(struct decoding *decoding, struct operand to, u32 nr_bits, bool is_signed)
{
	struct operand from = register_or_none(RN(decoding->word), size_of(decoding->word));
	struct operand raised = scratch(0, size_of(decoding->word));
	u32 nr_spare = 8 * raised.size - nr_bits;

	if (nr_bits == 8 || nr_bits == 16 || nr_bits == 32) {
		from.size = nr_bits / 8;
		add_move(decoding, to, from, is_signed);
	} else if (is_signed) {
		arm64_add_with(decoding, OP_SHIFT_LEFT, raised, from, nr_spare);
		arm64_add_with(decoding, OP_SHIFT_RIGHT_SIGNED, to, raised, nr_spare);
	} else {
		arm64_add_with(decoding, OP_AND, to, from, (s64)(BIT(nr_bits) - 1));
	}
}

/* Shifts by a constant, extensions and fields are all sbfm or ubfm. */
static bool decode_bit_field(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), width = 8 * size;
	u32 rotation = bits(word, 21, 16), top = bits(word, 15, 10);
	struct operand to = register_or_none(RD(word), size), field = scratch(0, size);
	struct operand from = register_or_none(RN(word), size);
	bool is_signed = !bit(word, 30);
	enum operation lower = is_signed ? OP_SHIFT_RIGHT_SIGNED : OP_SHIFT_RIGHT;

	if (rotation >= width || top >= width)
		return false;
	if (bit(word, 29)) { /* bfm keeps the other bits */
		arm64_add_part(decoding, OP_OTHER, to, to, from);
	} else if (top == width - 1) {
		arm64_add_with(decoding, lower, to, from, rotation);
	} else if (top + 1 == rotation) {
		arm64_add_with(decoding, OP_SHIFT_LEFT, to, from, width - rotation);
	} else if (!rotation) {
		add_low_bits(decoding, to, top + 1, is_signed);
	} else {
		add_low_bits(decoding, field, top + 1, is_signed);
		arm64_add_with(decoding, top < rotation ? OP_SHIFT_LEFT : lower, to, field,
			       top < rotation ? width - rotation : rotation);
	}
	return true;
}

/* The marks of a value still pass through what is not computed. */
static struct instruction *add_uncomputed(struct decoding *decoding, enum operation operation)
{
	u32 word = decoding->word, size = size_of(word);

	return arm64_add_part(decoding, operation, register_or_none(RD(word), size),
			      register_or_zero(RN(word), size), register_or_zero(RM(word), size));
}

bool arm64_decode_with_immediate(struct decoding *decoding)
{
	u32 word = decoding->word;

	switch (bits(word, 25, 23)) {
	case 0:
	case 1:
		decode_relative_address(decoding);
		return true;
	case 2:
		decode_add_immediate(decoding);
		return true;
	case 3: /* smax and its kin; addg and subg */
		arm64_add_other(decoding, result_or_sp(word, bit(word, 22)));
		return true;
	case 4:
		return decode_logical_immediate(decoding);
	case 5:
		decode_move_wide(decoding);
		return true;
	case 6:
		return decode_bit_field(decoding);
	default: /* extr */
		return add_uncomputed(decoding, OP_OTHER);
	}
}

static const u8 shift_operations[] = { OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_SHIFT_RIGHT_SIGNED,
				       OP_OTHER };

/* The operand that holds Rm after its shift. */
static struct operand add_shifted(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), count = bits(word, 15, 10);

	if (!count || RM(word) == ARM64_ZR)
		return register_or_zero(RM(word), size);
	return arm64_add_with(decoding, shift_operations[bits(word, 23, 22)], scratch(0, size),
			      register_or_sp(RM(word), size), count)
		->destination;
}

static void decode_logical(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word);
	enum operation operation = logical_operations[bits(word, 30, 29)];
	struct operand to = register_or_none(RD(word), size), source = add_shifted(decoding);
	bool inverts = bit(word, 21);

	if (RN(word) == ARM64_ZR && operation == OP_OR) {
		if (inverts)
			arm64_add_part(decoding, OP_NOT, to, source, NO_OPERAND);
		else
			add_move(decoding, to, source, false);
		return;
	}
	if (inverts)
		source = arm64_add_part(decoding, OP_NOT, scratch(0, size), source, NO_OPERAND)
				 ->destination;
	set_flags(arm64_add_part(decoding, operation, to, register_or_zero(RN(word), size), source),
		  bits(word, 30, 29) == 3);
}

static void add_sum(struct decoding *decoding, struct operand to, struct operand left,
		    struct operand source)
{
	bool subtracts = bit(decoding->word, 30);

	set_flags(arm64_add_part(decoding, subtracts ? OP_SUBTRACT : OP_ADD, to, left, source),
		  bit(decoding->word, 29));
}

static struct memory_operand *add_element(struct decoding *decoding, struct operand to, u32 shift)
{
	struct memory_operand *memory = add_address(decoding, to);

	memory->base = RN(decoding->word);
	memory->index = RM(decoding->word);
	memory->scale = 1 << shift;
	return memory;
}

static void decode_add_shifted(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), count = bits(word, 15, 10);
	struct operand to = register_or_none(RD(word), size);

	if (!bits(word, 30, 29) && !bits(word, 23, 22) && count && count <= MAX_SCALE_SHIFT &&
	    RN(word) != ARM64_ZR && RM(word) != ARM64_ZR)
		add_element(decoding, to, count);
	else
		add_sum(decoding, to, register_or_zero(RN(word), size), add_shifted(decoding));
}

static void decode_add_extended(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), count = bits(word, 12, 10);
	struct operand from = register_or_zero(RM(word), 1 << bits(word, 14, 13));
	struct operand to = result_or_sp(word, bit(word, 29)), extended = scratch(0, sizeof(u64));

	if (!bits(word, 30, 29) && from.kind == OPERAND_REGISTER && from.size >= sizeof(u32)) {
		struct memory_operand *memory = add_element(decoding, to, count);

		if (from.size == sizeof(u32))
			memory->index_kind = bit(word, 15) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32;
		return;
	}
	add_move(decoding, extended, from, bit(word, 15));
	if (count)
		arm64_add_with(decoding, OP_SHIFT_LEFT, extended, extended, count);
	add_sum(decoding, to, register_or_sp(RN(word), size), extended);
}

static void decode_multiply(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), kind = bits(word, 22, 21);
	struct operand factors[] = { register_or_zero(RN(word), size),
				     register_or_zero(RM(word), size) };
	struct operand to = register_or_none(RD(word), size), product = scratch(0, size);

	if (kind > 1) { /* the high half */
		add_uncomputed(decoding, OP_OTHER);
		return;
	}
	for (unsigned int i = 0; kind == 1 && i < G_N_ELEMENTS(factors); i++) {
		factors[i].size = sizeof(u32);
		add_move(decoding, scratch(i, size), factors[i], !bit(word, 23));
		factors[i] = scratch(i, size);
	}
	if (RA(word) == ARM64_ZR && !bit(word, 15)) {
		arm64_add_part(decoding, OP_PRODUCT, to, factors[0], factors[1]);
		return;
	}
	arm64_add_part(decoding, OP_PRODUCT, product, factors[0], factors[1]);
	arm64_add_part(decoding, bit(word, 15) ? OP_SUBTRACT : OP_ADD, to,
		       register_or_zero(RA(word), size), product);
}

static void decode_with_two_sources(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 15, 10);
	struct instruction *part = add_uncomputed(decoding, OP_OTHER);

	part->changes_flags = bit(word, 29);
	if (opcode == 4) /* irg */
		part->changes = BIT(RD(word));
}

bool arm64_decode_with_registers(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of(word), kind = bits(word, 23, 21);
	struct operand to = register_or_none(RD(word), size);
	struct operand from = register_or_zero(RN(word), size);

	if (!bit(word, 28) && !bit(word, 24)) {
		decode_logical(decoding);
	} else if (!bit(word, 28)) {
		(bit(word, 21) ? decode_add_extended : decode_add_shifted)(decoding);
	} else if (bit(word, 24)) {
		decode_multiply(decoding);
	} else if (kind == 0 && !bits(word, 15, 10)) { /* adc, sbc */
		add_uncomputed(decoding, OP_OTHER)->changes_flags = bit(word, 29);
	} else if (kind == 0 || kind == 2) { /* setf8 and its kin; ccmp */
		set_flags(arm64_add_part(decoding, OP_OTHER, NO_OPERAND, from,
					 kind && !bit(word, 11) ? register_or_zero(RM(word), size)
								: IMMEDIATE),
			  true);
	} else if (kind == 4) { /* csel; with zeros it is cset */
		add_uncomputed(decoding, RN(word) == ARM64_ZR && RM(word) == ARM64_ZR
						 ? OP_FROM_FLAGS
						 : OP_OTHER);
	} else if (kind == 6 && bit(word, 30)) { /* clz, rev, pacia and their kin */
		arm64_add_part(decoding, OP_OTHER, to, from, NO_OPERAND);
	} else if (kind == 6) {
		decode_with_two_sources(decoding);
	} else {
		return false;
	}
	return true;
}
