/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out values from the registers at one point of a run: forward, and backward where an
 * operation can be undone. The steps are found once, and then carried out for every sample.
 */
#pragma once

#include "util/arch/x86/values.h"

#define X86_MAX_RECALLS 31
/* The last bit of a set of recalls: it fails where the thread pointer is unknown. */
#define X86_NEEDS_THREAD_POINTER (UINT32_C(1) << X86_MAX_RECALLS)

enum x86_rule {
	X86_RULE_FORWARD,
	X86_RULE_SOLVE_A, /* from the value and b */
	X86_RULE_SOLVE_B,
	X86_RULE_RECALL, /* ask what the memory holds */
};

struct x86_step {
	struct x86_value value;
	u16 index; /* of value */
	u8 rule;   /* enum x86_rule */
	u8 recall; /* X86_RULE_RECALL: its number */
	u8 size;   /* bytes of the outcome to keep */
};

/* What will be known of a value once the steps are done. */
struct x86_knowledge {
	u32 recalls; /* the ones that it rests on, as BIT(number) */
	u8 size;     /* how many of its low bytes */
};

struct x86_solution {
	u16 registers[X86_NR_REGISTERS]; /* the values that a sample gives */
	u32 inputs;			 /* BIT() of the registers that are of any use */
	struct x86_step *steps;
	size_t nr_steps;
};

/* What a sample tells. */
struct x86_state {
	u64 registers[X86_NR_REGISTERS];
	u64 bias;
	u64 thread_pointer; /* 0 if unknown */
	u64 flags;	    /* 0 if unknown: the CPU always has one of them set */
};

struct x86_memory_reader {
	/* What the memory at @address holds. False if that is not known. */
	bool (*recall)(void *context, u64 address, u64 *value);
	void *context;
};

/*
 * Finds the steps from solution->registers, which the caller has set, toward the values that are
 * @wanted and those that were loaded, and fills @known. Both arrays have an entry a value. g_free()
 * solution->steps.
 */
void x86_solve(const struct x86_values *values, const bool *wanted, struct x86_solution *solution,
	       struct x86_knowledge *known);

/* Fills the X86_MAX_VALUES @results. Returns the recalls that failed: all, without @memory. */
u32 x86_solution_apply(const struct x86_solution *solution, const struct x86_state *state,
		       const struct x86_memory_reader *memory, u64 *results);
