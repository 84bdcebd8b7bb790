/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/callers.h"

#include <gelf.h>

#include "util/naming/flow/calls.h"
#include "util/naming/flow/origin.h"
#include "util/naming/flow/state.h"

#define MAX_DEPTH 6
/* A function with more callers than this serves more than one field. */
#define MAX_CALLS 64

/* The arguments of pthread_create(). */
#define THREAD_FUNCTION 2
#define THREAD_ARGUMENT 3

/* An instruction that holds an address. */
struct reference {
	const struct decoded_function *function;
	const struct instruction *instruction;
};

/* The instruction that ends at or just after @address: chains have either. */
static const struct instruction *instruction_before(const struct decoded_function *function,
						    u64 address)
{
	const struct instruction *before = NULL;

	for (u64 back = 1; function && !before && back < 16; back++)
		before = instruction_at(function, address - back);
	return before;
}

static void search_segment(const struct arch *arch, struct dso *dso, u64 start, u64 target,
			   GArray *references)
{
	size_t size = 0;
	const u8 *bytes = dso_bytes(dso, start, &size);

	for (u64 at = start; bytes && references->len <= MAX_CALLS; at++) {
		struct reference found;

		at = arch->find_reference(bytes + (at - start), size - (at - start), at, target);
		if (!at)
			return;
		found.function = dso_decode(dso, at);
		if (found.function && found.function->is_excerpt)
			continue;
		found.instruction = instruction_before(found.function, at + 1);
		if (found.instruction &&
		    (found.instruction->target == target ||
		     (u64)found.instruction->memory[0].displacement == target ||
		     (u64)found.instruction->immediate == target))
			g_array_append_val(references, found);
	}
}

/* The struct reference of the code that calls @function, or takes its address. */
static GArray *find_references(struct dso *dso, const struct decoded_function *function)
{
	GArray *references = g_array_new(false, false, sizeof(struct reference));
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(dso_elf(dso), i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			search_segment(function->arch, dso, segment.p_vaddr, function->start,
				       references);
	return references;
}

static bool starts_thread(struct dso *dso, const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL &&
	       strstr(function_name_at(dso, instruction->target), "pthread_create");
}

/* Merges into @argument what @creator passes to the threads that it starts at @address. */
static void merge_thread_arguments(const struct flow_input *creator, u64 address,
				   struct value *argument)
{
	struct flow *flow = NULL;

	for (size_t i = 0; i < creator->function->nr_instructions; i++) {
		const struct instruction *call = &creator->function->instructions[i];
		const struct value *arguments;

		if (!starts_thread(creator->catalog->dso, call))
			continue;
		if (!flow)
			flow = flow_new(creator);
		arguments = flow_arguments(flow, call);
		if (value_is_constant(&arguments[THREAD_FUNCTION]) &&
		    arguments[THREAD_FUNCTION].delta == address)
			*argument = value_merge(*argument, arguments[THREAD_ARGUMENT], false, 1);
	}
	g_clear_pointer(&flow, flow_free);
}

struct value callers_thread_argument(struct flow_cache *flows, struct dso *dso,
				     const struct decoded_function *function)
{
	g_autoptr(GArray) references = find_references(dso, function);
	struct flow_input creator = { NULL, flow_cache_catalog(flows, dso), flows->origins,
				      value_unknown(0) };
	struct value argument = value_constant(0);

	for (guint i = 0; i < references->len; i++) {
		creator.function = g_array_index(references, struct reference, i).function;
		merge_thread_arguments(&creator, function->start, &argument);
	}
	return argument.type || argument.allocated_at ? argument : value_unknown(0);
}

/* Whether the pointer that is kept at @address is the one that leads to @wanted. */
static bool leads_to(struct flow_cache *flows, const struct flow_input *input,
		     const struct value *address, const struct pointee *wanted)
{
	struct value place = *address, pointer;

	value_find_global(input, input->function->start, &place);
	pointer = pointee_load(flows->origins, &place);
	if (!pointer.type || !type_equal(pointer.type, wanted->type))
		return false;
	if (type_is_users(wanted->type) && wanted->type->name)
		return true;
	return pointer.origin && wanted->origin && pointer.origin->name == wanted->origin->name;
}

/* Adds the allocations whose blocks @function keeps in a pointer to @wanted. */
static void add_kept_allocations(struct flow_cache *flows, struct dso *dso,
				 const struct decoded_function *function,
				 const struct pointee *wanted, GHashTable *found)
{
	const struct flow_input input = { function, flow_cache_catalog(flows, dso), flows->origins,
					  value_unknown(0) };
	const struct flow *flow = flow_cache_find(flows, dso, function);

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct instruction *store = &function->instructions[i];
		u64 allocated_at = flow_stored_allocation(flow, store);

		if (allocated_at && leads_to(flows, &input, flow_address(flow, store), wanted))
			g_hash_table_add(found, GSIZE_TO_POINTER(allocated_at));
	}
}

