/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/kernel.h"

/* A number passes through two or three registers at most on its way to a system call. */
#define MAX_COPIES 4
/*
 * Instructions that may run before a waiting interrupt is taken, not counting nops. x86 promises
 * one, and the next may retire along with it.
 */
#define INTERRUPT_DELAY 3

const char *system_call_name(const struct arch *arch, u64 number)
{
	const char *name = arch->kernel ? arch->kernel->call_names : "";
	g_autofree char *word = NULL;

	for (; *name && number; number--)
		name += strcspn(name, " ") + 1;
	word = g_strndup(name, strcspn(name, " "));
	return g_ascii_isalpha(*word) || *word == '_' ? intern_string(word) : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MAX_COPIES */

static struct register_source trace(const struct decoded_function *function,
				    const struct instruction *instruction, u8 reg, int depth);

/* Of what @writer puts in @reg. */
static struct register_source source_written(const struct decoded_function *function,
					     const struct instruction *writer, u8 reg, int depth)
{
	bool moves = writer->operation == OP_MOVE || writer->operation == OP_MOVE_SIGNED;

	if (writer->destination.reg != reg || writer->destination.size < sizeof(u32))
		return (struct register_source){ SOURCE_UNKNOWN };
	if (moves && writer->source.kind == OPERAND_IMMEDIATE)
		return (struct register_source){ SOURCE_CONSTANT, .constant = writer->immediate };
	if (writer->operation == OP_XOR && writer->source.reg == writer->left.reg)
		return (struct register_source){ SOURCE_CONSTANT, .constant = 0 };
	if (moves && writer->source.kind == OPERAND_REGISTER && depth < MAX_COPIES)
		return trace(function, writer, writer->source.reg, depth + 1);
	return (struct register_source){ SOURCE_UNKNOWN };
}

/* Adds to @pending all that may run just before @instruction. False if nothing is known to. */
static bool add_predecessors(const struct decoded_function *function,
			     const struct instruction *instruction, GPtrArray *pending)
{
	const struct instruction *all = function->instructions;
	guint count = pending->len;

	if (instruction > all && instruction_falls_through(instruction - 1))
		g_ptr_array_add(pending, (void *)(instruction - 1));
	for (size_t i = 0; instruction->is_target && i < function->nr_instructions; i++) {
		if (instruction_target(function, &all[i]) == instruction)
			g_ptr_array_add(pending, (void *)&all[i]);
	}
	return pending->len > count || instruction->operation == OP_NOP;
}

static bool agree(struct register_source *agreed, struct register_source other)
{
	bool same = !agreed->kind || (agreed->kind == other.kind && agreed->reg == other.reg &&
				      agreed->constant == other.constant);

	*agreed = other;
	return same && other.kind;
}

/* Every way back from @instruction must lead to the same source. */
static struct register_source trace(const struct decoded_function *function,
				    const struct instruction *instruction, u8 reg, int depth)
{
	const struct register_source passed = { SOURCE_CALLER, .reg = reg };
	g_autofree bool *seen = g_new0(bool, function->nr_instructions);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	struct register_source agreed = { SOURCE_UNKNOWN };
	bool is_known = true;

	for (const struct instruction *at = instruction; is_known && at;) {
		if (at == function->instructions)
			is_known = !function->is_excerpt && agree(&agreed, passed);
		else
			is_known = add_predecessors(function, at, pending);
		for (at = NULL; is_known && !at && pending->len;) {
			const struct instruction *before =
				g_ptr_array_steal_index(pending, pending->len - 1);

			if (seen[before - function->instructions])
				continue;
			seen[before - function->instructions] = true;
			if (before->changes & BIT(reg))
				is_known = agree(&agreed,
						 source_written(function, before, reg, depth));
			else
				at = before;
		}
	}
	return is_known ? agreed : (struct register_source){ SOURCE_UNKNOWN };
}

/* NOLINTEND(misc-no-recursion) */

struct register_source register_source(const struct decoded_function *function,
				       const struct instruction *instruction, u8 reg)
{
	return trace(function, instruction, reg, 0);
}

struct decoded_function *kernel_function_new(const struct arch *arch, const struct code_bytes *code)
{
	AUTO(decoded_function_free)
	struct decoded_function *function =
		decoded_function_new(arch, code->bytes, code->size, code->start);
	bool follows_on = true;

	function->is_kernel = true;
	for (size_t i = 0; arch->kernel && arch->kernel->amend && i < function->nr_instructions;
	     i++) {
		struct instruction *instruction = &function->instructions[i];

		if (!arch->kernel->amend(instruction,
					 code->bytes + (instruction->address - code->start),
					 follows_on || instruction->is_target))
			return NULL;
		/* A call may not return, and then padding follows. */
		follows_on = instruction->flow == FLOW_BRANCH ||
			     (instruction->flow == FLOW_NEXT &&
			      (follows_on || instruction->operation != OP_NOP));
	}
	return g_steal_pointer(&function);
}

bool tick_was_held_up(const struct decoded_function *function,
		      const struct instruction *instruction)
{
	for (int left = INTERRUPT_DELAY; left && instruction-- > function->instructions;
	     left -= instruction->operation != OP_NOP) {
		if (instruction->operation == OP_ENABLE_INTERRUPTS)
			return true;
		if (instruction->flow == FLOW_END)
			break;
	}
	return false;
}
