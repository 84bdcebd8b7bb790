/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/origin.h"

#include "util/program/symbols/die.h"
#include "util/program/types/catalog.h"

static guint hash_origin(const void *key)
{
	return g_direct_hash(((const struct origin *)key)->die.addr);
}

static gboolean same_origin(const void *a, const void *b)
{
	const struct origin *first = a, *second = b;

	return first->die.addr == second->die.addr && first->name == second->name &&
	       first->is_pointer == second->is_pointer;
}

GHashTable *origins_new(void)
{
	return g_hash_table_new_full(hash_origin, same_origin, g_free, NULL);
}

static const struct origin *keep_origin(GHashTable *origins, struct origin origin)
{
	struct origin *kept = g_hash_table_lookup(origins, &origin);

	if (!kept) {
		kept = g_memdup2(&origin, sizeof(origin));
		g_hash_table_add(origins, kept);
	}
	return kept;
}

/* One of the compiler's or the standard library's. */
static bool is_hidden_variable(const Dwarf_Die *die, const char *name)
{
	if (language_of(die) == &language_rust && is_library_source(die_declared(die).path))
		return true;
	return g_str_has_prefix(name, "__") || die_flag(die, DW_AT_artificial);
}

const struct origin *origin_of_variable(GHashTable *origins, const Dwarf_Die *die,
					const struct type *type)
{
	const char *name = type->catalog ? catalog_qualified_name(type->catalog, die) : NULL;

	if (!name || is_hidden_variable(die, name))
		return NULL;
	return keep_origin(origins, (struct origin){ .name = name, .type = type, .die = *die });
}

static const char *name_by_origin(const struct pointee *pointee)
{
	const struct origin *origin = pointee->origin;

	if (!origin)
		return NULL;
	if (!origin->is_pointer ||
	    (!pointee->is_element &&
	     (type_is_reference(origin->type) || pointee->type->kind == TYPE_ARRAY ||
	      type_counts_references(pointee->type))))
		return origin->name;
	if (pointee->is_element && language_of(&origin->die)->column_major)
		return intern_take(g_strconcat(origin->name, "(:)", NULL));
	if (pointee->is_element || type_is_record(pointee->type))
		return intern_take(g_strconcat(origin->name, "[]", NULL));
	return intern_take(g_strconcat("*", origin->name, NULL));
}

/* The C++ library's name for an atomic is that of a base class. */
static const char *name_by_type(const struct type *type)
{
	if (type->role == ROLE_ATOMIC && g_str_has_prefix(type->name, "std::__") &&
	    strchr(type->name, '<'))
		return intern_take(g_strconcat("std::atomic", strchr(type->name, '<'), NULL));
	return type->name;
}

const char *pointee_name(const struct pointee *pointee)
{
	const struct type *type = pointee->type;

	if (type_is_record(type) && type->name &&
	    !(pointee->origin && pointee->is_element && language_of(&type->die)->column_major))
		return type->name;
	if (pointee->origin && (type->role != ROLE_LOCK || pointee->is_element))
		return name_by_origin(pointee);
	return type->role != ROLE_PLAIN && type->name ? name_by_type(type) : NULL;
}

const char *pointee_indexed_name(const struct pointee *pointee)
{
	if (!pointee->has_index || !pointee->origin)
		return NULL;
	return intern_take(
		g_strdup_printf("%s(%" PRId64 ")", pointee->origin->name, pointee->index));
}

static bool is_closure(const struct type *type)
{
	if (!type_is_record(type))
		return false;
	if (type->name)
		return matches_any(language_of(&type->die)->closure_types, type->name);
	for_each_child(child, &type->definition)
		if (g_str_has_prefix(die_string(&child, DW_AT_name) ?: "", "operator()"))
			return true;
	return false;
}

/* gcc puts underscores before the name, and rustc a mark if it is borrowed. */
static const char *name_of_capture(const char *member)
{
	return member +
	       (g_str_has_prefix(member, "_ref__") ? strlen("_ref__") : strspn(member, "_"));
}

/*
 * A lambda's captures are members of a class without a name, often deep in the library's: such a
 * member's own name is the one that the user knows.
 */
const struct origin *origin_of_path(GHashTable *origins, const struct pointee *pointee,
				    const struct type_path *path)
{
	const struct member *member = path_last_member(path);
	const char *name =
		type_is_record(pointee->type) ? pointee_name(pointee) : name_by_origin(pointee);
	g_autoptr(GString) text = g_string_new(name);
	struct origin origin = { .is_pointer = true };

	for (size_t i = 0; i + 1 < path->nr_steps; i++)
		if (path->steps[i].type->role == ROLE_LIBRARY || is_closure(path->steps[i].type))
			name = NULL;
	if (name)
		path_append(text, path, true);
	else if (member)
		g_string_assign(text, name_of_capture(member->name));
	else
		return NULL;
	origin.name = intern_string(text->str);
	origin.type = member ? member->type : pointee->origin->type;
	origin.die = member ? member->die : pointee->origin->die;
	return keep_origin(origins, origin);
}
