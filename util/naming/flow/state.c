/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers and the stack at one instruction, and how the instruction changes them. */
#include "util/naming/flow/state.h"

#include "util/naming/flow/calls.h"
#include "util/naming/flow/origin.h"
#include "util/program/symbols/die.h"
#include "util/program/types/globals.h"

/* Linux maps nothing below this. */
#define LOWEST_ADDRESS 0x10000

/* Root numbers at one place: first those of the instruction, then of the join before it. */
#define ADDRESS_ROOT (LOADED_ROOT + 1)
#define LANE_ROOTS (ADDRESS_ROOT + 1)
#define JOINED_REGISTERS (LANE_ROOTS + 2)
#define JOINED_SLOTS (JOINED_REGISTERS + NR_TRACED_REGISTERS)

void state_reset(const struct flow_context *context, struct flow_state *state, u64 address)
{
	unsigned int first = address == ON_ENTRY ? 0 : JOINED_REGISTERS;

	for (unsigned int reg = 0; reg < NR_TRACED_REGISTERS; reg++)
		state->registers[reg] = value_unknown(flow_root(address, first + reg));
	state->registers[context->arch->stack_pointer].on_stack = true;
	state->nr_slots = 0;
}

static const struct slot *find_slot(const struct slot *slots, size_t count, u64 root, u64 delta)
{
	for (size_t i = 0; i < count; i++)
		if (slots[i].root == root && slots[i].delta == delta)
			return &slots[i];
	return NULL;
}

void state_merge(const struct flow_context *context, struct flow_state *state,
		 const struct flow_state *other, bool is_loop, u64 address)
{
	size_t kept = 0;

	for (unsigned int reg = 0; reg < context->arch->nr_registers; reg++)
		state->registers[reg] =
			value_merge(state->registers[reg], other->registers[reg], is_loop,
				    flow_root(address, JOINED_REGISTERS + reg));
	state->registers[context->arch->stack_pointer].on_stack = true;

	for (size_t i = 0; i < state->nr_slots; i++) {
		struct slot slot = state->slots[i];
		const struct slot *twin =
			find_slot(other->slots, other->nr_slots, slot.root, slot.delta);

		if (!twin)
			continue;
		/* Slots move in the list, so their roots go by their place on the stack. */
		slot.value = value_merge(slot.value, twin->value, is_loop,
					 flow_root(address, JOINED_SLOTS + (u16)slot.delta));
		slot.is_exposed |= twin->is_exposed;
		state->slots[kept++] = slot;
	}
	state->nr_slots = kept;
}

bool state_equal(const struct flow_state *a, const struct flow_state *b)
{
	if (a->nr_slots != b->nr_slots)
		return false;
	for (unsigned int reg = 0; reg < MAX_REGISTERS; reg++)
		if (!value_equal(&a->registers[reg], &b->registers[reg]))
			return false;
	for (size_t i = 0; i < a->nr_slots; i++) {
		const struct slot *twin =
			find_slot(b->slots, b->nr_slots, a->slots[i].root, a->slots[i].delta);

		if (!twin || a->slots[i].is_exposed != twin->is_exposed ||
		    !value_equal(&a->slots[i].value, &twin->value))
			return false;
	}
	return true;
}

/* A frame pointer is not a pointer to whichever variable it happens to point at. */
void state_learn(const struct flow_context *context, struct flow_state *state, u64 address)
{
	for (unsigned int reg = 0; reg < context->arch->nr_registers; reg++)
		if (!state->registers[reg].on_stack)
			bindings_apply(context, state, address, &state->registers[reg]);
	for (size_t i = 0; i < state->nr_slots; i++)
		bindings_apply(context, state, address, &state->slots[i].value);
}

static struct value constant(const struct flow_context *context, u64 number)
{
	struct value value = value_constant(number);

	value.is_address =
		context->is_absolute && number >= LOWEST_ADDRESS && number < -(u64)LOWEST_ADDRESS;
	return value;
}

struct value state_address(const struct flow_context *context, const struct flow_state *state,
			   const struct instruction *instruction)
{
	const struct memory_operand *memory = &instruction->memory[0];
	u64 root = flow_root(instruction->address, ADDRESS_ROOT);
	struct value address = constant(context, memory->displacement);
	/* Each CPU's copy of a variable has the type of the original. */
	bool is_per_cpu = memory->is_thread_local && context->input->function->is_kernel &&
			  context->is_absolute && memory->base == NO_REGISTER;

	if (memory->opaque && !is_per_cpu)
		return value_unknown(root);
	address.is_address |= memory->pc_relative || is_per_cpu;
	if (memory->base != NO_REGISTER) {
		const struct value *base = &state->registers[memory->base];

		/* A large struct's far members are no addresses. */
		address.is_address &= !base->type && !base->on_stack;
		address = value_add(*base, address, root);
		if (memory->index == NO_REGISTER || !base->type || base->on_stack)
			bindings_apply(context, state, instruction->address, &address);
	}
	if (memory->index == NO_REGISTER)
		return address;
	return value_add(address, value_multiply(state->registers[memory->index], memory->scale),
			 root);
}