static int add_function(Dwarf_Die *function, void *starts)
{
	Dwarf_Addr base, start, end;

	if (dwarf_ranges(function, 0, &base, &start, &end) > 0)
		g_array_append_val(starts, start);
	return DWARF_CB_OK;
}

static bool calls_allocator(struct catalog *catalog, const struct decoded_function *function)
{
	for (size_t i = 0; function && i < function->nr_instructions; i++)
		if (function->instructions[i].flow == FLOW_CALL &&
		    call_allocation(catalog, &function->instructions[i]))
			return true;
	return false;
}

u64 callers_find_allocation(struct flow_cache *flows, const struct pointee *wanted)
{
	struct catalog *catalog = wanted->type->catalog;
	g_autoptr(GArray) starts = g_array_new(false, false, sizeof(Dwarf_Addr));
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	Dwarf_Die die = wanted->origin ? wanted->origin->die : wanted->type->die, unit;
	GHashTableIter first;
	void *address = NULL;

	if (!catalog || !die.addr || !dwarf_diecu(&die, &unit, NULL, NULL))
		return 0;
	dwarf_getfuncs(&unit, add_function, starts, 0);
	for (guint i = 0; i < starts->len; i++) {
		const struct decoded_function *function =
			dso_decode(catalog->dso, g_array_index(starts, Dwarf_Addr, i));

		if (calls_allocator(catalog, function))
			add_kept_allocations(flows, catalog->dso, function, wanted, found);
	}
	g_hash_table_iter_init(&first, found);
	if (g_hash_table_size(found) == 1)
		g_hash_table_iter_next(&first, &address, NULL);
	return GPOINTER_TO_SIZE(address);
}

/* @pointer, which comes from the argument @number, in the terms of the function that makes @call.
 */
static struct value pass_back(const struct flow *caller, const struct instruction *call, int number,
			      const struct value *pointer)
{
	struct value passed =
		value_add(flow_arguments(caller, call)[number], value_constant(pointer->delta), 0);

	pointee_learn(&passed, pointer);
	return passed;
}

static bool is_named_by_type(const struct value *pointer)
{
	return pointer->type && type_is_record(pointer->type);
}

/* @budget counts down the calls that may yet be looked at. */
static void ask_all(struct flow_cache *flows, struct dso *dso,
		    const struct decoded_function *function, struct value *pointer, int *budget)
{
	g_autoptr(GArray) references = NULL;
	struct value agreed = value_constant(0);
	int number = flow_argument_number(function->arch, pointer);

	if (number < 0 || is_named_by_type(pointer))
		return;
	references = find_references(dso, function);
	*budget -= (int)references->len;
	for (guint i = 0; i < references->len; i++) {
		const struct reference *call = &g_array_index(references, struct reference, i);
		struct value passed;

		if (*budget < 0 || call->instruction->flow != FLOW_CALL)
			return;
		passed = pass_back(flow_cache_find(flows, dso, call->function), call->instruction,
				   number, pointer);
		ask_all(flows, dso, call->function, &passed, budget);
		if (!passed.type)
			return;
		agreed = value_merge(agreed, passed, false, 1);
	}
	if (agreed.type)
		value_point_like(pointer, &agreed);
}

void callers_ask_all(struct flow_cache *flows, struct dso *dso,
		     const struct decoded_function *function, struct value *pointer)
{
	ask_all(flows, dso, function, pointer, &(int){ MAX_CALLS });
}

/* Tail calls and functions without a frame leave gaps in a chain. */
static bool calls(const struct code *caller, const struct instruction *call,
		  const struct code *callee)
{
	u64 address;
	const struct decoded_function *function = code_decode(callee, &address);
	const struct type *lock;

	if (!call || call->flow != FLOW_CALL)
		return false;
	if (caller->dso == callee->dso && call->target == function->start)
		return true;
	lock = lock_of_function(function_name_at(caller->dso, call->target));
	return lock && callee->symbol && lock == lock_of_function(callee->symbol->name);
}

void callers_ask_chain(struct flow_cache *flows, const struct code *callee, struct stacks *stacks,
		       const struct stack *stack, struct value *pointer)
{
	u64 address = 0;
	const struct arch *arch = code_decode(callee, &address)->arch;

	for (size_t depth = 1; depth <= MAX_DEPTH; depth++) {
		const struct decoded_function *function;
		const struct instruction *call;
		const struct code *caller;
		int number = flow_argument_number(arch, pointer);

		if (number < 0 || is_named_by_type(pointer))
			return;
		caller = stack_code_at(stacks, stack, depth);
		function = caller ? code_decode(caller, &address) : NULL;
		call = instruction_before(function, address);
		if (!calls(caller, call, callee))
			return;
		*pointer = pass_back(flow_cache_find(flows, caller->dso, function), call, number,
				     pointer);
		callee = caller;
	}
}
