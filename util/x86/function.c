// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/x86/function.h"

#include <gelf.h>
#include <stdlib.h>

#include "util/x86/unwind-table.h"

/* No compiler writes a function this large: its symbol or unwind entry is damaged. */
#define MAX_FUNCTION_SIZE (4 << 20)

/* In function->previous, beside indexes. */
#define NO_PATH UINT32_MAX
#define SEVERAL_PATHS (UINT32_MAX - 1)

struct x86_functions {
	GHashTable *objects; /* struct dso -> struct object */
};

struct object {
	GArray *unwind_table;  /* NULL if it is missing or not x86-64 */
	GHashTable *functions; /* start address -> struct x86_function */
};

static void add_path(struct x86_function *function, size_t from, size_t to)
{
	function->previous[to] = function->previous[to] == NO_PATH ? from : SEVERAL_PATHS;
}

static void link_jumps(struct x86_function *function)
{
	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct x86_instruction *jump = &function->instructions[i], *target;

		if (jump->flow != X86_FLOW_BRANCH && jump->flow != X86_FLOW_JUMP)
			continue;
		function->has_indirect_jump |= !jump->target;
		target = x86_function_find(function, jump->target);
		if (target) {
			size_t to = target - function->instructions;

			function->instructions[to].is_target = true;
			add_path(function, i, to);
		}
	}
}

static void link_neighbours(struct x86_function *function)
{
	for (size_t i = 0; i + 1 < function->nr_instructions; i++) {
		const struct x86_instruction *instruction = &function->instructions[i];
		bool is_padding =
			instruction->operation == X86_NOP && function->previous[i] == NO_PATH;

		if (instruction->flow != X86_FLOW_JUMP && instruction->flow != X86_FLOW_END &&
		    !is_padding)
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
	link_jumps(function);
	link_neighbours(function);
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
		return x86_function_find(function, instruction->target);
	if (instruction->flow != X86_FLOW_NEXT ||
	    instruction + 1 == function->instructions + function->nr_instructions)
		return NULL;
	return instruction + 1;
}

static void free_function(void *function)
{
	x86_function_free(function);
}

static struct object *object_new(struct dso *dso)
{
	struct object *object = g_new0(struct object, 1);
	Elf *elf = dso_elf(dso);
	GElf_Ehdr header;

	if (elf && gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64)
		object->unwind_table = unwind_table_read(elf);
	object->functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_function);
	return object;
}

static void object_free(void *data)
{
	struct object *object = data;

	g_clear_pointer(&object->unwind_table, g_array_unref);
	g_hash_table_unref(object->functions);
	g_free(object);
}

struct x86_functions *x86_functions_new(void)
{
	struct x86_functions *functions = g_new0(struct x86_functions, 1);

	functions->objects = g_hash_table_new_full(NULL, NULL, NULL, object_free);
	return functions;
}

void x86_functions_free(struct x86_functions *functions)
{
	g_hash_table_unref(functions->objects);
	g_free(functions);
}

static bool find_range(const struct object *object, struct dso *dso, u64 address,
		       struct function_range *range)
{
	const struct function_range *unwound = unwind_table_find(object->unwind_table, address);
	const struct symbol *symbol;
	u64 offset;

	if (unwound) {
		*range = *unwound;
		return true;
	}
	symbol = dso_offset(dso, address, &offset) ? dso_find_symbol(dso, offset) : NULL;
	if (!symbol || symbol->is_data)
		return false;
	range->start = address - (offset - symbol->start);
	range->end = address + (symbol->end - offset);
	return true;
}

static struct x86_function *decode_range(struct dso *dso, const struct function_range *range)
{
	size_t size = 0;
	const u8 *bytes = dso_bytes(dso, range->start, &size);

	size = MIN(size, range->end - range->start);
	if (!bytes || !size || size > MAX_FUNCTION_SIZE)
		return NULL;
	return x86_function_decode(bytes, size, range->start);
}

const struct x86_function *x86_functions_find(struct x86_functions *functions, struct dso *dso,
					      u64 address)
{
	struct object *object = g_hash_table_lookup(functions->objects, dso);
	struct x86_function *function;
	struct function_range range;

	if (!object) {
		object = object_new(dso);
		g_hash_table_insert(functions->objects, dso, object);
	}
	if (!object->unwind_table || !find_range(object, dso, address, &range))
		return NULL;

	function = g_hash_table_lookup(object->functions, &range.start);
	if (!function) {
		function = decode_range(dso, &range);
		if (!function)
			return NULL;
		g_hash_table_insert(object->functions, &function->start, function);
	}
	return address < function->end ? function : NULL;
}