void value_find_global(const struct flow_input *input, u64 near, struct value *address)
{
	const struct variable *variable;

	if (!address->is_address)
		return;
	variable = catalog_find_variable(input->catalog, address->offset, near);
	if (!variable)
		return;
	address->is_address = false;
	address->type = variable->type;
	address->offset += variable->offset - variable->address;
	address->origin = origin_of_variable(input->origins, &variable->die, variable->type);
}

/* The word that @instruction reads at @address. */
static struct value load(const struct flow_context *context, const struct flow_state *state,
			 const struct instruction *instruction, struct value address, u64 root)
{
	const struct flow_input *input = context->input;
	const struct slot *slot =
		address.on_stack
			? find_slot(state->slots, state->nr_slots, address.root, address.delta)
			: find_slot(context->lanes->copied, context->lanes->nr_copied, address.root,
				    address.delta);
	struct value loaded = slot && !slot->is_exposed ? slot->value : value_unknown(root), stored;
	Dwarf_Die imported;
	u64 own;

	if (address.is_address && !address.stride &&
	    dso_own_address_at(input->catalog->dso, address.offset, &own)) {
		loaded = value_constant(own);
		loaded.is_address = true;
		return loaded;
	}
	if (address.is_address && !address.stride &&
	    catalog_find_import(input->catalog, address.offset, instruction->address, &imported)) {
		loaded.type = type_of(input->catalog, &imported);
		loaded.origin = origin_of_variable(input->origins, &imported, loaded.type);
		loaded.stride = 0;
		return loaded;
	}
	value_find_global(input, instruction->address, &address);
	stored = pointee_load(input->origins, &address);
	if (stored.skew & SKEW_BIASED)
		return stored;
	pointee_learn(&loaded, &stored);
	return loaded;
}

static struct value read_operand(const struct flow_context *context, const struct flow_state *state,
				 const struct instruction *instruction,
				 const struct operand *operand)
{
	struct value value = value_unknown(flow_root(instruction->address, ADDRESS_ROOT));

	if (operand->kind == OPERAND_IMMEDIATE)
		return instruction->operation == OP_MOVE ? constant(context, instruction->immediate)
							 : value_constant(instruction->immediate);
	if (operand->kind == OPERAND_MEMORY && operand->size == sizeof(u64))
		return load(context, state, instruction, state_address(context, state, instruction),
			    flow_root(instruction->address, LOADED_ROOT));
	if (operand->kind != OPERAND_REGISTER || operand->size < sizeof(u32))
		return value;
	value = state->registers[operand->reg];
	if (value.on_stack && instruction->operation == OP_MOVE)
		bindings_apply(context, state, instruction->address, &value);
	return value;
}

static struct value read_lane(const struct flow_context *context, const struct flow_state *state,
			      const struct instruction *instruction, unsigned int lane, u64 root)
{
	struct value address;

	if (lane >= LANE_VECTOR && (context->lanes->known & BIT(lane - LANE_VECTOR)))
		return context->lanes->values[lane - LANE_VECTOR];
	if (lane == LANE_NONE || lane >= LANE_VECTOR)
		return value_unknown(root);
	if (lane >= LANE_GENERAL)
		return state->registers[lane - LANE_GENERAL];
	address = value_add(state_address(context, state, instruction),
			    value_constant((lane - LANE_MEMORY) * sizeof(u64)), root);
	/* Most of those are constants, and the search for a variable that is not there is slow. */
	return address.is_address ? value_unknown(root)
				  : load(context, state, instruction, address, root);
}

/* What @instruction puts in the first or the second @half of its destination. */
static struct value compute_lane(const struct flow_context *context, const struct flow_state *state,
				 const struct instruction *instruction, unsigned int half)
{
	const struct lane_move *move = &instruction->lanes;
	u64 root = flow_root(instruction->address, LANE_ROOTS + half);
	struct value value = read_lane(context, state, instruction, move->from[half], root);

	if (!move->plus[half])
		return value;
	return value_add(value,
			 read_lane(context, state, instruction, move->plus[half],
				   flow_root(instruction->address, half)),
			 root);
}

static void move_lanes(const struct flow_context *context, const struct flow_state *state,
		       const struct instruction *instruction)
{
	unsigned int first = instruction->lanes.to - LANE_VECTOR;
	struct value values[] = { compute_lane(context, state, instruction, 0),
				  compute_lane(context, state, instruction, 1) };

	if (instruction->lanes.to == LANE_EVERY_VECTOR) {
		context->lanes->known = 0;
		return;
	}
	memcpy(&context->lanes->values[first], values, sizeof(values));
	context->lanes->known |= BIT(first) | BIT(first + 1);
}

