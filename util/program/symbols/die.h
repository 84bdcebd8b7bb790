/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short ways to ask libdw about one debugging entry. Attributes are followed to their origins. */
#pragma once

#include <dwarf.h>

#include "util/program/symbols/debug-info.h"

/* No real program nests types or scopes this deep; damaged DWARF may, without end. */
#define DIE_MAX_DEPTH 64

#define for_each_child(child, parent)                                                          \
	for (Dwarf_Die child, *more_##child = die_first_child(parent, &(child)); more_##child; \
	     more_##child = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))

Dwarf_Die *die_first_child(const Dwarf_Die *parent, Dwarf_Die *child);

int die_tag(const Dwarf_Die *die);
bool die_is_record(const Dwarf_Die *die); /* a struct, class or union */
bool die_is_declaration(const Dwarf_Die *die);
bool die_flag(const Dwarf_Die *die, unsigned int attribute);
u64 die_number(const Dwarf_Die *die, unsigned int attribute, u64 otherwise);
bool die_reference(const Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target);

/* An attribute of the entry itself that is a location, in a form that libdw evaluates. */
bool die_location(const Dwarf_Die *die, unsigned int name, Dwarf_Attribute *location);

/* Escaped and interned, or NULL. */
const char *die_string(const Dwarf_Die *die, unsigned int attribute);

/* Where it is declared; the path is NULL if unknown. */
struct source_line die_declared(const Dwarf_Die *die);

/* The DW_LANG_* of its unit, or -1. */
int die_language_code(const Dwarf_Die *die);

/* False for assembly, and for a unit with lines alone, as from -g1. */
bool die_unit_has_types(const Dwarf_Die *die);

/* Interns @text and frees it. */
const char *intern_take(char *text);
