/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the values in a run of instructions, one after the other, depend on each other. Each number
 * that a register holds or an address takes is a value, with a formula over earlier ones.
 */
#pragma once

#include "util/arch/instruction.h"

#define MAX_RUN_LENGTH 32 /* instructions */

/* An instruction adds at most an unknown for each register, and a few values of its own. */
#define MAX_SITE_VALUES (3 + MAX_REGISTERS + (MAX_RUN_LENGTH + 1) * (MAX_REGISTERS + 10))

/* A value is named by its index. These three are always there. */
#define VALUE_ZERO 0
#define VALUE_BIAS 1 /* run-time addresses minus link addresses */
#define VALUE_THREAD_POINTER 2

enum formula_kind {
	FORMULA_UNKNOWN,
	FORMULA_LOADED,	 /* the `size` bytes at address a, and zeros above them */
	FORMULA_SUM,	 /* a + b * factor + constant */
	FORMULA_PRODUCT, /* a * b */
	FORMULA_AND,	 /* a & b */
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_SHIFTED,	/* a >> constant */
	FORMULA_SHIFTED_SIGNED, /* the same, copying the sign */
	FORMULA_LOW_PART,	/* the low `size` bytes of a */
	FORMULA_LOW_PART_SIGNED,
};

/* a and b are earlier values: VALUE_ZERO where the formula has no use for them. */
struct formula {
	u64 constant, factor;
	u16 a, b;
	u8 kind; /* enum formula_kind */
	u8 size;
};

/* Whether it has only zeros above its low `size` bytes. */
static inline bool formula_is_narrow(const struct formula *value)
{
	return value->kind == FORMULA_LOADED || value->kind == FORMULA_LOW_PART;
}

/* What memory is known to hold. */
struct memory_cell {
	u16 address, value;
	u16 size;
};

struct formulas {
	struct formula all[MAX_SITE_VALUES];
	u16 count;
	u16 registers[NR_TRACED_REGISTERS]; /* after the instructions so far */
	struct memory_cell cells[2 * MAX_RUN_LENGTH];
	u16 nr_cells;
};

/* Starts a run, with an unknown in each register. */
void formulas_init(struct formulas *values, unsigned int nr_registers);

/* The address of an operand of the next instruction. Equal formulas give the same value. */
u16 formulas_address(struct formulas *values, const struct memory_operand *memory);

/* @pointer without the tag in its top byte. */
u16 formulas_untagged(struct formulas *values, u16 pointer);

/* Adds the next instruction, MAX_RUN_LENGTH times at most. */
void formulas_run(struct formulas *values, const struct instruction *instruction);