static bool is_number(const struct value *value)
{
	return value_is_constant(value) && !value->is_address && !value->type;
}

/* A CPU without a multiplication by an immediate has the size of an element in a register. */
static struct value multiply(struct value a, struct value b, u64 root)
{
	if (is_number(&b))
		return value_multiply(a, b.delta);
	return is_number(&a) ? value_multiply(b, a.delta) : value_unknown(root);
}

/* It may also build a large number from pieces. */
static struct value combine_bits(const struct flow_context *context, const struct flow_state *state,
				 const struct instruction *instruction, u64 root)
{
	bool is_and = instruction->operation == OP_AND;
	u64 immediate = instruction->immediate;
	const struct value *old;

	if (instruction->source.kind != OPERAND_IMMEDIATE)
		return value_unknown(root);
	old = instruction->left.kind == OPERAND_REGISTER ? &state->registers[instruction->left.reg]
							 : NULL;
	if (old && is_number(old))
		return constant(context, is_and ? old->delta & immediate : old->delta | immediate);
	return is_and ? value_mask(immediate, root) : value_unknown(root);
}

static struct value compute(const struct flow_context *context, const struct flow_state *state,
			    const struct instruction *instruction, u64 root)
{
	const struct operand *left = &instruction->left, *from = &instruction->source;
	bool is_immediate = from->kind == OPERAND_IMMEDIATE;
	u64 immediate = instruction->immediate;

#define READ(operand) read_operand(context, state, instruction, operand)
	switch (instruction->operation) {
	case OP_MOVE:
	case OP_MOVE_SIGNED:
		return READ(from);
	case OP_ADDRESS:
		return state_address(context, state, instruction);
	case OP_ADD:
		return value_add(READ(left), READ(from), root);
	case OP_SUBTRACT:
		return value_add(READ(left), value_multiply(READ(from), -1), root);
	case OP_NEGATE:
		return value_multiply(READ(left), -1);
	case OP_NOT:
		return value_add(value_multiply(READ(left), -1), value_constant(-1), root);
	case OP_MULTIPLY:
		return value_multiply(READ(from), immediate);
	case OP_PRODUCT:
		return multiply(READ(left), READ(from), root);
	case OP_SHIFT_LEFT:
		return is_immediate ? value_multiply(READ(left), BIT(immediate % 64))
				    : value_unknown(root);
	case OP_AND:
	case OP_OR:
		return combine_bits(context, state, instruction, root);
	case OP_XOR:
		if (from->kind == OPERAND_REGISTER && from->reg == left->reg)
			return value_constant(0);
		return value_unknown(root);
	default:
		return instruction->lanes.to ? compute_lane(context, state, instruction, 0)
					     : value_unknown(root);
	}
#undef READ
}

static bool slot_overlaps(const struct slot *slot, const struct value *address, u64 size)
{
	return slot->root == address->root &&
	       slot->delta + sizeof(u64) - 1 - address->delta < size + sizeof(u64) - 1;
}

static void forget_slots(struct flow_state *state, const struct value *address, u64 size)
{
	size_t kept = 0;

	for (size_t i = 0; i < state->nr_slots; i++)
		if (!slot_overlaps(&state->slots[i], address, size))
			state->slots[kept++] = state->slots[i];
	state->nr_slots = kept;
}

static void add_slot(struct flow_state *state, struct slot slot)
{
	if (state->nr_slots == MAX_SLOTS)
		memmove(state->slots, state->slots + 1, --state->nr_slots * sizeof(slot));
	state->slots[state->nr_slots++] = slot;
}

struct value state_stored(const struct flow_context *context, const struct flow_state *state,
			  const struct instruction *instruction)
{
	return compute(context, state, instruction,
		       flow_root(instruction->address, context->arch->stack_pointer));
}

static void store(const struct flow_context *context, struct flow_state *state,
		  const struct instruction *instruction)
{
	struct value address = state_address(context, state, instruction);
	bool is_pair = instruction->lanes.from[1];
	struct slot *written = context->lanes->copied;

	context->lanes->nr_copied = 0;
	if (!address.on_stack && !is_pair)
		return;
	written[0] = (struct slot){ address.root, address.delta,
				    .value = state_stored(context, state, instruction) };
	written[1] = (struct slot){ address.root, address.delta + sizeof(u64),
				    .value = compute_lane(context, state, instruction, 1) };
	if (!address.on_stack) {
		context->lanes->nr_copied = address.factor == 1 ? 2 : 0;
		return;
	}
	forget_slots(state, &address, instruction->memory[0].size);
	if (instruction->destination.kind != OPERAND_MEMORY ||
	    (instruction->destination.size != sizeof(u64) && !is_pair))
		return;
	/* Vectors of numbers would crowd the pointers out. */
	for (unsigned int i = 0; i <= is_pair; i++)
		if (!is_pair || written[i].value.type)
			add_slot(state, written[i]);
}

