/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads and stores of one register or of two. The access comes first, with the registers as they
 * were. So `ldp x0, x1, [sp, #-16]!` is an access of 16 bytes at sp - 16, a move into x0, a move
 * into x1, and a subtraction from sp.
 */
#include "util/arch/arm64/arm64.h"

#define VECTOR_SIZE 16
#define TAG_GRANULE 16

/* How a constant offset applies. The numbers are those of both pairs and single registers. */
enum indexing {
	PLAIN,
	AFTER,
	ALSO_PLAIN,
	BEFORE
};

/* What passes between one register and memory. */
struct transfer {
	unsigned int size;
	bool loads, is_vector;
	unsigned int signed_size; /* of the register, if the sign is extended; else 0 */
};

static struct memory_operand memory_at(u32 word, bool reads, unsigned int size)
{
	return (struct memory_operand){ .size = size,
					.base = RN(word),
					.index = NO_REGISTER,
					.reads = reads,
					.writes = !reads };
}

struct instruction *arm64_add_access(struct decoding *decoding, bool reads, unsigned int size)
{
	struct instruction *part = arm64_add_other(decoding, NO_OPERAND);

	part->memory[0] = memory_at(decoding->word, reads, size);
	part->nr_accesses = 1;
	return part;
}

static struct instruction *add_vector_move(struct decoding *decoding, struct transfer transfer,
					   unsigned int reg)
{
	struct operand memory = { OPERAND_MEMORY, NO_REGISTER, transfer.size };
	struct instruction *part = arm64_add_other(decoding, transfer.loads ? NO_OPERAND : memory);

	part->lanes.to = transfer.loads ? vector_lane(reg, 0) : LANE_MEMORY;
	for (unsigned int half = 0; half < transfer.size / sizeof(u64); half++)
		part->lanes.from[half] =
			transfer.loads ? LANE_MEMORY + half : vector_lane(reg, half);
	return part;
}

/* Moves between @reg and the memory at Rn. It counts as no access yet. */
static struct instruction *add_move(struct decoding *decoding, struct transfer transfer,
				    unsigned int reg)
{
	struct operand memory = { OPERAND_MEMORY, NO_REGISTER, transfer.size };
	struct instruction *part;

	if (transfer.is_vector)
		part = add_vector_move(decoding, transfer, reg);
	else if (transfer.loads)
		part = arm64_add_part(
			decoding, transfer.signed_size ? OP_MOVE_SIGNED : OP_MOVE,
			register_or_none(reg,
					 transfer.signed_size ?: MAX(transfer.size, sizeof(u32))),
			NO_OPERAND, memory);
	else
		part = arm64_add_part(decoding, OP_MOVE, memory, NO_OPERAND,
				      register_or_zero(reg, transfer.size));
	part->memory[0] = memory_at(decoding->word, transfer.loads, transfer.size);
	return part;
}

static struct instruction *add_single(struct decoding *decoding, struct transfer transfer)
{
	struct instruction *part = add_move(decoding, transfer, RD(decoding->word));

	part->nr_accesses = 1;
	return part;
}

/* Gives the parts so far their @offset, or adds it to Rn afterward, or both. */
static void apply_offset(struct decoding *decoding, s64 offset, enum indexing indexing)
{
	struct operand base = register_or_sp(RN(decoding->word), sizeof(u64));

	for (unsigned int i = 0; i < decoding->nr_parts && indexing != AFTER; i++)
		decoding->parts[i].memory[0].displacement += offset;
	if (indexing == AFTER || indexing == BEFORE)
		arm64_add_with(decoding, OP_ADD, base, base, offset);
}

/* The half that overwrites the base comes last. */
static struct instruction *add_pair(struct decoding *decoding, struct transfer transfer)
{
	u32 word = decoding->word;
	const unsigned int registers[] = { RD(word), RA(word) };
	struct instruction *access = arm64_add_access(decoding, transfer.loads, 2 * transfer.size);

