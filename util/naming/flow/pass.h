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

/* What the call @instruction passes in the registers for arguments. */
const struct value *flow_arguments(const struct flow *flow, const struct instruction *instruction);

/* The allocation whose block @instruction stores a pointer to, as in struct value; or 0. */
u64 flow_stored_allocation(const struct flow *flow, const struct instruction *instruction);

/* The number of the function's own argument that @value is, give or take its delta; or -1. */
int flow_argument_number(const struct arch *arch, const struct value *value);
