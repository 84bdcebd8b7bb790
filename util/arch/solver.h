/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out values from the registers at one point of a run: forward, and backward where an
 * operation can be undone. The steps are found once, and then carried out for every sample.
 *
 * A value that was loaded and then overwritten is in no register. To recall it is to ask the caller
 * what the memory holds, which may fail; so each result says which recalls it rests on.
 */
#pragma once

#include "util/arch/formulas.h"

#define MAX_RECALLS 31
/* The last bit of a set of recalls: it fails where the thread pointer is unknown. */
#define NEEDS_THREAD_POINTER (UINT32_C(1) << MAX_RECALLS)

enum step_rule {
	RULE_FORWARD,
	RULE_SOLVE_A, /* from the value and b */
	RULE_SOLVE_B,
	RULE_RECALL,
};

struct solution_step {
	struct formula value;
	u16 index; /* of value */
	u8 rule;   /* enum step_rule */
	u8 recall; /* RULE_RECALL: its number */
	u8 size;   /* bytes of the outcome to keep */
};

/* What will be known of a value once the steps are done. */
struct knowledge {
	u32 recalls; /* the ones that it rests on, as BIT(number) */
	u8 size;     /* how many of its low bytes */
};

struct solution {
	u16 registers[MAX_REGISTERS]; /* the values that a sample gives */
	u32 inputs;		      /* BIT() of the registers that are of any use */
	struct solution_step *steps;
	size_t nr_steps;
};

/* What a sample tells. */
struct cpu_state {
	u64 registers[MAX_REGISTERS];
	u64 bias;
	u64 thread_pointer; /* 0 if unknown */
	u64 flags;	    /* 0 if unknown: the CPU always has one of them set */
};

struct memory_reader {
	/* What the memory at @address holds. False if that is not known. */
	bool (*recall)(void *context, u64 address, u64 *value);
	void *context;
};

/*
 * Finds the steps from solution->registers, which the caller has set, toward the values that are
 * @wanted and the @pointers, and fills @known. Only the wanted ones are worth a recall. The arrays
 * have an entry a value. g_free() solution->steps.
 */
void solution_find(const struct formulas *values, const bool *wanted, const bool *pointers,
		   struct solution *solution, struct knowledge *known);

/* Fills the MAX_SITE_VALUES @results. Returns the recalls that failed: all, without @memory. */
u32 solution_apply(const struct solution *solution, const struct cpu_state *state,
		   const struct memory_reader *memory, u64 *results);
