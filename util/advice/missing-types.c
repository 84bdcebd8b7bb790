/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What would give types to the data that some code touches. */
#include "util/advice/describe/parts.h"

#include <dwarf.h>

#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/object.h"

#define OUTCOME ", the fields may get names."

/* strip removes the symbols that name source files along with the debug information. */
static bool names_source_files(const struct elf_file *file)
{
	struct elf_section symtab;
	Elf_Data *data =
		elf_file_section(file, ".symtab", &symtab) ? elf_getdata(symtab.scn, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE && symbol.st_name)
			return true;
	}
	return false;
}

static bool was_stripped(const struct elf_file *file)
{
	g_autofree char *link = elf_file_debuglink(file, NULL);

	return link || !names_source_files(file);
}

/* gcc records its options. */
static bool has_only_lines(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));

	return producer && strstr(producer, " -g1");
}

char *types_remedy(struct dso *dso, u64 offset)
{
	struct object *object = dso ? object_load(dso) : NULL;
	Dwarf_Die unit;
	u64 address;

	if (!object || !dso_link_address(dso, offset, &address))
		return NULL;
	if (dso_find_unit(dso, address, &unit))
		return has_only_lines(&unit) ? g_strdup("With -g2 in place of -g1" OUTCOME) : NULL;
	if (object->debug_problem || object->unmapped)
		return NULL;
	if (dso->origin.kind == DSO_KERNEL || dso->origin.kind == DSO_MODULE)
		return g_strdup("With the kernel's debug package" OUTCOME);
	if (!dso_is_file(dso) || !object->code)
		return NULL;
	if (!dso_dwarf(dso) && was_stripped(object->code))
		return g_strdup_printf("%s is stripped. With its debug file" OUTCOME, dso->name);
	return g_strdup("With debug information (-g)" OUTCOME);
}
