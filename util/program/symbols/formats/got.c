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

/* Given the @arch, the section has all kinds: only variables and those with a name are kept. */
static void add_slots(GArray *slots, const struct elf_file *file, const char *section_name,
		      const struct arch *arch)
{
	Elf *elf = file->elf;
	struct elf_section section, got;
	Elf_Data *data, *symbols;
	GElf_Shdr symbols_header;
	GElf_Rela relocation;
	Elf_Scn *table;

	if (!elf_file_section(file, section_name, &section))
		return;
	table = elf_getscn(elf, section.header.sh_link);
	if (!gelf_getshdr(table, &symbols_header))
		return;
	if (!elf_file_section(file, ".got", &got))
		got.header = (GElf_Shdr){ 0 };
	data = elf_getdata(section.scn, NULL);
	symbols = elf_getdata(table, NULL);
	for (int i = 0; read_relocation(data, i, &relocation); i++) {
		struct got_slot slot = { .address = relocation.r_offset,
					 .target = relocation.r_addend };
		int index = (int)GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol;

		if (index && gelf_getsym(symbols, index, &symbol) && symbol.st_name) {
			slot.name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
			slot.is_variable =
				arch &&
				GELF_R_TYPE(relocation.r_info) == arch->variable_relocation &&
				GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
		} else if (arch && arch->relative_relocation) {
			slot.is_variable =
				GELF_R_TYPE(relocation.r_info) == arch->relative_relocation &&
				slot.address - got.header.sh_addr < got.header.sh_size;
		}
		if (slot.name || slot.is_variable || !arch)
			g_array_append_val(slots, slot);
	}
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct got_slot *)a)->address,
		       ((const struct got_slot *)b)->address);
}

GArray *elf_got_slots(const struct elf_file *file, bool with_others)
{
	const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
	GArray *slots = g_array_new(false, false, sizeof(struct got_slot));

	add_slots(slots, file, ".rela.plt", NULL);
	add_slots(slots, file, ".rel.plt", NULL);
	if (arch && with_others)
		add_slots(slots, file, ".rela.dyn", arch);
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
