/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/sites.h"

#include "util/callchain/path.h"
#include "util/symbols/types/die.h"
#include "util/symbols/types/path.h"
#include "util/symbols/types/roles.h"

#define MAX_CALLERS 6
#define VECTOR_SIZE 16
#define MAX_PADDING 256

/* The arguments of pthread_create(). */
#define THREAD_FUNCTION 2
#define THREAD_ARGUMENT 3

struct sites {
	struct session *session;
	struct stacks *stacks;
	struct x86_functions *functions;
	GHashTable *by_code;
	GHashTable *catalogs; /* by dso */
	GHashTable *flows;    /* by x86_function */
	GHashTable *origins;
};

struct sites *sites_new(struct session *session, struct stacks *stacks)
{
	struct sites *sites = g_new0(struct sites, 1);

	sites->session = session;
	sites->stacks = stacks;
	sites->functions = x86_functions_new();
	sites->by_code = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	sites->catalogs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)catalog_free);
	sites->flows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)flow_free);
	sites->origins = origins_new();
	return sites;
}

void sites_free(struct sites *sites)
{
	g_hash_table_unref(sites->origins);
	g_hash_table_unref(sites->flows);
	g_hash_table_unref(sites->catalogs);
	g_hash_table_unref(sites->by_code);
	x86_functions_free(sites->functions);
	g_free(sites);
}

struct catalog *sites_catalog(struct sites *sites, struct dso *dso)
{
	struct catalog *catalog = g_hash_table_lookup(sites->catalogs, dso);

	if (!catalog) {
		catalog = catalog_new(dso);
		g_hash_table_insert(sites->catalogs, dso, catalog);
	}
	return catalog;
}

static struct site *site_of_code(struct sites *sites, const struct code *code)
{
	struct site *site = g_hash_table_lookup(sites->by_code, code);

	if (site)
		return site;
	site = g_new0(struct site, 1);
	site->code = code;
	g_hash_table_insert(sites->by_code, (void *)code, site);
	if (code->dso && dso_link_address(code->dso, code->offset, &site->address))
		site->function = x86_functions_find(sites->functions, code->dso, site->address);
	if (site->function)
		site->instruction = x86_function_find(site->function, site->address);
	return site;
}

struct site *sites_find(struct sites *sites, const struct access *access)
{
	return site_of_code(sites, access_code(sites->session, access));
}

/* The name of the function or PLT stub that starts at @address; else "". */
static const char *function_name(struct catalog *catalog, u64 address)
{
	const struct symbol *symbol = NULL;
	u64 offset;

	if (address && dso_offset(catalog->dso, address, &offset))
		symbol = dso_find_symbol(catalog->dso, offset);
	return symbol && symbol->start == offset ? symbol->name : "";
}

static bool takes_void_pointer(struct catalog *catalog, u64 address)
{
	const struct type *pointee = NULL;
	Dwarf_Die function;

	if (!catalog_find_function(catalog, address, &function))
		return false;
	for_each_child(child, &function) {
		if (die_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (pointee)
			return false;
		pointee = type_pointee(type_of(catalog, &child));
		if (!pointee)
			return false;
	}
	return pointee && pointee->kind == TYPE_OPAQUE && !pointee->name;
}

static bool starts_thread(struct catalog *catalog, const struct x86_instruction *instruction)
{
	return instruction->flow == X86_FLOW_CALL &&
	       g_str_has_prefix(function_name(catalog, instruction->target), "pthread_create");
}

/* Merges into @argument what @creator passes to the threads that it starts at @address. */
static void merge_thread_arguments(const struct flow_input *creator, u64 address,
				   struct value *argument)
{
	struct flow *flow = NULL;

	for (size_t i = 0; i < creator->function->nr_instructions; i++) {
		const struct x86_instruction *call = &creator->function->instructions[i];
		const struct value *arguments;

		if (!starts_thread(creator->catalog, call))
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

/* A thread may cast its void * without ever keeping it in a variable: ask those who start it. */
static struct value thread_argument(struct sites *sites, struct catalog *catalog, u64 address)
{
	struct flow_input creator = { NULL, catalog, sites->origins, value_unknown(0) };
	struct value argument = value_constant(0);
	Dwarf_Addr base, at, end;
	Dwarf_Die unit;

	if (!dso_find_unit(catalog->dso, address, &unit))
		return value_unknown(0);
	for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &at, &end)) > 0;) {
		/* Between two functions lie a few bytes of padding. */
		for (u64 limit = at + MAX_PADDING; at && at < MIN(end, limit); at++) {
			creator.function = x86_functions_find(sites->functions, catalog->dso, at);
			if (!creator.function)
				continue;
			merge_thread_arguments(&creator, address, &argument);
			at = creator.function->end - 1;
			limit = at + MAX_PADDING;
		}
	}
	return argument.type ? argument : value_unknown(0);
}