	for (unsigned int i = 0; i < 2; i++) {
		unsigned int half = i ^ (RD(word) == RN(word));

		add_move(decoding, transfer, registers[half])->memory[0].displacement =
			(s64)half * transfer.size;
	}
	return access;
}

static bool decode_pair(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 31, 30);
	struct transfer transfer = { 4 << opcode, bit(word, 22), bit(word, 26), 0 };
	bool sets_tag = !transfer.is_vector && opcode == 1 && !transfer.loads; /* stgp */

	if (opcode == 3)
		return false;
	if (!transfer.is_vector) {
		transfer.size = opcode == 2 || sets_tag ? sizeof(u64) : sizeof(u32);
		transfer.signed_size = opcode == 1 ? sizeof(u64) : 0;
	}
	add_pair(decoding, transfer);
	apply_offset(decoding, signed_bits(word, 21, 15) * (sets_tag ? TAG_GRANULE : transfer.size),
		     bits(word, 24, 23));
	return true;
}

/* From the fields size, V and opc. A prefetch has the size 0. False if they mean nothing. */
static bool read_transfer(u32 word, struct transfer *transfer)
{
	u32 size = 1 << bits(word, 31, 30), opcode = bits(word, 23, 22);

	*transfer = (struct transfer){ size, opcode, bit(word, 26), 0 };
	if (transfer->is_vector) {
		transfer->loads = opcode & 1;
		transfer->size = opcode & 2 ? VECTOR_SIZE : size;
		return opcode < 2 || size == 1;
	}
	if (opcode >= 2) {
		transfer->signed_size = opcode == 2 ? sizeof(u64) : sizeof(u32);
		transfer->size = size == sizeof(u64) ? 0 : size;
	}
	return opcode < 3 || size < sizeof(u32);
}

static void apply_index(u32 word, struct memory_operand *memory)
{
	memory->index = register_or_none(RM(word), sizeof(u64)).reg;
	memory->scale = bit(word, 12) ? memory->size : 1;
	if (!bit(word, 13))
		memory->index_kind = bit(word, 15) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32;
}

/* ldraa: the base holds a signature, and gets its new value without that. */
static void decode_authenticated(struct decoding *decoding)
{
	struct transfer transfer = { sizeof(u64), .loads = true };

	add_single(decoding, transfer)->memory[0].opaque = true;
	if (bit(decoding->word, 11))
		arm64_add_other(decoding, register_or_sp(RN(decoding->word), sizeof(u64)));
}

static bool decode_single(struct decoding *decoding)
{
	u32 word = decoding->word, mode = bits(word, 11, 10);
	bool has_register = !bit(word, 24) && bit(word, 21);
	struct transfer transfer;
	struct instruction *part;

	if (has_register && mode == 0)
		return arm64_decode_atomic(decoding);
	if (has_register && mode != 2) {
		decode_authenticated(decoding);
		return true;
	}
	if (!read_transfer(word, &transfer))
		return false;
	if (!transfer.size)
		return arm64_add_other(decoding, NO_OPERAND);
	part = add_single(decoding, transfer);
	if (has_register)
		apply_index(word, part->memory);
	else if (bit(word, 24))
		apply_offset(decoding, (s64)bits(word, 21, 10) * transfer.size, PLAIN);
	else
		apply_offset(decoding, signed_bits(word, 20, 12), mode);
	return true;
}

static bool decode_literal(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 31, 30);
	struct transfer transfer = { 4 << opcode, true, bit(word, 26), 0 };
	struct memory_operand *memory;

	if (opcode == 3) /* a prefetch */
		return !transfer.is_vector && arm64_add_other(decoding, NO_OPERAND);
	if (opcode == 2 && !transfer.is_vector)
		transfer = (struct transfer){ sizeof(u32), true, .signed_size = sizeof(u64) };
	memory = add_single(decoding, transfer)->memory;
	memory->base = NO_REGISTER;
	memory->pc_relative = true;
	memory->displacement = (s64)(decoding->address + signed_bits(word, 23, 5) * ARM64_LENGTH);
	return true;
}

