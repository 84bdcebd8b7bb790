/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the debug information says of registers, in the terms of the data-flow pass. */
#pragma once

#include "util/naming/flow/state.h"
#include "util/program/types/locals.h"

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
