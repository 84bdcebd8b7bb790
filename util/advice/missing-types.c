/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What would give types to the data that some code touches. */
#include "util/advice/describe/parts.h"

#include "util/advice/language.h"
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

/* How to build the code of @unit, if it has only lines; else NULL. */
static const char *find_better_flag(Dwarf_Die *unit)
{
	const char *producer = die_string(unit, DW_AT_producer) ?: "";
	const struct language *language = language_of(unit);

	/* gcc records its options. */
	if (strstr(producer, " -g1"))
		return "-g2 in place of -g1";
	/* Rust's standard library comes with lines alone, whatever the user asks for. */
	if (!strstr(producer, "clang") || is_library_source(dwarf_diename(unit)) ||
	    g_str_has_prefix(dwarf_diename(unit) ?: "", "library/") || die_unit_has_types(unit))
		return NULL;
	if (language != &language_c && language != &language_cxx)
		return advice_for(language)->keeps_types;
	return "-g in place of -gline-tables-only";
}

static char *remedy_for_file(struct dso *dso, const struct elf_file *file)
{
	const char *flags = advice_for(language_of_elf(file))->keeps_types;
	bool is_stripped = !dso_dwarf(dso) && was_stripped(file);
	const char *package = is_stripped ? dso_package(dso) : NULL;

	if (package)
		return g_strdup_printf(
			"%s is stripped. With the package %s-dbgsym (or -dbg), or DEBUGINFOD_URLS" OUTCOME,
			dso->name, package);
	if (flags)
		return g_strdup_printf("With debug information (%s)" OUTCOME, flags);
	if (is_stripped)
		return g_strdup_printf(
			"%s is stripped. With its debug file" OUTCOME
			" It may be in a -dbgsym or -debuginfo package, or on a server in DEBUGINFOD_URLS.",
			dso->name);
	return g_strdup("With debug information (-g)" OUTCOME);
}

char *types_remedy(struct dso *dso, u64 offset)
{
	struct object *object = dso ? object_load(dso) : NULL;
	Dwarf_Die unit;
	u64 address;

	if (!object || !dso_link_address(dso, offset, &address))
		return NULL;
	if (dso_dwarf(dso) && dso_find_unit(dso, address, &unit)) {
		const char *flag = object->debug_problem ? NULL : find_better_flag(&unit);

		return flag ? g_strdup_printf("With %s" OUTCOME, flag) : NULL;
	}
	if (object->debug_problem || object->unmapped)
		return NULL;
	if (dso_is_kernel(dso))
		return g_strdup("With the kernel's debug package" OUTCOME);
	return dso_is_file(dso) && object->code ? remedy_for_file(dso, object->code) : NULL;
}
