/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Floating point, Advanced SIMD and SVE. Of their arithmetic, only what writes a general register
 * matters, and the few instructions with which compilers move pairs of pointers.
 */
#include "util/arch/arm64/arm64.h"

#define VECTOR_SIZE 16

static u8 general_lane(unsigned int reg)
{
	return reg == ARM64_ZR ? LANE_NONE : LANE_GENERAL + reg;
}

/* Rd gets the word in the lane @from, or else something unknown. */
static void add_to_general(struct decoding *decoding, u8 from)
{
	struct instruction *part =
		arm64_add_other(decoding, register_or_none(RD(decoding->word), sizeof(u64)));

	if (from)
		part->lanes =
			(struct lane_move){ general_lane(RD(decoding->word)), .from = { from } };
}

static struct lane_move *add_to_vector(struct decoding *decoding, u8 low, u8 high)
{
	struct lane_move *move = &arm64_add_other(decoding, NO_OPERAND)->lanes;

	*move = (struct lane_move){ vector_lane(RD(decoding->word), 0), .from = { low, high } };
	return move;
}

static void add_insertion(struct decoding *decoding, unsigned int half, u8 from)
{
	unsigned int reg = RD(decoding->word);

	add_to_vector(decoding, vector_lane(reg, 0), vector_lane(reg, 1))->from[half] = from;
}

/* Conversions between floating point and integers, among which is fmov. */
static void decode_conversion(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 18, 16);
	bool moves_word = bit(word, 31) && bit(word, 21) && bits(word, 23, 22) != 3 && opcode >= 6;
	bool is_high = bit(word, 19);

	if (opcode != 2 && opcode != 3 && opcode != 7)
		add_to_general(decoding, moves_word ? vector_lane(RN(word), is_high) : LANE_NONE);
	else if (moves_word && is_high)
		add_insertion(decoding, 1, general_lane(RN(word)));
	else
		add_to_vector(decoding, moves_word ? general_lane(RN(word)) : LANE_NONE, LANE_NONE);
}

/* dup, ins, smov and umov. */
static void decode_copy(struct decoding *decoding)
{
	u32 word = decoding->word, kind = bits(word, 14, 11);
	bool moves_word = bits(word, 19, 16) == 8, half = bit(word, 20);
	u8 from = kind == 1 || kind == 3 ? general_lane(RN(word)) : vector_lane(RN(word), half);

	if (!bit(word, 29) && (kind == 5 || kind == 7))
		add_to_general(decoding, moves_word ? from : LANE_NONE);
	else if (!moves_word)
		add_to_vector(decoding, LANE_NONE, LANE_NONE);
	else if (bit(word, 29))
		add_insertion(decoding, half, vector_lane(RN(word), bit(word, 14)));
	else if (kind == 3)
		add_insertion(decoding, half, from);
	else
		add_to_vector(decoding, from, from);
}

bool arm64_decode_simd(struct decoding *decoding)
{
	u32 word = decoding->word, without_registers = word & 0xffe0fc00;
	u8 n = vector_lane(RN(word), 0), m = vector_lane(RM(word), 0);
	bool is_scalar = (word & 0x5f000000) == 0x1e000000;

	if (is_scalar && (!bit(word, 21) || !bits(word, 15, 10))) {
		decode_conversion(decoding);
	} else if (is_scalar && (bits(word, 13, 10) == 8 || bits(word, 11, 10) == 1)) { /* fcmp */
		arm64_add_other(decoding, NO_OPERAND)->changes_flags = true;
	} else if ((word & 0x9fe08400) == 0x0e000400) {
		decode_copy(decoding);
	} else if (without_registers == 0x4ea01c00 && n == m) { /* mov */
		add_to_vector(decoding, n, n + 1);
	} else if (without_registers == 0x6e004000) { /* ext by 8 bytes */
		add_to_vector(decoding, n + 1, m);
	} else if (without_registers == 0x4ec03800) { /* zip1 of words */
		add_to_vector(decoding, n, m);
	} else if (without_registers == 0x4ee08400) { /* add of words */
		memcpy(add_to_vector(decoding, n, n + 1)->plus, (u8[]){ m, m + 1 }, 2);
	} else if ((word & 0xbf20fc00) == 0x2e208c00 ||
		   (word & 0xbf3ffc00) == 0x0e209800) { /* cmeq */
		add_to_vector(decoding, LANE_NONE, LANE_NONE);
		decoding->parts->matches_lanes = true;
	} else {
		add_to_vector(decoding, LANE_NONE, LANE_NONE);
	}
	return true;
}

