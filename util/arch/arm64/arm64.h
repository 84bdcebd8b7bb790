/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files of this folder share. Others use arch_arm64. Encodings and the names of their
 * fields are those of the Arm Architecture Reference Manual's index by encoding.
 */
#pragma once

#include "util/arch/arch.h"

#define ARM64_LENGTH 4 /* of every instruction */

#define ARM64_FRAME_POINTER 29
#define ARM64_LINK_REGISTER 30
/* The same number means the stack pointer in some fields, and zero in others. */
#define ARM64_SP 31
#define ARM64_ZR 31

/* One instruction, and the parts that it has been decoded into so far. */
struct decoding {
	u32 word;
	u64 address;
	struct instruction *parts;
	unsigned int nr_parts;
};

static inline u32 arm64_word(const u8 *bytes)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return GUINT32_FROM_LE(word);
}

static inline u32 bits(u32 word, unsigned int high, unsigned int low)
{
	return word >> low & (BIT(high - low + 1) - 1);
}

static inline s64 signed_bits(u32 word, unsigned int high, unsigned int low)
{
	return (s32)(word << (31 - high)) >> (31 - high + low);
}

static inline bool bit(u32 word, unsigned int number)
{
	return word >> number & 1;
}

/* The fields in which most instructions have their registers: Rd or Rt, Rn, Rm or Rs, Ra or Rt2. */
#define RD(word) bits(word, 4, 0)
#define RN(word) bits(word, 9, 5)
#define RM(word) bits(word, 20, 16)
#define RA(word) bits(word, 14, 10)

#define NO_OPERAND ((struct operand){ OPERAND_NONE, NO_REGISTER, 0 })
#define IMMEDIATE ((struct operand){ OPERAND_IMMEDIATE, NO_REGISTER, sizeof(u64) })

static inline struct operand register_or_sp(unsigned int reg, unsigned int size)
{
	return (struct operand){ OPERAND_REGISTER, reg, size };
}

/* Zero is the part's immediate, which must then have no other use. */
static inline struct operand register_or_zero(unsigned int reg, unsigned int size)
{
	return reg == ARM64_ZR ? IMMEDIATE : register_or_sp(reg, size);
}

static inline struct operand register_or_none(unsigned int reg, unsigned int size)
{
	return reg == ARM64_ZR ? NO_OPERAND : register_or_sp(reg, size);
}

/* The next part: @destination = @left @operation @source. */
struct instruction *arm64_add_part(struct decoding *decoding, enum operation operation,
				   struct operand destination, struct operand left,
				   struct operand source);

/* The same, with this @immediate as the source. */
struct instruction *arm64_add_with(struct decoding *decoding, enum operation operation,
				   struct operand destination, struct operand left, s64 immediate);

/* A part of which nothing is followed, but that it writes @destination. */
static inline struct instruction *arm64_add_other(struct decoding *decoding,
						  struct operand destination)
{
	return arm64_add_part(decoding, OP_OTHER, destination, NO_OPERAND, NO_OPERAND);
}

/* A part that reads, or else writes, @size bytes at the register Rn. */
struct instruction *arm64_add_access(struct decoding *decoding, bool reads, unsigned int size);

static inline u8 vector_lane(unsigned int reg, unsigned int half)
{
	return LANE_VECTOR + 2 * reg + half;
}

/* Each decodes one group of encodings. False for a word that is no instruction known to it. */
bool arm64_decode_with_immediate(struct decoding *decoding);
bool arm64_decode_with_registers(struct decoding *decoding);
bool arm64_decode_memory(struct decoding *decoding);
bool arm64_decode_atomic(struct decoding *decoding);
bool arm64_decode_compare_and_swap(struct decoding *decoding);
bool arm64_decode_simd(struct decoding *decoding);
bool arm64_decode_structures(struct decoding *decoding);
bool arm64_decode_sve(struct decoding *decoding);

/* The distance that an adr or adrp adds to its own address or page. */
static inline s64 arm64_adr_distance(u32 word)
{
	return (signed_bits(word, 23, 5) * 4 + bits(word, 30, 29)) * (bit(word, 31) ? 4096 : 1);
}

/* As in struct arch. */
bool arm64_decode(const u8 *bytes, size_t size, u64 address, struct instruction *parts);
void arm64_join_sequences(struct instruction *all, size_t count, const struct code_bytes *code);
