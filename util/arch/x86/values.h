/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the values in a straight run of instructions depend on each other. */
#pragma once

#include "util/arch/x86/instruction.h"

#define X86_MAX_RUN 32 /* instructions */

/* An instruction adds at most an unknown for each register, and a few values of its own. */
#define X86_MAX_VALUES (3 + X86_NR_REGISTERS + (X86_MAX_RUN + 1) * (X86_NR_REGISTERS + 10))

/* A value is named by its index. These three are always there. */
#define X86_VALUE_ZERO 0
#define X86_VALUE_BIAS 1 /* run-time addresses minus link addresses */
#define X86_VALUE_THREAD_POINTER 2

enum x86_formula {
	X86_IS_UNKNOWN,
	X86_IS_LOADED, /* the `size` bytes at address a, and zeros above them */
	X86_IS_SUM,    /* a + b * factor + constant */
	X86_IS_AND,    /* a & b */
	X86_IS_OR,
	X86_IS_XOR,
	X86_IS_SHIFTED,	       /* a >> constant */
	X86_IS_SHIFTED_SIGNED, /* the same, copying the sign */
	X86_IS_LOW_PART,       /* the low `size` bytes of a */
	X86_IS_LOW_PART_SIGNED,
};

/* a and b are earlier values: X86_VALUE_ZERO where the formula has no use for them. */
struct x86_value {
	u64 constant, factor;
	u16 a, b;
	u8 formula; /* enum x86_formula */
	u8 size;
};

/* Whether it has only zeros above its low `size` bytes. */
static inline bool x86_value_is_narrow(const struct x86_value *value)
{
	return value->formula == X86_IS_LOADED || value->formula == X86_IS_LOW_PART;
}

/* What memory is known to hold. */
struct x86_cell {
	u16 address, value;
	u16 size;
};

struct x86_values {
	struct x86_value all[X86_MAX_VALUES];
	u16 count;
	u16 registers[X86_NR_REGISTERS]; /* after the instructions so far */
	struct x86_cell cells[2 * X86_MAX_RUN];
	u16 nr_cells;
};

/* Starts a run, with an unknown in each register. */
void x86_values_init(struct x86_values *values);

/* The address of an operand of the next instruction. Equal formulas give the same value. */
u16 x86_values_address(struct x86_values *values, const struct x86_memory *memory);

/* Adds the next instruction, X86_MAX_RUN times at most. */
void x86_values_run(struct x86_values *values, const struct x86_instruction *instruction);
