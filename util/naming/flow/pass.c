/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/pass.h"

#include "util/naming/flow/state.h"

/* Loops settle in a few passes. If they do not, each block is judged on its own. */
#define MAX_PASSES 16
/* Each block's state takes 4 kB. */
#define MAX_BLOCKS 20000

/* A pointer on the stack, at a call that is given an address there. */
struct passed_slot {
	const struct instruction *call;
	struct slot slot;
};

struct flow {
	const struct decoded_function *function;
	/* For each instruction, where in values its address is; what a call passes follows that. */
	u32 *places;
	GArray *values;
	u32 passing;		 /* BIT() of each register that may hold an argument */
	GArray *passed_slots;	 /* struct passed_slot */
	u64 *stored_allocations; /* for each instruction; NULL while there are none */
};

struct solver {
	struct flow_context context;
	GPtrArray *blocks;
	GPtrArray *bindings;	  /* for each block, a GPtrArray of those that hold in it */
	struct flow_state *exits; /* of each block; NULL if blocks are judged on their own */
	size_t nr_exits;	  /* how many of them have been computed */
};

static const struct instruction *first_instruction(const struct solver *solver,
						   const struct flow_block *block)
{
	return &solver->context.input->function->instructions[block->first];
}

static GPtrArray *bindings_in(const struct solver *solver, const struct flow_block *block,
			      const GArray *all)
{
	const struct instruction *first = first_instruction(solver, block);
	GPtrArray *bindings = g_ptr_array_new();

	for (guint i = 0; all && block->count && i < all->len; i++) {
		struct binding *binding = &g_array_index(all, struct binding, i);

		if (binding->local.end > first->address &&
		    binding->local.start <= first[block->count - 1].address)
			g_ptr_array_add(bindings, binding);
	}
	return bindings;
}

static bool merge_edges(const struct solver *solver, const struct flow_block *block, bool is_loop,
			bool started, struct flow_state *state)
{
	/* The hub of the indirect jumps has no instruction, and so no address of its own. */
	u64 address = block->count ? first_instruction(solver, block)->address
				   : solver->context.input->function->end;

	for (guint i = 0; solver->exits && i < block->predecessors->len; i++) {
		size_t rank = ((const struct flow_block *)block->predecessors->pdata[i])->rank;

		if ((rank >= block->rank) != is_loop || rank >= solver->nr_exits)
			continue;
		if (started)
			state_merge(&solver->context, state, &solver->exits[rank], is_loop,
				    address);
		else
			*state = solver->exits[rank];
		started = true;
	}
	if (!started)
		state_reset(&solver->context, state, address);
	return started;
}

static void enter_block(const struct solver *solver, const struct flow_block *block,
			struct flow_state *state)
{
	bool is_entry = block->first == 0 && block->count && solver->context.is_entry &&
			(solver->exits || !block->predecessors->len);

	if (is_entry) {
		state_reset(&solver->context, state, ON_ENTRY);
		value_point_like(&state->registers[solver->context.arch->arguments[0]],
				 &solver->context.input->first_argument);
	}
	if (merge_edges(solver, block, false, is_entry, state))
		merge_edges(solver, block, true, true, state);
}

static bool binding_starts(const GPtrArray *bindings, u64 address)
{
	for (guint i = 0; i < bindings->len; i++)
		if (((const struct binding *)bindings->pdata[i])->local.start == address)
			return true;
	return false;
}

static void record_store(struct flow *flow, const struct instruction *instruction, u64 allocated_at)
{
	if (!allocated_at)
		return;
	if (!flow->stored_allocations)
		flow->stored_allocations = g_new0(u64, flow->function->nr_instructions);
	flow->stored_allocations[instruction - flow->function->instructions] = allocated_at;
}

