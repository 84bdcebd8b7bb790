/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/elf-symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* What the symbols of a section need to know of it. */
struct home {
	u64 base; /* added to their values */
	u64 end;
	bool loaded, takes_labels;
};

/* By section index. */
static GArray *list_homes(const struct elf_file *file)
{
	GArray *homes = g_array_new(false, true, sizeof(struct home));

	g_array_set_size(homes, 1);
	for_each_section(section, file) {
		struct home home = {
			.base = file->header.e_type == ET_REL ? section.header.sh_addr : 0,
			.end = section.header.sh_addr + section.header.sh_size,
			.loaded = section.header.sh_flags & SHF_ALLOC,
			.takes_labels =
				strstr(section.name, "text") || strstr(section.name, "data"),
		};

		g_array_append_val(homes, home);
	}
	return homes;
}

/* NULL for absolute and common symbols. */
static const struct home *home_of(const GArray *homes, const GElf_Sym *symbol)
{
	if (symbol->st_shndx >= MIN(homes->len, SHN_LORESERVE))
		return NULL;
	return &g_array_index(homes, struct home, symbol->st_shndx);
}

/* Arm and RISC-V mark where code and data begin with symbols such as $x and $d.1. */
static bool is_mapping_symbol(const struct elf_file *file, const char *name)
{
	if (name[0] != '$' || !name[1])
		return false;
	if (file->header.e_machine == EM_RISCV)
		return strchr("dx", name[1]);
	return (file->header.e_machine == EM_ARM || file->header.e_machine == EM_AARCH64) &&
	       strchr("adtx", name[1]) && (!name[2] || name[2] == '.');
}

static bool is_shown(const GElf_Sym *symbol, const struct home *home)
{
	unsigned int visibility = GELF_ST_VISIBILITY(symbol->st_other);

	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return home->loaded;
	case STT_NOTYPE:
		return home->loaded && home->takes_labels && visibility != STV_HIDDEN &&
		       visibility != STV_INTERNAL;
	default:
		return false;
	}
}

static u32 flags_of(const GElf_Sym *symbol)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);

	return (type == STT_OBJECT ? SYMBOL_DATA : 0) | (type == STT_NOTYPE ? SYMBOL_LABEL : 0) |
	       (binding == STB_WEAK ? SYMBOL_WEAK : 0) |
	       (binding == STB_GLOBAL ? SYMBOL_GLOBAL : 0) | (symbol->st_size ? SYMBOL_SIZED : 0);
}

static u64 start_of(const struct elf_file *file, const GElf_Sym *symbol, const struct home *home)
{
	/* The lowest bit of an Arm function says that it is Thumb code. */
	bool flagged =
		file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;

	return home->base + (symbol->st_value & ~(u64)flagged);
}

void elf_add_symbols(const struct elf_file *file, const char *table, bool kernel, GArray *symtab)
{
	g_autoptr(GArray) homes = list_homes(file);
	struct elf_section section;
	GElf_Sym symbol;
	Elf_Data *data;

	if (!elf_file_section(file, table, &section))
		return;
	data = elf_getdata(section.scn, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);
		const struct home *home = home_of(homes, &symbol);
		u64 start;

		if (!name || !*name || !home || !is_shown(&symbol, home) ||
		    (kernel ? is_kernel_marker(name) : is_mapping_symbol(file, name)))
			continue;
		start = start_of(file, &symbol, home);
		ranges_add(symtab, start, start + symbol.st_size, name,
			   flags_of(&symbol) | (kernel ? 0 : SYMBOL_MANGLED));
	}
	symtab_finish(symtab);
}

GArray *elf_function_files(const struct elf_file *file)
{
	g_autoptr(GArray) homes = list_homes(file);
	GArray *ranges = ranges_new();
	struct elf_section section;
	const char *source = NULL;
	GElf_Sym symbol;
	Elf_Data *data;

	if (!elf_file_section(file, ".symtab", &section))
		return ranges;
	data = elf_getdata(section.scn, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const struct home *home = home_of(homes, &symbol);
		/* Each file's symbol comes before its local symbols. The global ones come last. */
		bool known = source && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			source = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);
		else if (home && is_shown(&symbol, home) && !(flags_of(&symbol) & SYMBOL_DATA))
			ranges_add(ranges, start_of(file, &symbol, home), home->end,
				   known ? source : "??", 0);
	}
	ranges_index(ranges);
	return ranges;
}

/* Compilers give a function's start as 32 bits relative to the field, and say so last. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	return strchr(cie->augmentation, 'R') && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

GArray *elf_unwind_ranges(const struct elf_file *file)
{
	struct cursor all = elf_file_contents(file, ".eh_frame");
	GArray *ranges = ranges_new();
	struct elf_section section;
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off at = 0, unused;
	Elf_Data *data;

	if (!all.left || file->header.e_type == ET_REL ||
	    !elf_file_section(file, ".eh_frame", &section))
		return ranges;
	data = elf_rawdata(section.scn, NULL);
	while (!dwarf_next_cfi(file->header.e_ident, data, true, at, &at, &entry)) {
		struct cursor fields;
		u64 start;

		if (dwarf_cfi_cie_p(&entry) ||
		    dwarf_next_cfi(file->header.e_ident, data, true, entry.fde.CIE_pointer, &unused,
				   &common) ||
		    !dwarf_cfi_cie_p(&common) || !has_usual_encoding(&common.cie))
			continue;
		fields = cursor_over(entry.fde.start, entry.fde.end - entry.fde.start, all.swap);
		start = section.header.sh_addr + (entry.fde.start - all.at);
		start += (s32)cursor_u32(&fields);
		ranges_add(ranges, start, start + cursor_u32(&fields), NULL, 0);
	}
	ranges_index(ranges);
	return ranges;
}
