/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/plan/holders.h"

#include "util/program/languages/language.h"
#include "util/program/symbols/die.h"

/* About a second's worth, and for a plan, which the browser waits for, a tenth of that. */
#define MAX_ENTRIES 2000000
#define MAX_ENTRIES_OF_PLAN 200000
/* As in vector<unique_ptr<T>> *: each pointer, array and container is a step. */
#define MAX_STEPS 6

struct search {
	const struct type *wanted;
	GHashTable *embedding; /* by type: whether it holds the wanted one by value */
	GArray *holders;
	size_t nr_entries;
	const char *module; /* what the qualified names of its module start with, or NULL */
};

/* An edit of a template changes all that are made from it. */
static bool is_of_same_template(const struct type *a, const struct type *b)
{
	size_t length = strcspn(b->name ?: "", "<");
	struct source_line first, second;

	if (!a->name || !length || !b->name[length] || strncmp(a->name, b->name, length + 1) != 0)
		return false;
	first = die_declared(&a->definition);
	second = die_declared(&b->definition);
	return first.path == second.path && first.line == second.line;
}

static bool embeds(struct search *search, const struct type *type)
{
	void *known;
	bool found;

	if (g_hash_table_lookup_extended(search->embedding, type, NULL, &known))
		return known;
	found = type_equal(type, search->wanted) ||
		(type_is_record(type) && is_of_same_template(type, search->wanted));
	/* Damaged debug information may have a type that holds itself. */
	g_hash_table_insert(search->embedding, (void *)type, NULL);
	if (type->kind == TYPE_ARRAY)
		found = embeds(search, type->element);
	for (size_t i = 0; !found && i < type->nr_members; i++)
		found = embeds(search, type->members[i].type);
	g_hash_table_insert(search->embedding, (void *)type, GINT_TO_POINTER(found));
	return found;
}

static bool leads_to(struct search *search, const struct type *type, int steps)
{
	if (!type || steps > MAX_STEPS)
		return false;
	if (embeds(search, type))
		return true;
	if (!type_has_members(type))
		return leads_to(search, type->element ?: type_pointee(type), steps + 1);
	if (type_is_users(type))
		return false;
	/* A library's container names its contents as a parameter, or in Go points to them. */
	for_each_child(child, &type->definition) {
		int tag = die_tag(&child);

		if ((tag == DW_TAG_template_type_parameter ||
		     (tag == DW_TAG_member && g_str_has_prefix(type->name ?: "", "[]"))) &&
		    leads_to(search, type_of(type->catalog, &child), steps + 1))
			return true;
	}
	return false;
}

static void consider(struct search *search, const Dwarf_Die *die, const struct type *type,
		     const char *scope)
{
	struct holder holder = { .die = *die };

	if (!leads_to(search, type, 0) || !(holder.name = die_string(die, DW_AT_name)))
		return;
	holder.scope = intern_string(scope);
	holder.size = embeds(search, type) ? type->size : 0;
	holder.is_unbounded =
		scope && embeds(search, type) && type->kind == TYPE_ARRAY && !type->size;
	g_array_append_val(search->holders, holder);
}

/*
 * Go gives most entries no place, but starts their names with the path of their package. Only the
 * wanted type's module and the main package can use it.
 */
static bool is_other_modules(const struct search *search, const char *name)
{
	return search->module && name && strchr(name, '.') && !strstr(name, search->module) &&
	       !strstr(name, "main.");
}

static bool is_librarys(const struct search *search, Dwarf_Die *die)
{
	if (die_tag(die) == DW_TAG_namespace)
		return matches_any(LIST("std", "__gnu_cxx", "core", "alloc"), dwarf_diename(die));
	return is_other_modules(search, dwarf_diename(die)) ||
	       is_library_source(die_declared(die).path);
}

/* @scope names what is around @parent's children, which are locals if that is @in_function. */
static void search_children(struct search *search, const Dwarf_Die *parent, const char *scope,
			    bool in_function, int depth)
{
	struct catalog *catalog = search->wanted->catalog;

	for_each_child(child, parent) {
		int tag = die_tag(&child);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
		bool is_variable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;
		bool is_typed = is_function || is_variable || tag == DW_TAG_typedef ||
				tag == DW_TAG_member || tag == DW_TAG_template_type_parameter;
		bool has_inside = is_function || die_is_record(&child) || tag == DW_TAG_namespace ||
				  tag == DW_TAG_lexical_block;
		g_autofree char *inner = NULL;

		if (++search->nr_entries > MAX_ENTRIES || depth > DIE_MAX_DEPTH)
			return;
		if (!(is_typed || has_inside) || is_librarys(search, &child))
			continue;
		if (is_typed)
			consider(search, &child, type_of(catalog, &child),
				 is_variable && in_function ? scope : NULL);
		else if (die_is_record(&child))
			consider(search, &child, type_from_die(catalog, &child), NULL);
		if (!has_inside)
			continue;
		inner = g_strjoin(" ", scope, dwarf_diename(&child), NULL);
		search_children(search, &child, inner, in_function || is_function, depth + 1);
	}
}

GArray *holders_find(const struct type *type, GError **error)
{
	g_autoptr(GHashTable) embedding = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) holders = g_array_new(false, false, sizeof(struct holder));
	const char *name = die_string(&type->definition, DW_AT_name);
	g_autofree char *module = name ? g_strndup(name, strcspn(name, "./")) : NULL;
	struct search search = { type, embedding, holders, 0, module };
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(type->catalog->dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		search_children(&search, &unit, "", false, 0);
		if (search.nr_entries > MAX_ENTRIES) {
			fail(error, "there is too much debug information to search");
			return NULL;
		}
	}
	return g_steal_pointer(&holders);
}

bool holder_is_type(const struct holder *holder)
{
	int tag = die_tag(&holder->die);

	return die_is_record(&holder->die) || tag == DW_TAG_typedef ||
	       tag == DW_TAG_template_type_parameter;
}

/* Compilers describe a pointer type at the top of each unit that has one. */
static bool has_pointer(struct search *search, const Dwarf_Die *unit)
{
	for_each_child(child, unit) {
		int tag = die_tag(&child);

		if (++search->nr_entries > MAX_ENTRIES_OF_PLAN ||
		    ((tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type) &&
		     embeds(search, type_of(search->wanted->catalog, &child))))
			return true;
	}
	return false;
}

bool may_be_pointed_at(const struct type *type)
{
	g_autoptr(GHashTable) embedding = g_hash_table_new(NULL, NULL);
	struct search search = { type, embedding, NULL, 0, NULL };
	Dwarf_Die definition = type->definition, unit;

	if (dwarf_diecu(&definition, &unit, NULL, NULL) && has_pointer(&search, &unit))
		return true;
	for (Dwarf_CU *at = NULL;
	     !die_is_units_own(&definition) &&
	     !dwarf_get_units(type->catalog->dwarf, at, &at, NULL, NULL, &unit, NULL);)
		if (has_pointer(&search, &unit))
			return true;
	return false;
}

bool die_is_units_own(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die, unit;

	return dwarf_diecu(&copy, &unit, NULL, NULL) &&
	       source_line_in(&unit, dwarf_diename(&unit), 0).path == die_declared(die).path;
}
