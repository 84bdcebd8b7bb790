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
	/* A timer sample has the registers to move it to the call; the hardware's have none. */
	if (site->instruction && site->instruction->in_helper && site->instruction->locked)
		notes_add(
			sites->session->notes,
			"some accesses are in the compiler's outline atomics, which hide their functions and heap names; build with -march=armv8.1-a or -mcpu=native, or record with --timer");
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
	/* A loop may fill several numbers at once. A pointer to bytes may be to anything. */
	if (path.nr_steps == 1 && !path.first)
		return size == type->size ||
		       (pointee->is_element && type->size > 1 && size % type->size == 0);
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

/* Keeps what @pointee and @name were, unless the callers know better. */
static void find_owner(struct sites *sites, const struct site *site, const struct stack *stack,
		       struct pointee *pointee, const char **name)
{
	struct value pointer = site->pointer;
	struct pointee owner;
	const char *better;

	callers_find_owner(sites->flows, site->code, sites->stacks, stack, &pointer);
	better = value_equal(&pointer, &site->pointer)
			 ? NULL
			 : resolve(sites, &pointer, site->instruction->memory[0].size, &owner);
	if (better) {
		*pointee = owner;
		*name = better;
	}
}

static void study(struct sites *sites, struct site *site)
{
	const struct flow *flow = flow_cache_find(sites->flows, site->code->dso, site->function);
	u64 size = site->instruction->memory[0].size;

	site->is_studied = true;
	site->pointer = *flow_address(flow, site->instruction);
	if (site->instruction->repeats)
		site->pointer = value_add(site->pointer, value_multiply(value_unknown(1), size), 1);
	site->name = site->own_name = resolve(sites, &site->pointer, size, &site->pointee);
	if (site->pointer.type)
		find_owner(sites, site, NULL, &site->pointee, &site->name);
}

bool sites_find_pointee(struct sites *sites, struct site *site, const struct access *access,
			struct pointee *pointee, const char **name)
{
	if (!site_operand(site, access) || site->instruction->nr_accesses != 1)
		return false;
	if (!site->is_studied)
		study(sites, site);
	*pointee = site->pointee;
	*name = site->name;
	if (sites->stacks && access->stack && *name == site->own_name)
		find_owner(sites, site, access->stack, pointee, name);
	/* malloc() aligns to 16 whatever the type asks for, and arenas often only to 8. */
	return *name &&
	       (access->address - pointee->offset) % MIN(pointee->type->alignment, sizeof(u64)) ==
		       0;
}
