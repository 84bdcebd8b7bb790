/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/homes.h"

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
