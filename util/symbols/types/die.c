/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/symbols/types/die.h"

#include "util/text.h"

/* Languages that are newer than elfutils 0.188's <dwarf.h>. */
#define CODE_OF_CXX17 0x2a
#define CODE_OF_CXX20 0x2b
#define CODE_OF_C17 0x2c
#define CODE_OF_CXX23 0x3a
#define CODE_OF_C23 0x3e

/* libdw caches an entry's abbreviation in the handle, so it takes no const ones. */
static Dwarf_Attribute *find_attribute(const Dwarf_Die *die, unsigned int name,
				       Dwarf_Attribute *attribute)
{
	Dwarf_Die copy = *die;

	return copy.addr ? dwarf_attr_integrate(&copy, name, attribute) : NULL;
}

Dwarf_Die *die_first_child(const Dwarf_Die *parent, Dwarf_Die *child)
{
	Dwarf_Die copy = *parent;

	return copy.addr && dwarf_child(&copy, child) == 0 ? child : NULL;
}

int die_tag(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die;

	return copy.addr ? dwarf_tag(&copy) : 0;
}

bool die_is_record(const Dwarf_Die *die)
{
	int tag = die_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool die_is_declaration(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die;

	return copy.addr && dwarf_hasattr(&copy, DW_AT_declaration);
}

bool die_flag(const Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(find_attribute(die, attribute, &found), &flag) == 0 && flag;
}

u64 die_number(const Dwarf_Die *die, unsigned int attribute, u64 otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(find_attribute(die, attribute, &found), &number) ? otherwise
										: number;
}

bool die_reference(const Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(find_attribute(die, attribute, &found), target);
}

const char *intern_take(char *text)
{
	const char *interned = g_intern_string(text);

	g_free(text);
	return interned;
}

const char *die_string(const Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	const char *raw = dwarf_formstring(find_attribute(die, attribute, &found));

	return raw ? intern_take(text_escape(raw)) : NULL;
}

struct source_line die_declared(const Dwarf_Die *die)
{
	Dwarf_Attribute file, line;

	return source_line_from(find_attribute(die, DW_AT_decl_file, &file),
				find_attribute(die, DW_AT_decl_line, &line));
}

/* The DW_LANG_* of its unit, or -1. */
static int language_code(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die, unit;

	return copy.addr && dwarf_diecu(&copy, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

enum language die_language(const Dwarf_Die *die)
{
	switch (language_code(die)) {
	case -1:
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case CODE_OF_C17:
	case CODE_OF_C23:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case CODE_OF_CXX17:
	case CODE_OF_CXX20:
	case CODE_OF_CXX23:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_OTHER;
	}
}

bool die_counts_from_zero(const Dwarf_Die *die)
{
	Dwarf_Sword first = 0;

	dwarf_default_lower_bound(language_code(die), &first);
	return first == 0;
}
