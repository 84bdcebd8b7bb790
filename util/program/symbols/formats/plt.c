/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stubs in the procedure linkage table have no symbols. Each is named after its relocation. */

#include "util/arch/arch.h"
#include "util/program/symbols/demangle.h"
#include "util/program/symbols/formats/elf-symbols.h"
#include "util/program/symbols/symtab.h"

struct plt {
	const struct elf_file *file;
	const GArray *symtab;
	GArray *slots, *stubs;
};

static char *target_of(const struct plt *plt, const struct got_slot *slot)
{
	const struct range *resolver;

	if (!slot)
		return NULL;
	if (slot->name)
		return demangle(slot->name);
	resolver = symtab_find(plt->symtab, slot->target, 0);
	return resolver && resolver->start == slot->target ? symtab_name(resolver) : NULL;
}

/* Adds the stub that is @at bytes into @section. @slot may be NULL. */
static void add_stub(struct plt *plt, const GElf_Shdr *section, u64 at, u64 size,
		     const struct got_slot *slot)
{
	g_autofree char *target = target_of(plt, slot);

	if (!target)
		target = g_strdup_printf("offset_%#" PRIx64, section->sh_offset + at);
	ranges_add(plt->stubs, section->sh_addr + at, section->sh_addr + at + size,
		   g_strconcat(target, "@plt", NULL), 0);
}

static void add_decoded_stubs(struct plt *plt, const struct arch *arch, const char *section_name)
{
	struct cursor code = elf_file_contents(plt->file, section_name);
	struct elf_section section;
	u64 size;

	if (!elf_file_section(plt->file, section_name, &section))
		return;
	size = section.header.sh_entsize ? section.header.sh_entsize : section.header.sh_addralign;
	size = size == 8 ? 8 : 16;
	for (u64 at = 0; code.left >= size; at += size) {
		u64 address = arch->slot_of_stub(cursor_take(&code, size), size,
						 section.header.sh_addr + at);
		const struct got_slot *slot = address ? got_find_slot(plt->slots, address) : NULL;

		/* The rest of .plt is the code for lazy binding. */
		if (slot || strcmp(section_name, ".plt") != 0)
			add_stub(plt, &section.header, at, size, slot);
	}
}

/* Elsewhere, stubs of one size follow a header, in the order of their slots. */
static void add_stubs_in_order(struct plt *plt, const GElf_Shdr *section)
{
	static const struct {
		u16 machine, header, stub;
	} layouts[] = {
		{ EM_386, 16, 16 },   { EM_AARCH64, 32, 16 }, { EM_ARM, 20, 12 },
		{ EM_RISCV, 32, 16 }, { EM_S390, 32, 32 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		u64 size = layouts[i].stub;
		u64 at = plt->slots->len * size == section->sh_size ? 0 : layouts[i].header;

		if (layouts[i].machine != plt->file->header.e_machine)
			continue;
		for (guint n = 0; n < plt->slots->len && at + size <= section->sh_size;
		     n++, at += size)
			add_stub(plt, section, at, size,
				 &g_array_index(plt->slots, struct got_slot, n));
	}
}

static void free_name(void *stub)
{
	g_free((void *)((struct range *)stub)->what);
}

GArray *elf_plt_stubs(const struct elf_file *file, const GArray *symtab)
{
	const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
	g_autoptr(GArray) slots = elf_got_slots(file, arch && arch->slot_of_stub);
	struct plt plt = { file, symtab, slots, ranges_new() };
	struct elf_section section;

	g_array_set_clear_func(plt.stubs, free_name);
	if (!elf_file_section(file, ".plt", &section))
		return plt.stubs;
	ranges_add(plt.stubs, section.header.sh_addr,
		   section.header.sh_addr + section.header.sh_size, g_strdup(".plt"), 0);
	if (arch && arch->slot_of_stub) {
		add_decoded_stubs(&plt, arch, ".plt");
		add_decoded_stubs(&plt, arch, ".plt.sec");
		add_decoded_stubs(&plt, arch, ".plt.got");
	} else {
		add_stubs_in_order(&plt, &section.header);
	}
	ranges_index(plt.stubs);
	return plt.stubs;
}
