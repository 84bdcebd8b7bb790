/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/function.h"

#include <stdlib.h>

/* In function->previous, beside indexes. */
#define NO_PATH UINT32_MAX
#define SEVERAL_PATHS (UINT32_MAX - 1)

static void add_path(struct decoded_function *function, size_t from, size_t to)
{
	function->previous[to] = function->previous[to] == NO_PATH ? from : SEVERAL_PATHS;
}

const struct instruction *instruction_target(const struct decoded_function *function,
					     const struct instruction *jump)
{
	return jump->flow == FLOW_BRANCH || jump->flow == FLOW_JUMP
		       ? instruction_at(function, jump->target)
		       : NULL;
}

static void link_paths(struct decoded_function *function)
{
	struct instruction *all = function->instructions;
	bool falls_through = true;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct instruction *target = instruction_target(function, &all[i]);

		if (target) {
			all[target - all].is_target = true;
			add_path(function, i, (size_t)(target - all));
		}
	}
	for (size_t i = 0; i + 1 < function->nr_instructions; i++) {
		falls_through = !instruction_is_padding(&all[i], falls_through) &&
				instruction_falls_through(&all[i]);
		if (falls_through)
			add_path(function, i, i + 1);
	}
}

struct decoded_function *decoded_function_of(const struct arch *arch, const struct code_bytes *code)
{
	GArray *instructions = g_array_new(false, false, sizeof(struct instruction));
	struct decoded_function *function = g_new0(struct decoded_function, 1);

	for (size_t at = 0; at < code->size;) {
		struct instruction parts[MAX_PARTS];

		arch->decode(code->bytes + at, code->size - at, code->start + at, parts);
		g_array_append_vals(instructions, parts, parts->nr_parts_after + 1);
		for (unsigned int i = 0; i <= parts->nr_parts_after; i++)
			at += parts[i].length;
	}
	function->arch = arch;
	function->start = code->start;
	function->end = code->start + code->size;
	function->is_excerpt = !code->is_function;
	function->nr_instructions = instructions->len;
	function->instructions = (void *)g_array_free(instructions, false);
	if (arch->join_sequences)
		arch->join_sequences(function->instructions, function->nr_instructions, code);

	function->previous = g_new(u32, function->nr_instructions);
	for (size_t i = 0; i < function->nr_instructions; i++)
		function->previous[i] = i ? NO_PATH : SEVERAL_PATHS;
	link_paths(function);
	return function;
}

struct decoded_function *decoded_function_new(const struct arch *arch, const u8 *bytes, size_t size,
					      u64 address)
{
	return decoded_function_of(
		arch, &(struct code_bytes){ bytes, address, size, .is_function = true });
}

struct decoded_function *decoded_function_around(const struct arch *arch,
						 const struct code_bytes *code, u64 address)
{
	size_t known = address - code->start, first = 0, end = code->size;

	if (!code->is_function) {
		first = arch->find_boundary(code->bytes, code->size, known);
		end = MIN(end, known + CODE_MARGIN);
	}
	return decoded_function_of(arch, &(struct code_bytes){ code->bytes + first,
							       code->start + first, end - first,
							       code->is_function, code->source });
}

void decoded_function_narrow_scans(struct decoded_function *function)
{
	struct instruction *first = function->instructions,
			   *end = first + function->nr_instructions;
	bool scans = false;

	for (const struct instruction *at = first; at < end; at++)
		scans |= at->matches_lanes;
	for (struct instruction *at = first; scans && at < end; at++) {
		if (at->memory->reads && !at->memory->writes && at->memory->size > sizeof(u64)) {
			at->memory->scan_width = (u8)MIN(at->memory->size, UINT8_MAX);
			at->memory->size = 1;
			at->memory->is_masked = true;
		}
	}
}

void decoded_function_free(struct decoded_function *function)
{
	g_free(function->instructions);
	g_free(function->previous);
	g_free(function);
}

static int compare_with_instruction(const void *key, const void *member)
{
	const struct instruction *instruction = member;

	return COMPARE(*(const u64 *)key, instruction->address);
}

const struct instruction *instruction_at(const struct decoded_function *function, u64 address)
{
	return bsearch(&address, function->instructions, function->nr_instructions,
		       sizeof(*function->instructions), compare_with_instruction);
}

const struct instruction *instruction_previous(const struct decoded_function *function,
					       const struct instruction *instruction)
{
	u32 index = function->previous[instruction - function->instructions];

	return index < SEVERAL_PATHS ? &function->instructions[index] : NULL;
}

const struct instruction *instruction_next(const struct decoded_function *function,
					   const struct instruction *instruction)
{
	if (instruction->flow == FLOW_JUMP)
		return instruction_target(function, instruction);
	if (instruction->flow != FLOW_NEXT ||
	    instruction + 1 == function->instructions + function->nr_instructions)
		return NULL;
	return instruction + 1;
}
