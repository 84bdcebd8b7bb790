// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/x86/unwind-table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

static Elf_Data *find_eh_frame(Elf *elf, u64 *address)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(elf, names, header.sh_name), ".eh_frame")) {
			*address = header.sh_addr;
			return elf_rawdata(section, NULL);
		}
	}
	return NULL;
}

/*
 * Whether the entries of @cie give their range as two 4-byte numbers, the first relative to itself,
 * as all x86-64 toolchains do outside the large code model. "R" is the last field with data.
 */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	return (g_str_has_suffix(cie->augmentation, "R") ||
		g_str_has_suffix(cie->augmentation, "RS")) &&
	       cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_range(GArray *table, const Dwarf_FDE *fde, u64 address)
{
	struct function_range range;
	s32 fields[2];

	if (fde->end - fde->start < (ptrdiff_t)sizeof(fields))
		return;
	memcpy(fields, fde->start, sizeof(fields));
	range.start = address + (s32)GINT32_FROM_LE(fields[0]);
	range.end = range.start + GUINT32_FROM_LE(fields[1]);
	if (range.end > range.start)
		g_array_append_val(table, range);
}

static int compare_ranges(const void *a, const void *b)
{
	const struct function_range *left = a, *right = b;

	return COMPARE(left->start, right->start);
}

GArray *unwind_table_read(Elf *elf)
{
	GArray *table = g_array_new(false, false, sizeof(struct function_range));
	const u8 *ident = (const u8 *)elf_getident(elf, NULL);
	u64 address = 0;
	Elf_Data *data = find_eh_frame(elf, &address);
	Dwarf_CFI_Entry entry, cie;
	Dwarf_Off next, unused;

	if (!data || !data->d_buf)
		return table;
	for (Dwarf_Off at = 0; !dwarf_next_cfi(ident, data, true, at, &next, &entry); at = next) {
		if (!dwarf_cfi_cie_p(&entry) && entry.fde.CIE_pointer < data->d_size &&
		    !dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &cie) &&
		    dwarf_cfi_cie_p(&cie) && has_usual_encoding(&cie.cie))
			add_range(table, &entry.fde,
				  address + (entry.fde.start - (const u8 *)data->d_buf));
	}
	g_array_sort(table, compare_ranges);
	return table;
}

static int compare_with_range(const void *key, const void *member)
{
	const struct function_range *range = member;
	const u64 *address = key;

	return *address < range->start ? -1 : *address >= range->end;
}

const struct function_range *unwind_table_find(const GArray *table, u64 address)
{
	if (!table->len)
		return NULL;
	return bsearch(&address, table->data, table->len, sizeof(struct function_range),
		       compare_with_range);
}
