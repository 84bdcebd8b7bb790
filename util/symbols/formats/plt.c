/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/symbols/formats/plt.h"

#include "util/symbols/demangle.h"
#include "util/symbols/symtab.h"

/* A word of the global offset table, and what the dynamic linker puts there. */
struct slot {
	u64 address;
	const char *name; /* NULL if the function at @resolver chooses */
	u64 resolver;
};

struct plt {
	const struct elf_file *file;
	const GArray *symtab;
	GArray *slots, *stubs;
};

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

static void add_slots(struct plt *plt, const char *section_name, bool named_only)
{
	Elf *elf = plt->file->elf;
	struct elf_section section;
	Elf_Data *data, *symbols;
	GElf_Shdr symbols_header;
	GElf_Rela relocation;
	Elf_Scn *table;

	if (!elf_file_section(plt->file, section_name, &section))
		return;
	table = elf_getscn(elf, section.header.sh_link);
	if (!gelf_getshdr(table, &symbols_header))
		return;
	data = elf_getdata(section.scn, NULL);
	symbols = elf_getdata(table, NULL);
	for (int i = 0; read_relocation(data, i, &relocation); i++) {
		struct slot slot = { relocation.r_offset, NULL, relocation.r_addend };
		int index = (int)GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol;

		if (index && gelf_getsym(symbols, index, &symbol) && symbol.st_name)
			slot.name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
		if (slot.name || !named_only)
			g_array_append_val(plt->slots, slot);
	}
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static char *target_of(const struct plt *plt, const struct slot *slot)
{
	const struct range *resolver;

	if (!slot)
		return NULL;
	if (slot->name)
		return demangle(slot->name);
	resolver = symtab_find(plt->symtab, slot->resolver, 0);
	return resolver && resolver->start == slot->resolver ? symtab_name(resolver) : NULL;
}

/* Adds the stub that is @at bytes into @section. @slot may be NULL. */
static void add_stub(struct plt *plt, const GElf_Shdr *section, u64 at, u64 size,
		     const struct slot *slot)
{
	g_autofree char *target = target_of(plt, slot);

	if (!target)
		target = g_strdup_printf("offset_%#" PRIx64, section->sh_offset + at);
	ranges_add(plt->stubs, section->sh_addr + at, section->sh_addr + at + size,
		   g_strconcat(target, "@plt", NULL), 0);
}

/* The slot that the x86-64 stub at @address jumps through, with jmp *disp32(%rip). */
static const struct slot *slot_of_jump(const struct plt *plt, struct cursor stub, u64 address)
{
	const u8 *start = stub.at, *jump = memmem(stub.at, stub.left, "\xff\x25", 2);
	struct slot key;
	guint index;

	if (!jump)
		return NULL;
	cursor_take(&stub, jump + 2 - start);
	key.address = address + (s32)cursor_u32(&stub);
	key.address += stub.at - start;
	if (!g_array_binary_search(plt->slots, &key, compare_slots, &index))
		return NULL;
	return &g_array_index(plt->slots, struct slot, index);
}

static void add_x86_64_stubs(struct plt *plt, const char *section_name)
{
	struct cursor code = elf_file_contents(plt->file, section_name);
	struct elf_section section;
	u64 size;

	if (!elf_file_section(plt->file, section_name, &section))
		return;
	size = section.header.sh_entsize ? section.header.sh_entsize : section.header.sh_addralign;
	size = size == 8 ? 8 : 16;
	for (u64 at = 0; code.left >= size; at += size) {
		const struct slot *slot = slot_of_jump(plt, cursor_slice(&code, 1, size),
						       section.header.sh_addr + at);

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
				 &g_array_index(plt->slots, struct slot, n));
	}
}

static void free_name(void *stub)
{
	g_free((void *)((struct range *)stub)->what);
}

GArray *elf_plt_stubs(const struct elf_file *file, const GArray *symtab)
{
	g_autoptr(GArray) slots = g_array_new(false, false, sizeof(struct slot));
	struct plt plt = { file, symtab, slots, ranges_new() };
	bool x86_64 = file->header.e_machine == EM_X86_64;
	struct elf_section section;

	g_array_set_clear_func(plt.stubs, free_name);
	if (!elf_file_section(file, ".plt", &section))
		return plt.stubs;
	ranges_add(plt.stubs, section.header.sh_addr,
		   section.header.sh_addr + section.header.sh_size, g_strdup(".plt"), 0);
	add_slots(&plt, ".rela.plt", false);
	add_slots(&plt, ".rel.plt", false);
	if (x86_64)
		add_slots(&plt, ".rela.dyn", true);
	g_array_sort(slots, compare_slots);
	if (x86_64) {
		add_x86_64_stubs(&plt, ".plt");
		add_x86_64_stubs(&plt, ".plt.sec");
		add_x86_64_stubs(&plt, ".plt.got");
	} else {
		add_stubs_in_order(&plt, &section.header);
	}
	ranges_index(plt.stubs);
	return plt.stubs;
}
