/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the debug information says of registers, in the terms of the data-flow pass. */
#include "util/naming/flow/state.h"

#include "util/naming/flow/origin.h"

GArray *bindings_read(const struct flow_input *input, const Dwarf_Die *function)
{
	g_autoptr(GArray) locals =
		locals_read(input->catalog, function, input->function->start, input->function->end);
	GArray *bindings = g_array_new(false, false, sizeof(struct binding));

	for (guint i = 0; i < locals->len; i++) {
		const struct local *local = &g_array_index(locals, struct local, i);
		struct binding binding = { .local = *local };

		binding.pointer = (struct value){
			.type = local->type,
			.offset = local->offset,
			.origin = origin_of_variable(input->origins, &local->die, local->type),
		};
		if (local->place != LOCAL_IN_MEMORY)
			binding.pointer = pointee_load(input->origins, &binding.pointer);
		if (local->reg < input->function->arch->nr_registers && binding.pointer.type &&
		    (local->place == LOCAL_IN_MEMORY || local->size == sizeof(u64)))
			g_array_append_val(bindings, binding);
	}
	return bindings;
}

/* What @binding makes of @value, if that lies in the variable or in what the variable points to. */
static bool bind(const struct flow_context *context, const struct flow_state *state,
		 const struct binding *binding, const struct value *value, struct value *pointer)
{
	const struct local *local = &binding->local;
	struct value base = state->registers[local->reg];
	u64 distance;

	if (local->place == LOCAL_AT_ENTRY) {
		if (!context->is_entry)
			return false;
		base = value_unknown(flow_root(ON_ENTRY, local->reg));
	}
	if (base.root != value->root || base.factor != value->factor)
		return false;
	distance = value->delta - base.delta - local->displacement;
	*pointer = binding->pointer;
	pointer->offset += distance;
	if (local->place == LOCAL_IN_MEMORY)
		return distance < local->size;
	return distance < MAX(pointer->type->size, 1);
}

/* Two variables in scope that give one byte two types leave it without any. */
static bool combine(struct value *best, const struct value *other)
{
	struct pointee first, second;

	if (pointee_find(NULL, best, &first) && pointee_find(NULL, other, &second) &&
	    type_has_members(first.type) && type_has_members(second.type) &&
	    pointee_compare(&first, &second) == DISAGREE)
		return false;
	pointee_learn(best, other);
	return true;
}

void bindings_apply(const struct flow_context *context, const struct flow_state *state, u64 address,
		    struct value *value)
{
	struct value best = value_unknown(0), pointer;

	if (value_is_constant(value))
		return;
	for (guint i = 0; i < context->bindings->len; i++) {
		const struct binding *binding = context->bindings->pdata[i];

		if (address < binding->local.start || address >= binding->local.end ||
		    !bind(context, state, binding, value, &pointer))
			continue;
		if (!combine(&best, &pointer)) {
			value_forget_pointee(value);
			return;
		}
	}
	pointee_learn(value, &best);
}
