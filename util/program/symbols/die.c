/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/die.h"

#include "util/base/text.h"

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
	const char *interned = intern_string(text);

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

int die_language_code(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die, unit;

	return copy.addr && dwarf_diecu(&copy, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

bool die_location(const Dwarf_Die *die, unsigned int name, Dwarf_Attribute *location)
{
	Dwarf_Die copy = *die;

	if (!dwarf_attr(&copy, name, location))
		return false;
	/*
	 * Go writes blocks, which libdw refuses in DWARF 4. A short one is encoded as an exprloc
	 * is.
	 */
	if (location->form == DW_FORM_block1 && *location->valp < 0x80)
		location->form = DW_FORM_exprloc;
	return true;
}

static bool is_type(const Dwarf_Die *die)
{
	int tag = die_tag(die);

	return tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_typedef ||
	       die_is_record(die);
}

bool die_unit_has_types(const Dwarf_Die *die)
{
	Dwarf_Die unit;

	if (!dwarf_diecu((Dwarf_Die *)die, &unit, NULL, NULL))
		return false;
	for_each_child(child, &unit)
		if (is_type(&child) || die_tag(&child) == DW_TAG_imported_unit)
			return true;
	return false;
}
