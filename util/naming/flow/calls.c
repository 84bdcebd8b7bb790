/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/calls.h"

#include "util/program/symbols/die.h"

/* Enough to allocate, check and initialize. A longer function may return something else. */
#define MAX_WRAPPER_SIZE 128

const char *function_name_at(struct dso *dso, u64 address)
{
	const struct symbol *symbol = NULL;
	u64 offset;

	if (address && dso_offset(dso, address, &offset))
		symbol = dso_find_symbol(dso, offset);
	return symbol && symbol->start == offset ? symbol->name : "";
}

bool call_has_role(struct dso *dso, const struct instruction *call, enum function_role role)
{
	return function_has_role(function_name_at(dso, call->target), role);
}

static bool find_callee(struct catalog *catalog, const struct instruction *call, Dwarf_Die *callee)
{
	return call->target && catalog_find_function(catalog, call->target, callee) &&
	       function_starts_at(callee, call->target);
}

bool call_returns(struct catalog *catalog, const struct instruction *call)
{
	Dwarf_Die callee;

	return !call_has_role(catalog->dso, call, FUNCTION_NEVER_RETURNS) &&
	       !(find_callee(catalog, call, &callee) && die_flag(&callee, DW_AT_noreturn));
}

static bool allocates(struct dso *dso, const struct instruction *instruction)
{
	return (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP) &&
	       call_has_role(dso, instruction, FUNCTION_ALLOCATES);
}

u64 call_allocation(struct catalog *catalog, const struct instruction *call)
{
	const struct decoded_function *wrapper;
	const struct type *result;
	Dwarf_Die callee;
	u64 found = 0;

	if (allocates(catalog->dso, call))
		return call->address;
	if (!find_callee(catalog, call, &callee))
		return 0;
	result = type_pointee(type_of(catalog, &callee));
	wrapper = result ? dso_decode(catalog->dso, call->target) : NULL;
	if (!wrapper || wrapper->end - wrapper->start > MAX_WRAPPER_SIZE)
		return 0;
	for (size_t i = 0; i < wrapper->nr_instructions; i++) {
		if (!allocates(catalog->dso, &wrapper->instructions[i]))
			continue;
		if (found)
			return 0;
		found = wrapper->instructions[i].address;
	}
	/* One that returns void * serves the whole program: its caller is the place to change. */
	return found && result->kind == TYPE_OPAQUE ? call->address : found;
}
