/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/x86/function.h"

#include <stdlib.h>

#include "util/base/table.h"

/* No compiler writes a function this large: its symbol or unwind entry is damaged. */
#define MAX_FUNCTION_SIZE (4 << 20)

/* In function->previous, beside indexes. */
#define NO_PATH UINT32_MAX
#define SEVERAL_PATHS (UINT32_MAX - 1)

struct x86_functions {
	struct table places; /* (dso, start address) -> index in decoded */
	GPtrArray *decoded;  /* struct x86_function */
};

static void add_path(struct x86_function *function, size_t from, size_t to)
{
	function->previous[to] = function->previous[to] == NO_PATH ? from : SEVERAL_PATHS;
}

const struct x86_instruction *x86_function_target(const struct x86_function *function,
						  const struct x86_instruction *jump)
{
	return jump->flow == X86_FLOW_BRANCH || jump->flow == X86_FLOW_JUMP
		       ? x86_function_find(function, jump->target)
		       : NULL;
}

static void link_paths(struct x86_function *function)
{
	struct x86_instruction *all = function->instructions;
	bool falls_through = true;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct x86_instruction *target = x86_function_target(function, &all[i]);

		if (target) {
			all[target - all].is_target = true;
			add_path(function, i, (size_t)(target - all));
		}
	}
	for (size_t i = 0; i + 1 < function->nr_instructions; i++) {
		falls_through =
			!x86_is_padding(&all[i], falls_through) && x86_falls_through(&all[i]);
		if (falls_through)
			add_path(function, i, i + 1);
	}
}

struct x86_function *x86_function_decode(const u8 *bytes, size_t size, u64 address)
{
	GArray *instructions = g_array_new(false, false, sizeof(struct x86_instruction));
	struct x86_function *function = g_new0(struct x86_function, 1);
	struct x86_instruction instruction;

	for (size_t at = 0; at < size; at += instruction.length) {
		x86_decode(bytes + at, size - at, address + at, &instruction);
		g_array_append_val(instructions, instruction);
	}
	function->start = address;
	function->end = address + size;
	function->nr_instructions = instructions->len;
	function->instructions = (void *)g_array_free(instructions, false);

	function->previous = g_new(u32, function->nr_instructions);
	for (size_t i = 0; i < function->nr_instructions; i++)
		function->previous[i] = i ? NO_PATH : SEVERAL_PATHS;
	link_paths(function);
	return function;
}

struct x86_function *x86_function_around(const struct code_bytes *code, u64 address)
{
	size_t known = address - code->start, first = 0, end = code->size;
	struct x86_function *function;

	if (!code->is_function) {
		first = x86_find_boundary(code->bytes, code->size, known);
		end = MIN(end, known + CODE_MARGIN);
	}
	function = x86_function_decode(code->bytes + first, end - first, code->start + first);
	function->is_excerpt = !code->is_function;
	return function;
}

void x86_function_free(struct x86_function *function)
{
	g_free(function->instructions);
	g_free(function->previous);
	g_free(function);
}

static int compare_with_instruction(const void *key, const void *member)
{
	const struct x86_instruction *instruction = member;

	return COMPARE(*(const u64 *)key, instruction->address);
}

const struct x86_instruction *x86_function_find(const struct x86_function *function, u64 address)
{
	return bsearch(&address, function->instructions, function->nr_instructions,
		       sizeof(*function->instructions), compare_with_instruction);
}

const struct x86_instruction *x86_function_previous(const struct x86_function *function,
						    const struct x86_instruction *instruction)
{
	u32 index = function->previous[instruction - function->instructions];

	return index < SEVERAL_PATHS ? &function->instructions[index] : NULL;
}

const struct x86_instruction *x86_function_next(const struct x86_function *function,
						const struct x86_instruction *instruction)
{
	if (instruction->flow == X86_FLOW_JUMP)
		return x86_function_target(function, instruction);
	if (instruction->flow != X86_FLOW_NEXT ||
	    instruction + 1 == function->instructions + function->nr_instructions)
		return NULL;
	return instruction + 1;
}

struct x86_functions *x86_functions_new(void)
{
	struct x86_functions *functions = g_new0(struct x86_functions, 1);

	functions->decoded = g_ptr_array_new_with_free_func((GDestroyNotify)x86_function_free);
	return functions;
}

void x86_functions_free(struct x86_functions *functions)
{
	table_clear(&functions->places);
	g_ptr_array_unref(functions->decoded);
	g_free(functions);
}

const struct x86_function *x86_functions_find(struct x86_functions *functions, struct dso *dso,
					      u64 address)
{
	struct code_bytes code;
	u32 index;

	if (!dso_code_around(dso, address, &code) || code.size > MAX_FUNCTION_SIZE)
		return NULL;
	/* Where no function is known, what is decoded depends on the address. */
	index = table_add(
		&functions->places,
		(struct table_key){ (uintptr_t)dso, code.is_function ? code.start : address });
	if (index == functions->decoded->len)
		g_ptr_array_add(functions->decoded, x86_function_around(&code, address));
	return g_ptr_array_index(functions->decoded, index);
}