/* Memory tags are no data. But stzg and stz2g also clear the bytes that they tag. */
static void decode_tags(struct decoding *decoding)
{
	u32 word = decoding->word, opcode = bits(word, 23, 22), mode = bits(word, 11, 10);

	if (mode && opcode & 1)
		arm64_add_access(decoding, false, opcode == 3 ? 2 * TAG_GRANULE : TAG_GRANULE);
	else if (!mode && !opcode) /* stzgm */
		arm64_add_access(decoding, false, 1);
	else
		arm64_add_other(decoding, !mode && opcode & 1
						  ? register_or_none(RD(word), sizeof(u64))
						  : NO_OPERAND);
	if (mode)
		apply_offset(decoding, signed_bits(word, 20, 12) * TAG_GRANULE, mode);
}

/* cpy and set: each CPU chooses whether their registers point to the start or to the end. */
static void decode_string(struct decoding *decoding)
{
	u32 word = decoding->word;
	struct instruction *part = arm64_add_access(decoding, false, 1);

	part->repeats = part->changes_flags = part->memory[0].opaque = true;
	part->memory[0].base = RD(word);
	part->changes = BIT(RD(word)) | BIT(RN(word));
	if (bits(word, 23, 22) == 3)
		return;
	part->memory[part->nr_accesses++] = (struct memory_operand){
		.size = 1, .base = RM(word), .index = NO_REGISTER, .opaque = true, .reads = true
	};
	part->changes |= BIT(RM(word));
}

static bool decode_newer(struct decoding *decoding)
{
	u32 word = decoding->word, mode = bits(word, 11, 10);
	struct transfer transfer;

	if (bits(word, 31, 24) == 0xd9 && bit(word, 21)) {
		decode_tags(decoding);
	} else if (!bit(word, 21) && mode == 1) {
		decode_string(decoding);
	} else if (!bit(word, 21) && mode == (bit(word, 26) ? 2 : 0) &&
		   read_transfer(word, &transfer) && transfer.size) { /* ldapur, stlur */
		add_single(decoding, transfer);
		apply_offset(decoding, signed_bits(word, 20, 12), PLAIN);
	} else {
		return false;
	}
	return true;
}

/* The group of ldxr and ldar, but for its compare-and-swaps. */
static void decode_ordered(struct decoding *decoding)
{
	u32 word = decoding->word;
	struct transfer transfer = { 1 << bits(word, 31, 30), .loads = bit(word, 22) };
	struct instruction *access = (bit(word, 21) ? add_pair : add_single)(decoding, transfer);

	if (bit(word, 23))
		return;
	access->locked = access->is_exclusive = true;
	if (!transfer.loads)
		arm64_add_other(decoding, register_or_none(RM(word), sizeof(u32)));
}

static bool decode_acquire(struct decoding *decoding)
{
	return add_single(decoding,
			  (struct transfer){ 1 << bits(decoding->word, 31, 30), .loads = true });
}

bool arm64_decode_memory(struct decoding *decoding)
{
	u32 word = decoding->word;

	switch (bits(word, 29, 28)) {
	case 0:
		if (bit(word, 26))
			return arm64_decode_structures(decoding);
		if (bit(word, 21) && (bit(word, 23) || !bit(word, 31)))
			arm64_decode_compare_and_swap(decoding);
		else
			decode_ordered(decoding);
		return !bit(word, 24);
	case 1:
		return bit(word, 24) ? decode_newer(decoding) : decode_literal(decoding);
	case 2:
		return decode_pair(decoding);
	default:
		return (word & 0x3ffffc00) == 0x38bfc000 /* ldapr */ ? decode_acquire(decoding)
								     : decode_single(decoding);
	}
}
