/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/sites.h"

#include "util/naming/flow/callers.h"
#include "util/naming/flow/origin.h"

#define VECTOR_SIZE 16

struct sites {
	struct session *session;
	struct stacks *stacks;
	struct flow_cache *flows;
	GHashTable *by_code;
};

struct sites *sites_new(struct session *session, struct stacks *stacks, struct flow_cache *flows)
{
	struct sites *sites = g_new(struct sites, 1);

	*sites = (struct sites){ session, stacks, flows,
				 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return sites;
}

void sites_free(struct sites *sites)
{
	g_hash_table_unref(sites->by_code);
	g_free(sites);
}

struct site *sites_find(struct sites *sites, const struct access *access)
{
	const struct code *code = access_code(sites->session, access);
	struct site *site = g_hash_table_lookup(sites->by_code, code);

	if (site)
		return site;
	site = g_new0(struct site, 1);
	site->code = code;
	site->function = code_decode(code, &site->address);
	if (site->function)
		site->instruction = instruction_at(site->function, site->address);
	g_hash_table_insert(sites->by_code, (void *)code, site);
	return site;
}

const struct memory_operand *site_operand(const struct site *site, const struct access *access)
{
	for (int i = 0; site->instruction && i < site->instruction->nr_accesses; i++) {
		const struct memory_operand *memory = &site->instruction->memory[i];

		if ((memory->writes || !(access->counters & COUNTS_AS(COUNT_STORES))) &&
		    (memory->reads || !(access->counters & COUNTS_AS(COUNT_LOADS))))
			return memory;
	}
	return NULL;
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
	if (!pointee_find(sites->flows->origins, pointer, pointee) || !fits(pointee, size))
		return NULL;
	return pointee_name(pointee);
}

static void study(struct sites *sites, struct site *site)
{
	struct dso *dso = site->code->dso;
	struct value pointer;

	site->pointer =
		flow_address(flow_cache_find(sites->flows, dso, site->function), site->instruction);
	pointer = *site->pointer;
	/*
	 * Without optimization, an atomic is used in a method of its own. Unlike most functions,
	 * that is never called through a pointer, so its callers can all be found.
	 */
	if (pointer.type && pointer.type->role == ROLE_ATOMIC && !pointer.origin)
		callers_ask_all(sites->flows, dso, site->function, &pointer);
	site->name = resolve(sites, &pointer, site->instruction->memory[0].size, &site->pointee);
}

bool sites_find_pointee(struct sites *sites, struct site *site, const struct access *access,
			struct pointee *pointee, const char **name)
{
	const struct instruction *instruction = site->instruction;

	if (!site_operand(site, access) || instruction->nr_accesses != 1 || instruction->repeats)
		return false;
	if (!site->pointer)
		study(sites, site);
	*pointee = site->pointee;
	*name = site->name;
	if (sites->stacks && access->stack && !(*name && type_is_record(pointee->type))) {
		struct value pointer = *site->pointer;

		callers_ask_chain(sites->flows, site->code, sites->stacks, access->stack, &pointer);
		if (!value_equal(&pointer, site->pointer))
			*name = resolve(sites, &pointer, instruction->memory[0].size, pointee);
	}
	/* malloc() aligns to 16 whatever the type asks for, and arenas often only to 8. */
	return *name &&
	       (access->address - pointee->offset) % MIN(pointee->type->alignment, sizeof(u64)) ==
		       0;
}
