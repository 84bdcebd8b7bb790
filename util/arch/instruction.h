/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One instruction of any CPU, reduced to what it does to memory and to the general registers. */
#pragma once

#include "util/base/base.h"

/* The most general registers that a CPU has. Each goes by its DWARF number, whatever its size. */
#define MAX_REGISTERS 32
/* Two more, which no CPU has, carry values from one part of an instruction to the next. */
#define FIRST_SCRATCH MAX_REGISTERS
#define NR_TRACED_REGISTERS (FIRST_SCRATCH + 2)
#define NO_REGISTER NR_TRACED_REGISTERS

/* How much of its register an index takes. */
enum index_kind {
	INDEX_WHOLE,
	INDEX_UNSIGNED_32,
	INDEX_SIGNED_32,
};

/* The address is base + index * scale + displacement. */
struct memory_operand {
	s64 displacement;
	u16 size;	/* bytes; of one element if it is masked */
	u8 base, index; /* each may be NO_REGISTER */
	u8 scale;
	u8 scan_width; /* of a masked read that stops where its string does: the most bytes; or 0 */
	u8 index_kind; /* enum index_kind */
	bool pc_relative; /* then there is no base, and the displacement is a link address */
	/* That sum does not give the address: there is a segment, a vector of indexes, or such. */
	bool opaque;
	bool is_thread_local; /* of those: the sum plus the thread pointer does */
	bool is_masked;	      /* of its vector, only the first element surely counts */
	bool reads, writes;   /* neither for OP_ADDRESS */
};

enum operand_kind {
	OPERAND_NONE, /* or one that is not followed, such as a vector register */
	OPERAND_REGISTER,
	OPERAND_IMMEDIATE, /* the instruction's immediate */
	OPERAND_MEMORY,	   /* the instruction's memory[0] */
};

/* Writing 4 bytes of a register clears the others. Writing fewer leaves it unknown. */
struct operand {
	u8 kind; /* enum operand_kind */
	u8 reg;	 /* NO_REGISTER unless it is a register */
	u8 size; /* bytes */
};

/* destination = left OP source, unless it says otherwise. */
enum operation {
	OP_OTHER,
	OP_NOP,
	/* From here to OP_PRODUCT, formulas.c computes the result. */
	OP_MOVE,	/* destination = source, extended with zeros */
	OP_MOVE_SIGNED, /* destination = source, extended with its sign */
	OP_ADDRESS,	/* destination = the address of memory[0], which is not accessed */
	OP_ADD,
	OP_SUBTRACT,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_SHIFT_RIGHT_SIGNED,
	OP_NEGATE,     /* destination = -left */
	OP_NOT,	       /* destination = ~left */
	OP_MULTIPLY,   /* destination = source * immediate */
	OP_PRODUCT,    /* destination = left * source */
	OP_COMPARE,    /* of left and source; only the flags change */
	OP_FROM_FLAGS, /* destination = whether a condition holds */
	OP_FETCH_ADD,  /* adds source to memory, and puts the old value in a register */
	OP_PAUSE,      /* tells the CPU that the thread spins */
	OP_FENCE,      /* waits for earlier stores */
	OP_SYSTEM_CALL,
	OP_ENABLE_INTERRUPTS, /* or it may, as one that restores the flags does */
};

/* Where a word lies. A vector register has two such lanes in its lowest 16 bytes. */
enum lane {
	LANE_NONE,
	LANE_MEMORY,				    /* plus 0 or 1: the words at memory[0] */
	LANE_GENERAL = LANE_MEMORY + 2,		    /* plus a register */
	LANE_VECTOR = LANE_GENERAL + MAX_REGISTERS, /* plus twice a register, plus 0 or 1 */
	NR_LANES = LANE_VECTOR + 2 * MAX_REGISTERS,
	LANE_EVERY_VECTOR = NR_LANES /* as a destination: any of them may change */
};

/*
 * Compilers copy pointers, and add to them, two at a time. The lane @to and the next each get the
 * sum of their @from and, if there is one, their @plus. One without a @from becomes unknown.
 */
struct lane_move {
	u8 to; /* LANE_NONE unless a vector register is written, or copied from */
	u8 from[2], plus[2];
};

enum control_flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* to its target, or on to the next */
	FLOW_JUMP,
	FLOW_CALL, /* system calls too */
	FLOW_END,  /* a return, a trap, or bytes that are no instruction */
};

/* Other conditions are the decoder's own numbers. Flipping the lowest bit gives the opposite. */
#define NO_CONDITION 0

/*
 * A helper is a function that does nothing but one atomic update, for code that must run on CPUs
 * with different instructions for that. Where in one an instruction is:
 */
enum helper_stage {
	NOT_IN_HELPER,
	HELPER_BEFORE, /* it has not touched the data yet */
	HELPER_DONE,
};

/*
 * An instruction that does several things is decoded into as many of these, its parts, in a row.
 * Each takes some of its bytes, and so has an address of its own. Only the first has accesses; the
 * others may use memory[0] to move a piece of the same bytes.
 */
#define MAX_PARTS 4

struct instruction {
	u64 address;   /* link address */
	u64 target;    /* of a direct branch, jump or call; else 0 */
	s64 immediate; /* sign-extended */

	/*
	 * What it reads or writes; only those that copy or compare strings have two. Left out are
	 * prefetches, and the stack slot of a push, pop, call or return.
	 */
	struct memory_operand memory[2];
	u8 nr_accesses;

	struct operand destination, left, source;
	struct lane_move lanes;
	u64 changes;	/* BIT() of each register that it, or a function it calls, may write */
	u8 length;	/* bytes */
	u8 operation;	/* enum operation */
	u8 flow;	/* enum control_flow */
	bool locked;	/* it updates memory atomically */
	bool exchanges; /* of those: it swaps, or compares and swaps */
	/* Of those: it is either end of a loop that starts again if anything comes in between. */
	bool is_exclusive;
	bool is_outlined; /* of those: it is really the call of a helper, which does just this */
	u8 in_helper;	  /* enum helper_stage */
	u8 nr_parts_before, nr_parts_after;
	bool repeats; /* it loops over a string, and can be interrupted halfway */
	bool changes_flags;
	bool matches_lanes; /* it tests each element of a vector for being equal, or zero */
	u8 condition;	    /* of a branch on the flags: see condition_holds() in struct arch */
	bool is_target;	    /* in a decoded_function: one of its branches or jumps leads here */
};

static inline const struct instruction *instruction_start(const struct instruction *part)
{
	return part - part->nr_parts_before;
}

/* Whether it reads or writes memory[0], and no other memory. */
static inline bool instruction_uses_memory(const struct instruction *part)
{
	return part->nr_accesses <= 1 && (part->memory[0].reads || part->memory[0].writes);
}

/* Code that may lie outside a struct code_bytes. */
struct code_source {
	/* Copies up to @size bytes from the link address @address, and returns how many. */
	size_t (*read)(void *context, u64 address, u8 *bytes, size_t size);
	void *context;
};

struct code_bytes {
	const u8 *bytes;
	u64 start; /* their address */
	size_t size;
	bool is_function;	   /* else an instruction need not start at either end */
	struct code_source source; /* of what it calls; may be zeroed */
};
