/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the dynamic linker puts in the global offset table. */
#include "util/program/symbols/formats/elf-symbols.h"

#include "util/arch/arch.h"

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (gelf_getrela(data, index, relocation))
		return true;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

/* Given the @variable_relocation, the section has all kinds: only those with a name are kept. */
static void add_slots(GArray *slots, const struct elf_file *file, const char *section_name,
		      u32 variable_relocation)
{
	Elf *elf = file->elf;
	struct elf_section section;
	Elf_Data *data, *symbols;
	GElf_Shdr symbols_header;
	GElf_Rela relocation;
	Elf_Scn *table;

	if (!elf_file_section(file, section_name, &section))
		return;
	table = elf_getscn(elf, section.header.sh_link);
	if (!gelf_getshdr(table, &symbols_header))
		return;
	data = elf_getdata(section.scn, NULL);
	symbols = elf_getdata(table, NULL);
	for (int i = 0; read_relocation(data, i, &relocation); i++) {
		struct got_slot slot = { .address = relocation.r_offset,
					 .resolver = relocation.r_addend };
		int index = (int)GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol;

		if (index && gelf_getsym(symbols, index, &symbol) && symbol.st_name) {
			slot.name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
			slot.is_variable = variable_relocation &&
					   GELF_R_TYPE(relocation.r_info) == variable_relocation &&
					   GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
		}
		if (slot.name || !variable_relocation)
			g_array_append_val(slots, slot);
	}
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct got_slot *)a)->address,
		       ((const struct got_slot *)b)->address);
}

GArray *elf_got_slots(const struct elf_file *file)
{
	const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
	GArray *slots = g_array_new(false, false, sizeof(struct got_slot));

	add_slots(slots, file, ".rela.plt", 0);
	add_slots(slots, file, ".rel.plt", 0);
	if (arch && arch->slot_of_stub)
		add_slots(slots, file, ".rela.dyn", arch->variable_relocation);
	g_array_sort(slots, compare_slots);
	return slots;
}

const struct got_slot *got_find_slot(GArray *slots, u64 address)
{
	guint index;

	if (!g_array_binary_search(slots, &(struct got_slot){ .address = address }, compare_slots,
				   &index))
		return NULL;
	return &g_array_index(slots, struct got_slot, index);
}
