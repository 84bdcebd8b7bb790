/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A data-flow pass over one function: what each address and each argument points to. */
#pragma once

#include "util/arch/function.h"
#include "util/naming/flow/value.h"
#include "util/program/types/catalog.h"

struct flow_input {
	const struct decoded_function *function;
	struct catalog *catalog;
	GHashTable *origins;	     /* see origins_new() */
	struct value first_argument; /* what it points to, if only the callers know */
};

/* Runs the pass. The function and the catalog must outlive the result. */
struct flow *flow_new(const struct flow_input *input);
void flow_free(struct flow *flow);

/* The address of the memory operand of @instruction, which must have exactly one. */
const struct value *flow_address(const struct flow *flow, const struct instruction *instruction);

/* Whether @instruction calls, or jumps to another function in place of a call and a return. */
static inline bool flow_is_call(const struct decoded_function *function,
				const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL ||
	       (instruction->flow == FLOW_JUMP && instruction->target &&
		(instruction->target < function->start || instruction->target >= function->end));
}

/* What such a @call passes in the register @reg. */
struct value flow_passed(const struct flow *flow, const struct instruction *call, unsigned int reg);

/* The pointer that lies at @address, on the stack, when @call is made. */
struct value flow_passed_on_stack(const struct flow *flow, const struct instruction *call,
				  const struct value *address);

/* The allocation whose block @instruction stores a pointer to, as in struct value; or 0. */
u64 flow_stored_allocation(const struct flow *flow, const struct instruction *instruction);

/* The register in which the function is passed the value with this @root; or -1. */
int flow_argument_register(const struct flow *flow, u64 root);

/* The address that the value with this @root was loaded from; or NULL. */
const struct value *flow_loaded_from(const struct flow *flow, u64 root);

/* Whether the function writes the word at @address, or passes on the pointer that leads there. */
bool flow_may_change(const struct flow *flow, const struct value *address);
