/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an object defines: variables by link address, and structs by name. The index grows one unit
 * at a time, only as far as a question needs.
 */
#pragma once

#include "util/program/types/catalog.h"

/* A global or static variable, or one piece of one that the compiler has split. */
struct variable {
	const char *name; /* with its namespaces and classes */
	const struct type *type;
	u64 address, size; /* of the piece */
	u64 offset;	   /* of the piece in the variable */
	Dwarf_Die die;
};

/* The variable that holds @address, or NULL. The unit of the code at @near is tried first. */
const struct variable *catalog_find_variable(struct catalog *catalog, u64 address, u64 near);

/* DWARF places a thread-local variable by its offset in the block. Its `address` adds this. */
#define THREAD_LOCAL_BASE BIT(62)

/* The thread-local variable at @offset in the object's block, or NULL. */
const struct variable *catalog_find_thread_local(struct catalog *catalog, u64 offset, u64 near);

/* The variable whose address the loader puts in the GOT entry at @address. */
bool catalog_find_import(struct catalog *catalog, u64 address, u64 near, Dwarf_Die *variable);

/* The definition of the struct that @declaration names. False if there is none, or several. */
bool catalog_find_definition(struct catalog *catalog, const Dwarf_Die *declaration,
			     Dwarf_Die *definition);

/* The first struct of this @name that is defined, or NULL. */
const struct type *catalog_find_struct(struct catalog *catalog, const char *name);
