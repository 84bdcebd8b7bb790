/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has been read of the DWARF of one object, and what it says of scopes, functions and owners.
 */
#pragma once

#include "util/program/types/type.h"

struct catalog {
	struct dso *dso;
	Dwarf *dwarf; /* or NULL */

	/* Private to this directory. */
	GPtrArray *owned;	   /* blocks to free */
	GHashTable *types;	   /* by entry */
	GHashTable *scopes;	   /* by entry: "ns::Outer::" */
	GHashTable *scoped_units;  /* those whose entries are in scopes */
	GHashTable *read_units;	   /* those whose entries are in the next three */
	GTree *variables;	   /* by address */
	GHashTable *externals;	   /* by symbol name: Dwarf_Die */
	GHashTable *records;	   /* by unqualified name: GArray of Dwarf_Die */
	GHashTable *thread_locals; /* their symbols, by plain name; NULL until one is needed */
	Dwarf_CU *last_unit;	   /* how far the units have been read in order */
	bool read_all;
	struct mentions *mentions; /* NULL until a variable is not where it was expected */
	int depth;		   /* of the types that are being read */
};

struct catalog *catalog_new(struct dso *dso);
void catalog_free(struct catalog *catalog);
DEFINE_AUTO(struct catalog, catalog_free)

/* A copy of @size bytes that lasts as long as @catalog. */
void *catalog_keep(struct catalog *catalog, const void *data, size_t size);

/* The name of @die with its namespaces and classes, interned; NULL if it has none. */
const char *catalog_qualified_name(struct catalog *catalog, const Dwarf_Die *die);

/*
 * The function whose code, or cold part, starts at @address. False also if others were folded into
 * it, since its types are not theirs.
 */
bool catalog_find_function(struct catalog *catalog, u64 address, Dwarf_Die *function);

/* Whether @function is called at @address, which else may start its cold part. */
bool function_starts_at(const Dwarf_Die *function, u64 address);

/*
 * The folder of the package that defines @type, in a language that gives types no place; or NULL.
 * A type without a name goes by @name, which starts with that of a variable or another type.
 */
const char *type_home(const struct type *type, const char *name);

/* Whether @type is a struct or union with members that the user's own source defines. */
bool type_is_editable(const struct type *type, const char *name);

/* The same of a variable or member, by its entry (which may be NULL) in @dso. */
bool declaration_is_editable(const struct dso *dso, const Dwarf_Die *die);