/* How many bytes an ld1 to ld4, or such a store, takes. They are always side by side. */
static unsigned int size_of_structures(u32 word)
{
	static const u8 nr_whole[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	u32 scale = bits(word, 15, 14), count = (bit(word, 13) << 1 | bit(word, 21)) + 1;

	if (!bit(word, 24))
		return nr_whole[bits(word, 15, 12)] * (bit(word, 30) ? VECTOR_SIZE : sizeof(u64));
	if (scale == 3) /* into all lanes */
		return count << bits(word, 11, 10);
	return count << (scale + (scale == 2 && bit(word, 10)));
}

bool arm64_decode_structures(struct decoding *decoding)
{
	u32 word = decoding->word, size = size_of_structures(word);
	struct operand base = register_or_sp(RN(word), sizeof(u64));

	arm64_add_access(decoding, bit(word, 22), size)->lanes.to =
		bit(word, 22) ? LANE_EVERY_VECTOR : LANE_NONE;
	if (bit(word, 23))
		arm64_add_part(decoding, OP_ADD, base, base,
			       register_or_zero(RM(word), sizeof(u64)))
			->immediate = RM(word) == ARM64_ZR ? size : 0;
	return size && !bit(word, 31);
}

/*
 * A predicate chooses among the elements, so an access has the size of one. It is opaque where the
 * offset is a vector, or counts in vectors, whose length only the CPU knows.
 */
static struct memory_operand *add_elements(struct decoding *decoding, unsigned int size_shift,
					   bool is_opaque)
{
	bool reads = bits(decoding->word, 31, 29) != 7;
	struct instruction *part = arm64_add_access(decoding, reads, 1 << size_shift);

	part->lanes.to = reads ? LANE_EVERY_VECTOR : LANE_NONE;
	part->memory[0].opaque = is_opaque;
	part->memory[0].is_masked = true;
	return part->memory;
}

static void add_indexed(struct decoding *decoding, unsigned int size_shift)
{
	struct memory_operand *memory = add_elements(decoding, size_shift, false);

	memory->index = register_or_none(RM(decoding->word), sizeof(u64)).reg;
	memory->scale = memory->size;
}

/* Its Rn may be a vector. */
static void add_scattered(struct decoding *decoding)
{
	add_elements(decoding, bits(decoding->word, 24, 23), true)->base = NO_REGISTER;
}

/* ldr or str of a whole vector or predicate, which is at least this long. */
static void add_whole_register(struct decoding *decoding)
{
	u32 word = decoding->word;

	add_elements(decoding, bit(word, 14) ? 4 : 1, bits(word, 21, 16) || bits(word, 12, 10));
}

/* The size in memory of the elements of a dtype, as a shift. */
static const u8 element_shifts[16] = { 0, 0, 0, 0, 2, 1, 1, 1, 1, 1, 2, 2, 0, 0, 0, 3 };

static void decode_contiguous_load(struct decoding *decoding)
{
	u32 word = decoding->word, kind = bits(word, 15, 13);
	u32 shift =
		kind >= 2 && kind <= 5 ? element_shifts[bits(word, 24, 21)] : bits(word, 24, 23);

	if (kind == 1) /* ld1rq and ld1ro, whose offsets count in 16 and 32 bytes */
		add_elements(decoding, shift, false)->displacement =
			signed_bits(word, 19, 16) * (VECTOR_SIZE << bit(word, 21));
	else if (kind == 5 || kind == 7)
		add_elements(decoding, shift, bits(word, 19, 16));
	else
		add_indexed(decoding, shift);
}

static void decode_store(struct decoding *decoding)
{
	u32 word = decoding->word, kind = bits(word, 15, 13);

	if (bits(word, 24, 22) == 6 && (kind == 0 || kind == 2))
		add_whole_register(decoding);
	else if (kind == 2 || kind == 3)
		add_indexed(decoding, bits(word, 24, 23));
	else if (kind == 7)
		add_elements(decoding, bits(word, 24, 23), bits(word, 19, 16));
	else
		add_scattered(decoding);
}

static bool is_prefetch(u32 word)
{
	if (!bits(word, 24, 23) && bit(word, 21))
		return !bit(word, 15) || (bit(word, 30) && bit(word, 22));
	if (!bits(word, 22, 21) && bits(word, 15, 13) >= (bit(word, 30) ? 7U : 6U))
		return true;
	return !bit(word, 30) && bits(word, 24, 22) == 7 && !bit(word, 15);
}

static void decode_other_load(struct decoding *decoding)
{
	u32 word = decoding->word;
	u32 shift = element_shifts[bits(word, 24, 23) << 2 | bits(word, 14, 13)];

	if (is_prefetch(word))
		arm64_add_other(decoding, NO_OPERAND);
	else if (!bit(word, 30) && bit(word, 22) && bit(word, 15)) /* ld1r */
		add_elements(decoding, shift, false)->displacement = bits(word, 21, 16) << shift;
	else if (!bit(word, 30) && bits(word, 24, 22) == 6 && !bit(word, 15))
		add_whole_register(decoding);
	else
		add_scattered(decoding);
}

static struct operand general_result(u32 word)
{
	if ((word & 0xffa0f000) == 0x04205000) /* addvl, addpl */
		return register_or_sp(RD(word), sizeof(u64));
	if ((word & 0xffa0f000) == 0x04a05000 || /* rdvl */
	    (word & 0xff20e000) == 0x0420e000 || /* cntb, incb and their kin */
	    (word & 0xff2ee000) == 0x0520a000 || /* lasta, clasta */
	    (word & 0xff38c000) == 0x25208000 || /* cntp */
	    (word & 0xff38f800) == 0x25288800)	 /* incp */
		return register_or_none(RD(word), sizeof(u64));
	return NO_OPERAND;
}

/* SVE2.1 puts its loads and stores of 16-byte elements in the gaps between the others. */
static bool is_in_gap(u32 word)
{
	u32 kind = bits(word, 15, 13);

	if (bits(word, 31, 29) == 5)
		return kind == 4 || (bit(word, 20) && (kind == 1 || kind == 7));
	return bits(word, 31, 29) == 7 && kind == 0 && bits(word, 24, 22) != 6;
}

bool arm64_decode_sve(struct decoding *decoding)
{
	struct instruction *part;

	if (is_in_gap(decoding->word))
		return false;
	switch (bits(decoding->word, 31, 29)) {
	case 4:
	case 6:
		decode_other_load(decoding);
		break;
	case 5:
		decode_contiguous_load(decoding);
		break;
	case 7:
		decode_store(decoding);
		break;
	default:
		part = arm64_add_other(decoding, general_result(decoding->word));
		part->lanes.to = part->changes ? LANE_NONE : LANE_EVERY_VECTOR;
		/* Most that write a predicate do. */
		part->changes_flags = bits(decoding->word, 31, 29) == 1;
	}
	return true;
}
