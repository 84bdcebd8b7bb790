/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/callers.h"

#include <gelf.h>

#include "util/naming/flow/calls.h"
#include "util/naming/flow/origin.h"
#include "util/naming/flow/state.h"

/* A jump to a function this near may be too short for find_reference() to see. */
#define NEAR_JUMP 256

/* The arguments of pthread_create(). */
#define THREAD_FUNCTION 2
#define THREAD_ARGUMENT 3

const struct instruction *instruction_before(const struct decoded_function *function, u64 address)
{
	const struct instruction *before = NULL;

	for (u64 back = 1; function && !before && back < 16; back++)
		before = instruction_at(function, address - back);
	return before;
}

/* Whether the register that @first sets may get to an instruction that adds @offset to it. */
static bool gets_offset(const struct decoded_function *function, const struct instruction *first,
			u64 offset)
{
	g_autofree bool *seen = g_new0(bool, function->nr_instructions);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	u8 reg = first->destination.reg;

	g_ptr_array_add(pending, (void *)(first + 1));
	while (pending->len) {
		const struct instruction *at = g_ptr_array_steal_index(pending, pending->len - 1);
		size_t index = at - function->instructions;

		if (index == function->nr_instructions || seen[index])
			continue;
		seen[index] = true;
		if ((at->operation == OP_ADD && at->left.reg == reg &&
		     (u64)at->immediate == offset) ||
		    (at->flow == FLOW_JUMP && !at->target))
			return true;
		if (at->changes & BIT(reg))
			continue;
		if (at->flow != FLOW_CALL && instruction_target(function, at))
			g_ptr_array_add(pending, (void *)instruction_target(function, at));
		if (instruction_falls_through(at))
			g_ptr_array_add(pending, (void *)(at + 1));
	}
	return false;
}

/* An address may also be made in two steps: its page, and then an add of the rest. */
static bool refers_to(const struct reference *found, u64 target)
{
	const struct instruction *first = found->instruction;
	u64 named = first->memory[0].displacement, rest = target % SMALLEST_PAGE;

	return first->target == target || named == target || (u64)first->immediate == target ||
	       (named == target - rest && gets_offset(found->function, first, rest));
}

static void search_segment(const struct arch *arch, struct dso *dso, u64 start, u64 target,
			   GArray *references)
{
	size_t size = 0;
	const u8 *bytes = dso_bytes(dso, start, &size);

	for (u64 at = start; bytes && references->len <= MAX_CALLS; at++) {
		struct reference found = { .dso = dso };

		at = arch->find_reference(bytes + (at - start), size - (at - start), at, target);
		if (!at)
			return;
		found.function = dso_decode(dso, at);
		if (found.function && found.function->is_excerpt)
			continue;
		found.instruction = instruction_before(found.function, at + 1);
		if (found.instruction && refers_to(&found, target))
			g_array_append_val(references, found);
	}
}

static void search_neighbours(struct dso *dso, const struct decoded_function *function,
			      GArray *references)
{
	for (u64 at = function->start - MIN(function->start, NEAR_JUMP);
	     at < function->start + NEAR_JUMP; at++) {
		const struct decoded_function *near = NULL;
		u64 start, end;

		if (dso_function_bounds(dso, at, &start, &end))
			near = dso_decode(dso, at);
		for (size_t i = 0; near && near != function && i < near->nr_instructions; i++)
			if (near->instructions[i].target == function->start)
				g_array_append_val(
					references,
					((struct reference){ dso, near, &near->instructions[i] }));
		if (near)
			at = MAX(at, near->end - 1);
	}
}

static void free_callers(void *callers)
{
	g_array_unref(((struct callers *)callers)->references);
	g_free(callers);
}

/* Relocations, tables of functions and exported symbols all spell an address out. */
static struct callers *search(struct dso *dso, const struct decoded_function *function)
{
	struct callers *callers = g_new0(struct callers, 1);
	u64 spelling = GUINT64_TO_LE(function->start);
	GElf_Phdr segment;

	callers->references = g_array_new(false, false, sizeof(struct reference));
	callers->has_others = !dso_is_file(dso);
	for (int i = 0; gelf_getphdr(dso_elf(dso), i, &segment); i++) {
		size_t size = 0;
		const u8 *bytes =
			segment.p_type == PT_LOAD ? dso_bytes(dso, segment.p_vaddr, &size) : NULL;

		if (bytes && (segment.p_flags & PF_X))
			search_segment(function->arch, dso, segment.p_vaddr, function->start,
				       callers->references);
		callers->has_others = callers->has_others ||
				      (bytes && memmem(bytes, size, &spelling, sizeof(spelling)));
	}
	search_neighbours(dso, function, callers->references);
	return callers;
}

const struct callers *callers_find(struct flow_cache *flows, struct dso *dso,
				   const struct decoded_function *function)
{
	if (!flows->callers)
		flows->callers = g_hash_table_new_full(NULL, NULL, NULL, free_callers);
	if (!g_hash_table_contains(flows->callers, function))
		g_hash_table_insert(flows->callers, (void *)function, search(dso, function));
	return g_hash_table_lookup(flows->callers, function);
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
		const u8 *arguments = creator->function->arch->arguments;
		struct value started;

		if (!starts_thread(creator->catalog->dso, call))
			continue;
		if (!flow)
			flow = flow_new(creator);
		started = flow_passed(flow, call, arguments[THREAD_FUNCTION]);
		if (value_is_constant(&started) && started.delta == address)
			*argument = value_merge(*argument,
						flow_passed(flow, call, arguments[THREAD_ARGUMENT]),
						false, 1);
	}
	g_clear_pointer(&flow, flow_free);
}

struct value callers_thread_argument(struct flow_cache *flows, struct dso *dso,
				     const struct decoded_function *function)
{
	const GArray *references = callers_find(flows, dso, function)->references;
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
