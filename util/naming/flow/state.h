/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The insides of the pass: its blocks, the state at one instruction, and how that changes. */
#pragma once

#include "util/naming/flow/pass.h"
#include "util/program/types/locals.h"

#define MAX_SLOTS 24

/* Eight bytes of the stack, at root + delta. */
struct slot {
	u64 root, delta;
	struct value value;
	bool is_exposed; /* its address was taken: the next call gets this value, and may change it
			  */
};

/* The vector registers, by enum lane. Pointers pass through them, and seldom outlast a block. */
struct lanes {
	struct value values[NR_LANES - LANE_VECTOR];
	u64 known; /* BIT() of each index that holds one */
	/* What the latest store wrote, if that was a pair. gcc reads a copied shared_ptr back. */
	struct slot copied[2];
	size_t nr_copied;
};

struct flow_state {
	struct value registers[NR_TRACED_REGISTERS];
	struct slot slots[MAX_SLOTS]; /* the oldest first */
	size_t nr_slots;
};

struct flow_context {
	const struct flow_input *input;
	const struct arch *arch;
	GPtrArray *bindings; /* struct binding: those that hold somewhere in the current block */
	struct lanes *lanes;
	bool own_convention; /* as in struct language */
	bool is_entry;	     /* the code starts where the function is called */
	bool is_absolute;    /* it is not position-independent: constants may be addresses */
};

/* Roots are made of a place in the code and a number, so that every pass makes the same ones. */
static inline u64 flow_root(u64 address, unsigned int number)
{
	return address << 20 | (number + 1);
}

/* The place in the code of such a root. */
static inline u64 flow_root_address(u64 root)
{
	return (u64)((s64)root >> 20); /* the kernel's are negative */
}

/* The number of the root of a word that an instruction loads. Those below it are registers. */
#define LOADED_ROOT NR_TRACED_REGISTERS

/* The place of the roots that the registers have when the function is called. */
#define ON_ENTRY 0

/* A state of which nothing is known. */
void state_reset(const struct flow_context *context, struct flow_state *state, u64 address);

/* Keeps what holds on both ways into the block at @address. See value_merge(). */
void state_merge(const struct flow_context *context, struct flow_state *state,
		 const struct flow_state *other, bool is_loop, u64 address);
bool state_equal(const struct flow_state *a, const struct flow_state *b);

/* Lets every register and slot learn from the variables in scope at @address. */
void state_learn(const struct flow_context *context, struct flow_state *state, u64 address);

/* The address of the memory operand of @instruction, which is the next to run. */
struct value state_address(const struct flow_context *context, const struct flow_state *state,
			   const struct instruction *instruction);

/* Turns a link address into a pointer to the variable there. @near is where the code is. */
void value_find_global(const struct flow_input *input, u64 near, struct value *address);

/* What @instruction, which is the next to run, will write. */
struct value state_stored(const struct flow_context *context, const struct flow_state *state,
			  const struct instruction *instruction);

/* Runs @instruction. */
void state_step(const struct flow_context *context, struct flow_state *state,
		const struct instruction *instruction);

/* A basic block. */
struct flow_block {
	size_t first, count; /* of the function's instructions */
	GPtrArray *predecessors, *successors;
	size_t rank; /* in the list; an edge to an equal or lower rank closes a loop */
};

/* The struct flow_block of @function, each after its predecessors but for loops. Frees them. */
GPtrArray *flow_graph_new(const struct decoded_function *function, struct catalog *catalog);

/* A variable, as the statement that a register plus a displacement is such a pointer. */
struct binding {
	struct local local;
	struct value pointer;
};

/* The struct binding of @function's variables. */
GArray *bindings_read(const struct flow_input *input, const Dwarf_Die *function);

/* Gives @value the type that the variables in scope at @address give it. */
void bindings_apply(const struct flow_context *context, const struct flow_state *state, u64 address,
		    struct value *value);