static void record_call(struct flow *flow, const struct flow_context *context,
			const struct flow_state *state, const struct instruction *call)
{
	bool passes_stack = false;

	for (u32 left = flow->passing; left; left &= left - 1) {
		struct value value = state->registers[__builtin_ctz(left)];

		bindings_apply(context, state, call->address, &value);
		g_array_append_val(flow->values, value);
		passes_stack |= value.on_stack;
	}
	for (size_t i = 0; passes_stack && i < state->nr_slots; i++)
		if (state->slots[i].value.type)
			g_array_append_val(flow->passed_slots,
					   ((struct passed_slot){ call, state->slots[i] }));
}

static void record(struct flow *flow, const struct flow_context *context,
		   const struct flow_state *state, const struct instruction *instruction)
{
	struct value value = value_unknown(flow_root(instruction->address, 0));
	bool is_call = flow_is_call(flow->function, instruction);

	if (instruction_uses_memory(instruction))
		value = state_address(context, state, instruction);
	else if (!is_call)
		return;
	flow->places[instruction - flow->function->instructions] = flow->values->len;
	g_array_append_val(flow->values, value);
	if (instruction->operation == OP_MOVE && instruction->destination.kind == OPERAND_MEMORY)
		record_store(flow, instruction,
			     state_stored(context, state, instruction).allocated_at);
	if (is_call)
		record_call(flow, context, state, instruction);
}

/* Leaves the block's exit in @state. The results go to @flow unless that is NULL. */
static void run_block(struct solver *solver, const struct flow_block *block,
		      struct flow_state *state, struct flow *flow)
{
	const struct instruction *instruction = first_instruction(solver, block);
	struct flow_context *context = &solver->context;

	context->bindings = solver->bindings->pdata[block->rank];
	context->lanes->known = context->lanes->nr_copied = 0;
	enter_block(solver, block, state);
	for (size_t i = 0; i < block->count; i++, instruction++) {
		if (i == 0 || binding_starts(context->bindings, instruction->address))
			state_learn(context, state, instruction->address);
		if (flow)
			record(flow, context, state, instruction);
		state_step(context, state, instruction);
	}
}

/* Runs the blocks that are @stale. True if that made a loop stale again. */
static bool run_pass(struct solver *solver, bool *stale)
{
	struct flow_state state;
	bool again = false;

	for (size_t rank = 0; rank < solver->blocks->len; rank++) {
		const struct flow_block *block = solver->blocks->pdata[rank];
		bool is_new = rank >= solver->nr_exits;

		if (!is_new && !stale[rank])
			continue;
		stale[rank] = false;
		run_block(solver, block, &state, NULL);
		if (!is_new && state_equal(&state, &solver->exits[rank]))
			continue;
		solver->exits[rank] = state;
		solver->nr_exits += is_new;
		for (guint i = 0; i < block->successors->len; i++) {
			const struct flow_block *next = block->successors->pdata[i];

			stale[next->rank] = true;
			again |= next->rank <= rank;
		}
	}
	return again;
}

static void solve(struct solver *solver)
{
	g_autofree bool *stale = g_new0(bool, solver->blocks->len);

	if (solver->blocks->len > MAX_BLOCKS)
		return;
	solver->exits = g_new(struct flow_state, solver->blocks->len);
	for (int pass = 0; pass < MAX_PASSES; pass++)
		if (!run_pass(solver, stale))
			return;
	g_clear_pointer(&solver->exits, g_free);
}

static u32 passing_registers(const struct flow_context *context)
{
	const struct arch *arch = context->arch;
	u32 registers = 0;

	if (context->own_convention)
		return (BIT(arch->nr_registers) - 1) & ~BIT(arch->stack_pointer) &
		       ~BIT(arch->frame_pointer);
	for (int i = 0; i < arch->nr_arguments; i++)
		registers |= BIT(arch->arguments[i]);
	return registers;
}

struct flow *flow_new(const struct flow_input *input)
{
	const struct decoded_function *function = input->function;
	Dwarf_Die die;
	bool is_described = catalog_find_function(input->catalog, function->start, &die);
	g_autoptr(GArray) bindings = is_described ? bindings_read(input, &die) : NULL;
	g_autoptr(GPtrArray) blocks = flow_graph_new(function, input->catalog);
	g_autoptr(GPtrArray) by_block =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct solver solver = { .context.input = input, .blocks = blocks, .bindings = by_block };
	struct flow *flow = g_new0(struct flow, 1);
	struct flow_state state;
	struct lanes lanes;

