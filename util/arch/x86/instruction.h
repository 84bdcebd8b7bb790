/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One x86-64 instruction, reduced to what it does to memory and to the general registers. */
#pragma once

#include "util/arch/x86/registers.h"

/* The address is base + index * scale + displacement. */
struct x86_memory {
	/* A rip-relative operand has no base, and its link address here. */
	s64 displacement;
	u16 size;	/* bytes; of one element, where a mask chooses among them */
	u8 base, index; /* enum x86_register; each may be X86_NO_REGISTER */
	u8 scale;
	bool rip_relative;
	/* The formula does not give the address: fs:, gs:, a vector index, 32-bit addressing. */
	bool opaque;
	bool is_thread_local; /* of those, fs: alone: the formula plus the thread pointer does */
	bool reads, writes;   /* neither for lea */
};

enum x86_operand_kind {
	X86_OPERAND_NONE, /* also a vector register, or ah, bh, ch and dh */
	X86_OPERAND_REGISTER,
	X86_OPERAND_IMMEDIATE,
	X86_OPERAND_MEMORY, /* the instruction's memory[0] */
};

struct x86_operand {
	u8 kind; /* enum x86_operand_kind */
	u8 reg;	 /* X86_NO_REGISTER unless it is a register */
	u8 size; /* bytes */
};

/* destination = destination OP source, unless it says otherwise. */
enum x86_operation {
	X86_OTHER,
	X86_NOP,
	/* From here to X86_MULTIPLY, values.c computes the result. */
	X86_MOVE,	 /* destination = source, extended with zeros */
	X86_MOVE_SIGNED, /* destination = source, extended with its sign */
	X86_LEA,	 /* destination = the address of memory[0] */
	X86_ADD,	 /* inc too */
	X86_SUBTRACT,	 /* dec too */
	X86_AND,
	X86_OR,
	X86_XOR,
	X86_SHIFT_LEFT,
	X86_SHIFT_RIGHT,
	X86_SHIFT_RIGHT_SIGNED,
	X86_NEGATE,   /* destination = -destination */
	X86_NOT,      /* destination = ~destination */
	X86_MULTIPLY, /* destination = source * immediate */
	X86_PAUSE,
	X86_FENCE, /* waits for earlier stores: mfence, sfence, or a locked no-op on the stack */
};

enum x86_flow {
	X86_FLOW_NEXT,
	X86_FLOW_BRANCH, /* to its target, or on to the next */
	X86_FLOW_JUMP,
	X86_FLOW_CALL, /* system calls too */
	X86_FLOW_END,  /* a return, a trap, or a byte that is no instruction */
};

struct x86_instruction {
	u64 address;   /* link address */
	u64 target;    /* of a direct branch, jump or call; else 0 */
	s64 immediate; /* sign-extended */

	/*
	 * What it reads or writes; only string instructions have two. The stack slot of a push,
	 * pop, call or return is left out, as are the operands of nops and prefetches. A lea has
	 * its operand in memory[0], but nr_accesses is 0.
	 */
	struct x86_memory memory[2];
	u8 nr_accesses;

	struct x86_operand destination, source; /* its first two operands, in Intel's order */
	u16 changes;	/* BIT(register) of each that it may write; for a call, X86_CALLER_SAVED */
	u8 length;	/* bytes */
	u8 operation;	/* enum x86_operation */
	u8 flow;	/* enum x86_flow */
	bool locked;	/* a lock prefix, or xchg with memory */
	bool exchanges; /* of those: xchg or cmpxchg */
	bool repeats;	/* a rep prefix */
	bool changes_flags;
	u8 condition;	/* of a conditional jump: see x86_condition_holds() */
	bool is_target; /* in an x86_function: one of its branches or jumps leads here */
};

/* Conditions are the opcodes of the short jumps. Flipping the lowest bit gives the opposite. */
#define X86_NO_CONDITION 0

bool x86_condition_holds(u8 condition, u64 flags);

/*
 * Decodes the first of @size bytes (at least 1), which lie at @address. Bytes that are no
 * instruction give false, and an X86_FLOW_END of length 1.
 */
bool x86_decode(const u8 *bytes, size_t size, u64 address, struct x86_instruction *instruction);