/*
 * A function that was ever given the address of a struct or an array may change any of it, except
 * for its references.
 */
static bool outlasts_call(const struct flow_context *context, const struct flow_state *state,
			  const struct slot *slot, u64 call)
{
	struct value variable = value_unknown(slot->root);
	struct type_path path;

	variable.delta = slot->delta;
	bindings_apply(context, state, call, &variable);
	if (!variable.type || variable.type->kind == TYPE_POINTER)
		return !slot->is_exposed;
	path_find(&path, variable.type, variable.offset, sizeof(u64));
	return type_is_reference(path_end(&path)->type);
}

static void forget_at_call(const struct flow_context *context, struct flow_state *state, u64 call)
{
	size_t kept = 0;

	for (size_t i = 0; i < state->nr_slots; i++)
		if (outlasts_call(context, state, &state->slots[i], call))
			state->slots[kept++] = state->slots[i];
	state->nr_slots = kept;
	context->lanes->known = context->lanes->nr_copied = 0;
}

static u64 changed_by_call(const struct flow_context *context, const struct instruction *call)
{
	const struct arch *arch = context->arch;
	u64 changes = call->changes;

	if (context->own_convention &&
	    !call_has_role(context->input->catalog->dso, call, FUNCTION_KEEPS_REGISTERS))
		changes = (BIT(arch->nr_registers) - 1) & ~BIT(arch->frame_pointer);
	return changes & ~BIT(arch->stack_pointer);
}

static struct value call_result(const struct flow_context *context, const struct flow_state *state,
				const struct instruction *call, u64 root)
{
	const struct flow_input *input = context->input;
	struct value result = value_unknown(root),
		     object = state->registers[context->arch->arguments[0]];
	const struct type *type;
	const char *name;
	Dwarf_Die callee;

	if (call_has_role(input->catalog->dso, call, FUNCTION_FILLS))
		return object;
	result.allocated_at = call_allocation(input->catalog, call);
	if (!call->target || !catalog_find_function(input->catalog, call->target, &callee) ||
	    !function_starts_at(&callee, call->target))
		return result;
	type = type_pointee(type_of(input->catalog, &callee));
	if (!type || (type->kind == TYPE_OPAQUE && !type->name))
		return result;
	result.type = type;
	result.stride = 0;
	/* Without optimization, v[i] is a call. */
	name = die_string(&callee, DW_AT_name);
	if (matches_any(language_of(&callee)->content_methods, name)) {
		value_find_global(input, call->address, &object);
		result.origin = pointee_container(input->origins, &object);
		result.in_array = result.origin && !strcmp(name, "operator[]");
	}
	return result;
}

static struct value register_result(const struct flow_context *context, struct flow_state *state,
				    const struct instruction *instruction)
{
	const struct operand *to = &instruction->destination;
	u64 root = flow_root(instruction->address, to->reg);
	struct value result;

	if (to->size < sizeof(u32))
		return value_unknown(root);
	result = compute(context, state, instruction, root);
	if (to->size < sizeof(u64) && result.type)
		value_forget_pointee(&result);
	for (size_t i = 0; i < state->nr_slots; i++)
		state->slots[i].is_exposed |= result.on_stack &&
					      to->reg != context->arch->stack_pointer &&
					      slot_overlaps(&state->slots[i], &result, sizeof(u64));
	return result;
}

void state_step(const struct flow_context *context, struct flow_state *state,
		const struct instruction *instruction)
{
	unsigned int target = NO_REGISTER;
	u64 changes = instruction->changes;
	struct value result = { 0 };

	if (instruction->flow == FLOW_CALL) {
		target = context->arch->result;
		result = call_result(context, state, instruction,
				     flow_root(instruction->address, target));
		changes = changed_by_call(context, instruction);
		forget_at_call(context, state, instruction->address);
	} else if (instruction->lanes.to >= LANE_VECTOR) {
		move_lanes(context, state, instruction);
	} else if (instruction->destination.kind == OPERAND_REGISTER &&
		   (changes & BIT(instruction->destination.reg))) {
		target = instruction->destination.reg;
		result = register_result(context, state, instruction);
	}
	if (instruction->memory[0].writes)
		store(context, state, instruction);

	for (; changes; changes &= changes - 1) {
		unsigned int reg = __builtin_ctzll(changes);

		state->registers[reg] =
			reg == target ? result
				      : value_unknown(flow_root(instruction->address, reg));
	}
	value_forget_pointee(&state->registers[context->arch->stack_pointer]);
	state->registers[context->arch->stack_pointer].on_stack = true;
}