	solver.context.arch = function->arch;
	solver.context.lanes = &lanes;
	solver.context.own_convention = is_described && language_of(&die)->own_convention;
	solver.context.is_entry = !is_described || function_starts_at(&die, function->start);
	solver.context.is_absolute = dso_code_is_absolute(input->catalog->dso);
	for (guint i = 0; i < blocks->len; i++)
		g_ptr_array_add(by_block, bindings_in(&solver, blocks->pdata[i], bindings));
	solve(&solver);

	flow->function = function;
	flow->passing = passing_registers(&solver.context);
	flow->passed_slots = g_array_new(false, false, sizeof(struct passed_slot));
	flow->places = g_new0(u32, function->nr_instructions);
	flow->values = g_array_new(false, false, sizeof(struct value));
	for (guint i = 0; i < blocks->len; i++)
		run_block(&solver, blocks->pdata[i], &state, flow);
	g_free(solver.exits);
	return flow;
}

void flow_free(struct flow *flow)
{
	g_array_unref(flow->passed_slots);
	g_array_unref(flow->values);
	g_free(flow->stored_allocations);
	g_free(flow->places);
	g_free(flow);
}

const struct value *flow_address(const struct flow *flow, const struct instruction *instruction)
{
	return &g_array_index(flow->values, struct value,
			      flow->places[instruction - flow->function->instructions]);
}

struct value flow_passed(const struct flow *flow, const struct instruction *call, unsigned int reg)
{
	if (!(flow->passing & BIT(reg)))
		return value_unknown(flow_root(call->address, reg));
	return flow_address(flow, call)[1 + __builtin_popcount(flow->passing & (BIT(reg) - 1))];
}

struct value flow_passed_on_stack(const struct flow *flow, const struct instruction *call,
				  const struct value *address)
{
	for (guint i = 0; i < flow->passed_slots->len; i++) {
		const struct passed_slot *passed =
			&g_array_index(flow->passed_slots, struct passed_slot, i);

		if (passed->call == call && passed->slot.root == address->root &&
		    passed->slot.delta == address->delta)
			return passed->slot.value;
	}
	return value_unknown(flow_root(call->address, LOADED_ROOT));
}

u64 flow_stored_allocation(const struct flow *flow, const struct instruction *instruction)
{
	return flow->stored_allocations
		       ? flow->stored_allocations[instruction - flow->function->instructions]
		       : 0;
}

int flow_argument_register(const struct flow *flow, u64 root)
{
	u64 reg = root - flow_root(ON_ENTRY, 0);

	return reg < MAX_REGISTERS && (flow->passing & BIT(reg)) ? (int)reg : -1;
}

const struct value *flow_loaded_from(const struct flow *flow, u64 root)
{
	const struct instruction *load = instruction_at(flow->function, flow_root_address(root));

	return load && instruction_uses_memory(load) &&
			       root == flow_root(load->address, LOADED_ROOT)
		       ? flow_address(flow, load)
		       : NULL;
}

bool flow_may_change(const struct flow *flow, const struct value *address)
{
	for (size_t i = 0; i < flow->function->nr_instructions; i++) {
		const struct instruction *instruction = &flow->function->instructions[i];
		const struct value *values = flow_address(flow, instruction);

		if (instruction->nr_accesses == 1 && instruction->memory[0].writes &&
		    values->base == address->base &&
		    (values->root != address->root ||
		     address->delta - values->delta < instruction->memory[0].size))
			return true;
		for (int j = 0; flow_is_call(flow->function, instruction) &&
				j < __builtin_popcount(flow->passing);
		     j++)
			if (values[1 + j].base == address->base)
				return true;
	}
	return false;
}
