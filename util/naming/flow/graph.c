/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The basic blocks of a function and the ways between them. */
#include "util/naming/flow/state.h"

#include "util/naming/flow/calls.h"

#define UNVISITED SIZE_MAX

static struct flow_block *add_block(GPtrArray *blocks, size_t first)
{
	struct flow_block *block = g_new0(struct flow_block, 1);

	block->first = first;
	block->predecessors = g_ptr_array_new();
	block->successors = g_ptr_array_new();
	block->rank = UNVISITED;
	g_ptr_array_add(blocks, block);
	return block;
}

static void free_block(void *data)
{
	struct flow_block *block = data;

	g_ptr_array_unref(block->predecessors);
	g_ptr_array_unref(block->successors);
	g_free(block);
}

static void link_blocks(struct flow_block *from, struct flow_block *to)
{
	if (!to)
		return;
	g_ptr_array_add(from->successors, to);
	g_ptr_array_add(to->predecessors, from);
}

/* Debug information adds one thing to what the code shows: which calls never return. */
static bool falls_through(struct catalog *catalog, const struct instruction *instruction)
{
	return instruction_falls_through(instruction) &&
	       (instruction->flow != FLOW_CALL || call_returns(catalog, instruction));
}

/* Sets starts[i] to the block that starts at instruction i. Padding that never runs is in none. */
static void split(const struct decoded_function *function, struct catalog *catalog,
		  GPtrArray *blocks, struct flow_block **starts)
{
	struct flow_block *block = NULL;
	bool reached = true;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct instruction *instruction = &function->instructions[i];

		if (instruction_is_padding(instruction, reached))
			continue;
		if (!block || instruction->is_target)
			block = starts[i] = add_block(blocks, i);
		block->count++;
		reached = falls_through(catalog, instruction);
		if (!reached || instruction->flow == FLOW_BRANCH)
			block = NULL;
	}
}

/* A switch's cases are unknown, so an indirect jump leads to all code that nothing else does. */
static void connect_blocks(const struct decoded_function *function, struct catalog *catalog,
			   GPtrArray *blocks, struct flow_block **starts)
{
	guint count = blocks->len;
	struct flow_block *hub = add_block(blocks, 0);

	for (guint i = 0; i < count; i++) {
		struct flow_block *block = blocks->pdata[i];
		size_t next = block->first + block->count;
		const struct instruction *last = &function->instructions[next - 1];
		const struct instruction *target = instruction_target(function, last);

		if (falls_through(catalog, last))
			link_blocks(block, starts[next]);
		if (target)
			link_blocks(block, starts[target - function->instructions]);
		if (last->flow == FLOW_JUMP && !last->target)
			link_blocks(block, hub);
	}
	for (guint i = 1; i < count && hub->predecessors->len; i++)
		if (!((struct flow_block *)blocks->pdata[i])->predecessors->len)
			link_blocks(hub, blocks->pdata[i]);
}

/* Depth first. While a block is on the stack, its rank counts the successors that are done. */
static void visit(struct flow_block *root, GPtrArray *finished)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();

	root->rank = 0;
	g_ptr_array_add(stack, root);
	while (stack->len) {
		struct flow_block *block = stack->pdata[stack->len - 1], *next;

		if (block->rank == block->successors->len) {
			g_ptr_array_add(finished, g_ptr_array_steal_index(stack, stack->len - 1));
			continue;
		}
		next = block->successors->pdata[block->rank++];
		if (next->rank == UNVISITED) {
			next->rank = 0;
			g_ptr_array_add(stack, next);
		}
	}
}

/*
 * The kernel is full of code that only a static key or an exception leads to. Nothing is known on
 * those ways, and they would wipe out what is known on the usual one where they join it.
 */
static void cut_unreached_off(GPtrArray *reached)
{
	for (guint i = 0; i < reached->len; i++) {
		GPtrArray *before = ((struct flow_block *)reached->pdata[i])->predecessors;

		for (guint j = before->len; j--;) {
			if (((struct flow_block *)before->pdata[j])->rank == UNVISITED)
				g_ptr_array_remove_index(before, j);
		}
	}
}

GPtrArray *flow_graph_new(const struct decoded_function *function, struct catalog *catalog)
{
	g_autofree struct flow_block **starts =
		g_new0(struct flow_block *, function->nr_instructions + 1);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new(), finished = g_ptr_array_new();
	GPtrArray *ordered = g_ptr_array_new_with_free_func(free_block);

	split(function, catalog, blocks, starts);
	connect_blocks(function, catalog, blocks, starts);
	visit(blocks->pdata[0], finished);
	if (function->is_kernel)
		cut_unreached_off(finished);
	for (guint i = 0; i < blocks->len; i++)
		if (((struct flow_block *)blocks->pdata[i])->rank == UNVISITED)
			visit(blocks->pdata[i], finished);
	for (guint i = finished->len; i--;) {
		((struct flow_block *)finished->pdata[i])->rank = ordered->len;
		g_ptr_array_add(ordered, finished->pdata[i]);
	}
	return ordered;
}
