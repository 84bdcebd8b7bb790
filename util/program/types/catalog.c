/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/catalog.h"

#include "util/program/symbols/die.h"
#include "util/program/types/globals.h"
#include "util/program/types/mentions.h"

static int compare_variables(const void *a, const void *b)
{
	return COMPARE(((const struct variable *)a)->address,
		       ((const struct variable *)b)->address);
}

struct catalog *catalog_new(struct dso *dso)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->dso = dso;
	catalog->dwarf = dso_types(dso);
	catalog->owned = g_ptr_array_new_with_free_func(g_free);
	catalog->types = g_hash_table_new(NULL, NULL);
	catalog->scopes = g_hash_table_new(NULL, NULL);
	catalog->scoped_units = g_hash_table_new(NULL, NULL);
	catalog->read_units = g_hash_table_new(NULL, NULL);
	catalog->variables = g_tree_new(compare_variables);
	catalog->externals = g_hash_table_new(g_str_hash, g_str_equal);
	catalog->records =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	catalog->read_all = !catalog->dwarf;
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	g_clear_pointer(&catalog->mentions, mentions_free);
	g_clear_pointer(&catalog->thread_locals, g_hash_table_unref);
	g_hash_table_unref(catalog->records);
	g_hash_table_unref(catalog->externals);
	g_tree_unref(catalog->variables);
	g_hash_table_unref(catalog->read_units);
	g_hash_table_unref(catalog->scoped_units);
	g_hash_table_unref(catalog->scopes);
	g_hash_table_unref(catalog->types);
	g_ptr_array_unref(catalog->owned);
	g_free(catalog);
}

void *catalog_keep(struct catalog *catalog, const void *data, size_t size)
{
	void *copy = g_memdup2(data, size);

	g_ptr_array_add(catalog->owned, copy);
	return copy;
}

/* The scope of what @die holds. Inline and anonymous namespaces are not written in names. */
static const char *inner_scope(const Dwarf_Die *die, const char *scope)
{
	const char *name = die_string(die, DW_AT_name);
	Dwarf_Die definition;

	if (!name && die_reference(die, DW_AT_signature, &definition))
		name = die_string(&definition, DW_AT_name);
	if (!name || (die_tag(die) == DW_TAG_namespace &&
		      (die_flag(die, DW_AT_export_symbols) || !strcmp(name, "__cxx11"))))
		return scope;
	return intern_take(g_strconcat(scope, name, "::", NULL));
}

/* An entry does not know its parent, so one walk notes the scopes of a whole unit. */
static void note_scopes(struct catalog *catalog, const Dwarf_Die *parent, const char *scope,
			int depth)
{
	for_each_child(child, parent) {
		int tag = die_tag(&child);

		if (*scope && tag != DW_TAG_subprogram)
			g_hash_table_insert(catalog->scopes, child.addr, (void *)scope);
		if ((tag == DW_TAG_namespace || die_is_record(&child)) && depth < DIE_MAX_DEPTH)
			note_scopes(catalog, &child, inner_scope(&child, scope), depth + 1);
	}
}

const char *catalog_qualified_name(struct catalog *catalog, const Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_name), *scope;
	Dwarf_Die first = *die, unit;
	Dwarf_Attribute link;

	if (!name)
		return NULL;
	/* A definition may stand outside the scope that declares it. */
	for (int i = 0; i < DIE_MAX_DEPTH; i++)
		if (!(dwarf_attr(&first, DW_AT_abstract_origin, &link) ||
		      dwarf_attr(&first, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &first))
			break;
	if (dwarf_diecu(&first, &unit, NULL, NULL) &&
	    g_hash_table_add(catalog->scoped_units, unit.addr))
		note_scopes(catalog, &unit, "", 0);
	scope = g_hash_table_lookup(catalog->scopes, first.addr);
	return scope ? intern_take(g_strconcat(scope, name, NULL)) : name;
}

bool catalog_find_function(struct catalog *catalog, u64 address, Dwarf_Die *function)
{
	g_autoptr(GArray) scopes = NULL;

	if (dso_is_folded(catalog->dso, address))
		return false;
	scopes = dso_find_scopes(catalog->dso, address);
	if (scopes->len)
		*function = g_array_index(scopes, Dwarf_Die, 0);
	return scopes->len;
}

bool function_starts_at(const Dwarf_Die *function, u64 address)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die copy = *function;

	return dwarf_ranges(&copy, 0, &base, &start, &end) > 0 && start == address;
}

const char *type_home(const struct type *type, const char *name)
{
	const struct language *language = language_of(&type->definition);
	const char *folder = NULL;
	Dwarf_Die unit;

	name = type->name ?: name;
	if (!name || !language->package_folder)
		return NULL;
	name += g_str_has_prefix(name, "struct ") ? strlen("struct ") : 0;
	for (Dwarf_CU *at = NULL;
	     !folder && !dwarf_get_units(type->catalog->dwarf, at, &at, NULL, NULL, &unit, NULL);)
		if (language_of(&unit) == language)
			folder = language->package_folder(&unit, name);
	return folder;
}

bool type_is_editable(const struct type *type, const char *name)
{
	const char *home;

	if (!type_is_users(type) || !type->nr_members)
		return false;
	if (!language_of(&type->definition)->package_folder)
		return declaration_is_editable(type->catalog->dso, &type->definition);
	home = type_home(type, name);
	return home && !is_library_source(home);
}

bool declaration_is_editable(const struct dso *dso, const Dwarf_Die *die)
{
	return !(dso && is_runtime_library(dso->name)) &&
	       !(die && is_library_source(die_declared(die).path));
}