static const struct flow *find_flow(struct sites *sites, const struct site *site)
{
	struct flow *flow = g_hash_table_lookup(sites->flows, site->function);
	struct flow_input input = { site->function, NULL, sites->origins, value_unknown(0) };
	u64 start = site->function->start;
	const struct type *lock;

	if (flow)
		return flow;
	input.catalog = sites_catalog(sites, site->code->dso);
	lock = lock_of_function(function_name(input.catalog, start));
	if (lock)
		input.first_argument = (struct value){ .type = lock };
	else if (takes_void_pointer(input.catalog, start))
		input.first_argument = thread_argument(sites, input.catalog, start);
	flow = flow_new(&input);
	g_hash_table_insert(sites->flows, (void *)site->function, flow);
	return flow;
}

/* An access that does not fit the type shows that the pointer was cast to another. */
static bool fits(const struct pointee *pointee, u64 size)
{
	const struct type *type = pointee->type;
	struct type_path path;

	if (type->role == ROLE_LOCK)
		return pointee->offset + size <= type->size;
	path_find(&path, type, pointee->offset, size);
	if (path.in_padding || pointee->offset < path.offset)
		return false;
	if (size >= VECTOR_SIZE && (pointee->is_element || !path_end(&path)->member))
		return true;
	if (path.nr_steps == 1 && !path.first)
		return size == type->size;
	if (pointee->offset + size <= path.offset + path.size)
		return true;
	/* One access may take several members, and a bit field's neighbours with it. */
	return pointee->offset + size <= type->size &&
	       (pointee->offset == path.offset || path.first);
}

/* Returns the name of the pointee, or NULL. */
static const char *resolve(struct sites *sites, const struct value *pointer, u64 size,
			   struct pointee *pointee)
{
	if (!pointee_find(sites->origins, pointer, pointee) || !fits(pointee, size))
		return NULL;
	return pointee_name(pointee);
}

/* A chain has return addresses, or addresses just before them. */
static const struct x86_instruction *find_call(const struct site *site)
{
	for (u64 back = 1; site->function && back < 16; back++) {
		const struct x86_instruction *before =
			x86_function_find(site->function, site->address - back);

		if (before)
			return before->flow == X86_FLOW_CALL ? before : NULL;
	}
	return NULL;
}

/* Tail calls and functions without a frame leave gaps in a chain. */
static bool calls(struct sites *sites, const struct site *caller,
		  const struct x86_instruction *call, const struct site *callee)
{
	const struct type *lock;

	if (caller->code->dso == callee->code->dso && call->target == callee->function->start)
		return true;
	lock = lock_of_function(function_name(sites_catalog(sites, caller->code->dso), call->target));
	return lock && callee->code->symbol && lock == lock_of_function(callee->code->symbol->name);
}

static const struct code *code_in_chain(struct stacks *stacks, const struct stack *stack,
					size_t depth)
{
	size_t count = stack->path->nr_hops;

	if (depth >= count)
		return NULL;
	if (stacks_options(stacks)->callers_first)
		depth = count - 1 - depth;
	return stacks_name(stacks, stack->path, depth)->frames->code;
}

/* Where @pointer is one of its function's arguments, the caller may know what lies around it. */
static void ask_callers(struct sites *sites, const struct site *callee, const struct stack *stack,
			struct value *pointer)
{
	struct value passed = *pointer;

	for (size_t depth = 1; depth <= MAX_CALLERS; depth++) {
		const struct code *code = code_in_chain(sites->stacks, stack, depth);
		int number = flow_argument_number(&passed);
		const struct x86_instruction *call;
		const struct site *caller;

		if (!code || number < 0)
			return;
		caller = site_of_code(sites, code);
		call = find_call(caller);
		if (!call || !calls(sites, caller, call, callee))
			return;
		passed = value_add(flow_arguments(find_flow(sites, caller), call)[number],
				   value_constant(passed.delta), 0);
		pointee_learn(&passed, pointer);
		value_point_like(pointer, &passed);
		callee = caller;
	}
}

bool sites_find_pointee(struct sites *sites, struct site *site, const struct access *access,
			struct pointee *pointee, const char **name)
{
	const struct x86_instruction *instruction = site->instruction;
	struct value pointer;

	if (!instruction || instruction->nr_accesses != 1 || instruction->repeats)
		return false;
	/* Then the sample is of the stack slot of a push or a call, or it has skidded. */
	if (!instruction->memory[0].writes && (access->counters & COUNTS_AS(COUNT_STORES)))
		return false;
	if (!site->pointer) {
		site->pointer = flow_address(find_flow(sites, site), instruction);
		site->name = resolve(sites, site->pointer, instruction->memory[0].size, &site->pointee);
	}
	*pointee = site->pointee;
	*name = site->name;
	if (sites->stacks && access->stack && flow_argument_number(site->pointer) >= 0 &&
	    !(*name && type_is_record(pointee->type))) {
		pointer = *site->pointer;
		ask_callers(sites, site, access->stack, &pointer);
		*name = resolve(sites, &pointer, instruction->memory[0].size, pointee);
	}
	/* malloc() aligns to 16 whatever the type asks for, and arenas often only to 8. */
	return *name &&
	       (access->address - pointee->offset) % MIN(pointee->type->alignment, sizeof(u64)) == 0;
}
