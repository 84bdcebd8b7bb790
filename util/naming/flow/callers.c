/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/callers.h"

#include <gelf.h>

#include "util/naming/flow/pointee.h"
#include "util/symbols/types/roles.h"

#define MAX_DEPTH 6
/* A function with more callers than this serves more than one field. */
#define MAX_CALLS 64

/* The arguments of pthread_create(). */
#define THREAD_FUNCTION 2
#define THREAD_ARGUMENT 3

/* An instruction that holds an address. */
struct reference {
	const struct x86_function *function;
	const struct x86_instruction *instruction;
};

/* The instruction that ends at or just after @address: chains have either. */
static const struct x86_instruction *instruction_before(const struct x86_function *function,
							u64 address)
{
	const struct x86_instruction *before = NULL;

	for (u64 back = 1; function && !before && back < 16; back++)
		before = x86_function_find(function, address - back);
	return before;
}

/* Searching the bytes for the address is far cheaper than decoding them all. */
static void search_segment(struct flow_cache *flows, struct dso *dso, u64 start, u64 target,
			   GArray *references)
{
	size_t size = 0;
	const u8 *bytes = dso_bytes(dso, start, &size);

	for (size_t at = 0; bytes && at + sizeof(s32) <= size && references->len <= MAX_CALLS;
	     at++) {
		u64 end = start + at + sizeof(s32);
		struct reference found;
		s32 number;

		memcpy(&number, bytes + at, sizeof(number));
		number = GINT32_FROM_LE(number);
		if (end + number != target && (u64)number != target)
			continue;
		found.function = x86_functions_find(flows->functions, dso, end - 1);
		found.instruction = instruction_before(found.function, end);
		if (found.instruction &&
		    (found.instruction->target == target ||
		     (u64)found.instruction->memory[0].displacement == target ||
		     (u64)found.instruction->immediate == target))
			g_array_append_val(references, found);
	}
}

/* The struct reference of the code that calls the function at @target, or takes its address. */
static GArray *find_references(struct flow_cache *flows, struct dso *dso, u64 target)
{
	GArray *references = g_array_new(false, false, sizeof(struct reference));
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(dso_elf(dso), i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			search_segment(flows, dso, segment.p_vaddr, target, references);
	return references;
}

static bool starts_thread(struct dso *dso, const struct x86_instruction *instruction)
{
	return instruction->flow == X86_FLOW_CALL &&
	       strstr(function_name_at(dso, instruction->target), "pthread_create");
}

/* Merges into @argument what @creator passes to the threads that it starts at @address. */
static void merge_thread_arguments(const struct flow_input *creator, u64 address,
				   struct value *argument)
{
	struct flow *flow = NULL;

	for (size_t i = 0; i < creator->function->nr_instructions; i++) {
		const struct x86_instruction *call = &creator->function->instructions[i];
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

struct value callers_thread_argument(struct flow_cache *flows, struct dso *dso, u64 address)
{
	g_autoptr(GArray) references = find_references(flows, dso, address);
	struct flow_input creator = { NULL, flow_cache_catalog(flows, dso), flows->origins,
				      value_unknown(0) };
	struct value argument = value_constant(0);

	for (guint i = 0; i < references->len; i++) {
		creator.function = g_array_index(references, struct reference, i).function;
		merge_thread_arguments(&creator, address, &argument);
	}
	return argument.type ? argument : value_unknown(0);
}

/* @pointer, which comes from an argument, in the terms of the function that makes @call. */
static struct value pass_back(const struct flow *caller, const struct x86_instruction *call,
			      const struct value *pointer)
{
	struct value passed = value_add(flow_arguments(caller, call)[flow_argument_number(pointer)],
					value_constant(pointer->delta), 0);

	pointee_learn(&passed, pointer);
	return passed;
}

static bool is_named_by_type(const struct value *pointer)
{
	return pointer->type && type_is_record(pointer->type);
}

/* @budget counts down the calls that may yet be looked at. */
static void ask_all(struct flow_cache *flows, struct dso *dso, const struct x86_function *function,
		    struct value *pointer, int *budget)
{
	g_autoptr(GArray) references = NULL;
	struct value agreed = value_constant(0);

	if (flow_argument_number(pointer) < 0 || is_named_by_type(pointer))
		return;
	references = find_references(flows, dso, function->start);
	*budget -= (int)references->len;
	for (guint i = 0; i < references->len; i++) {
		const struct reference *call = &g_array_index(references, struct reference, i);
		struct value passed;

		if (*budget < 0 || call->instruction->flow != X86_FLOW_CALL)
			return;
		passed = pass_back(flow_cache_find(flows, dso, call->function), call->instruction,
				   pointer);
		ask_all(flows, dso, call->function, &passed, budget);
		if (!passed.type)
			return;
		agreed = value_merge(agreed, passed, false, 1);
	}
	if (agreed.type)
		value_point_like(pointer, &agreed);
}

void callers_ask_all(struct flow_cache *flows, struct dso *dso, const struct x86_function *function,
		     struct value *pointer)
{
	ask_all(flows, dso, function, pointer, &(int){ MAX_CALLS });
}

/* Tail calls and functions without a frame leave gaps in a chain. */
static bool calls(struct flow_cache *flows, const struct code *caller,
		  const struct x86_instruction *call, const struct code *callee)
{
	u64 address;
	const struct x86_function *function = flow_cache_function(flows, callee, &address);
	const struct type *lock;

	if (!call || call->flow != X86_FLOW_CALL)
		return false;
	if (caller->dso == callee->dso && call->target == function->start)
		return true;
	lock = lock_of_function(function_name_at(caller->dso, call->target));
	return lock && callee->symbol && lock == lock_of_function(callee->symbol->name);
}

void callers_ask_chain(struct flow_cache *flows, const struct code *callee, struct stacks *stacks,
		       const struct stack *stack, struct value *pointer)
{
	for (size_t depth = 1; depth <= MAX_DEPTH; depth++) {
		const struct x86_function *function;
		const struct x86_instruction *call;
		const struct code *caller;
		u64 address = 0;

		if (flow_argument_number(pointer) < 0 || is_named_by_type(pointer))
			return;
		caller = stack_code_at(stacks, stack, depth);
		function = caller ? flow_cache_function(flows, caller, &address) : NULL;
		call = instruction_before(function, address);
		if (!calls(flows, caller, call, callee))
			return;
		*pointer = pass_back(flow_cache_find(flows, caller->dso, function), call, pointer);
		callee = caller;
	}
}
