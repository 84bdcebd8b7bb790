/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/cache.h"

#include "util/naming/flow/callers.h"
#include "util/naming/flow/calls.h"
#include "util/naming/flow/origin.h"
#include "util/program/symbols/die.h"

struct flow_cache *flow_cache_new(void)
{
	struct flow_cache *flows = g_new0(struct flow_cache, 1);

	flows->origins = origins_new();
	flows->catalogs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)catalog_free);
	flows->by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)flow_free);
	return flows;
}

void flow_cache_free(struct flow_cache *flows)
{
	g_clear_pointer(&flows->callers, g_hash_table_unref);
	g_hash_table_unref(flows->by_function);
	g_hash_table_unref(flows->catalogs);
	g_hash_table_unref(flows->origins);
	g_free(flows);
}

struct catalog *flow_cache_catalog(struct flow_cache *flows, struct dso *dso)
{
	struct catalog *catalog = g_hash_table_lookup(flows->catalogs, dso);

	if (!catalog) {
		catalog = catalog_new(dso);
		g_hash_table_insert(flows->catalogs, dso, catalog);
	}
	return catalog;
}

const struct decoded_function *code_decode(const struct code *code, u64 *address)
{
	if (!code->dso || !dso_link_address(code->dso, code->offset, address))
		return NULL;
	return dso_decode(code->dso, *address);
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

const struct flow *flow_cache_find(struct flow_cache *flows, struct dso *dso,
				   const struct decoded_function *function)
{
	struct flow *flow = g_hash_table_lookup(flows->by_function, function);
	struct flow_input input = { function, NULL, flows->origins, value_unknown(0) };
	const struct type *lock;

	if (flow)
		return flow;
	input.catalog = flow_cache_catalog(flows, dso);
	lock = lock_of_function(function->arch, function_name_at(dso, function->start));
	if (lock)
		input.first_argument = (struct value){ .type = lock };
	/* A thread may cast its void * without ever keeping it in a variable. */
	else if (takes_void_pointer(input.catalog, function->start))
		input.first_argument = callers_thread_argument(flows, dso, function);
	flow = flow_new(&input);
	g_hash_table_insert(flows->by_function, (void *)function, flow);
	return flow;
}
