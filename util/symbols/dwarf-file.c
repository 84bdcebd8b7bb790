/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/symbols/dwarf-file.h"

#include "util/symbols/file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Makes libdw pass over @section. */
static void hide_section(struct elf_section *section)
{
	section->header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->scn, &section->header);
}

/* libelf knows zstd only from 0.189 on, and only if it was built with it. */
static void unpack_zstd_section(struct elf_file *file, struct elf_section *section)
{
	size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data;
	GElf_Chdr packing;
	GBytes *plain;

	if (!gelf_getchdr(section->scn, &packing) || packing.ch_type != ELFCOMPRESS_ZSTD ||
	    elf_compress(section->scn, 0, 0) >= 0)
		return;
	data = elf_getdata(section->scn, NULL);
	plain = unpack((const u8 *)data->d_buf + skip, data->d_size - skip);
	if (!plain)
		return;
	g_ptr_array_add(file->buffers, plain);
	data->d_buf = (void *)g_bytes_get_data(plain, &data->d_size);
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(u64)SHF_COMPRESSED;
	section->header.sh_size = data->d_size;
	gelf_update_shdr(section->scn, &section->header);
}

static void prepare_sections(struct elf_file *file)
{
	/*
	 * libdw would unpack the sections that we have no use for, and open any file that the link
	 * names, whatever its build id.
	 */
	static const char *const unwanted[] = {
		".debug_macro", ".debug_macinfo", ".debug_pubnames", ".gnu_debugaltlink", NULL,
	};

	for_each_section(section, file)
	{
		if (g_strv_contains(unwanted, section.name))
			hide_section(&section);
		else if (section.header.sh_flags & SHF_COMPRESSED)
			unpack_zstd_section(file, &section);
	}
}

/* .gnu_debugaltlink holds a path and a build id. */
static struct elf_file *find_shared(struct dsos *dsos, const struct elf_file *file)
{
	struct cursor link = elf_file_contents(file, ".gnu_debugaltlink");
	g_autofree char *name = cursor_text(&link, strnlen((const char *)link.at, link.left) + 1);
	struct build_id id = build_id_from_bytes(link.at, link.left);

	return id.size ? find_shared_debug_file(dsos, file, name, &id) : NULL;
}

static int give_elf(Dwfl_Module *module G_GNUC_UNUSED, void **file, const char *name G_GNUC_UNUSED,
		    Dwarf_Addr base G_GNUC_UNUSED, char **path G_GNUC_UNUSED, Elf **elf)
{
	/* Another reference to the same handle, for libdwfl to drop. */
	*elf = elf_begin(-1, ELF_C_READ, ((struct elf_file *)*file)->elf);
	return -1;
}

static int give_no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **file G_GNUC_UNUSED,
			      const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
			      const char *path G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
			      GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
	return -1;
}

/* A module's DWARF is still to be relocated, to the addresses that its sections were given. */
static void open_relocated(struct dwarf_file *opened, struct elf_file *file)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = give_elf,
		.find_debuginfo = give_no_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl_Module *module;
	Dwarf_Addr bias;
	void **argument;

	opened->relocator = dwfl_begin(&callbacks);
	module = dwfl_report_module(opened->relocator, file->path, 0, UINT32_MAX);
	if (!dwfl_module_info(module, &argument, NULL, NULL, NULL, NULL, NULL, NULL))
		return;
	*argument = file;
	dwfl_report_end(opened->relocator, NULL, NULL);
	opened->dwarf = dwfl_module_getdwarf(module, &bias);
}

void dwarf_file_open(struct dwarf_file *opened, struct dsos *dsos, struct elf_file *file)
{
	*opened = (struct dwarf_file){ .shared_file = find_shared(dsos, file) };
	prepare_sections(file);
	if (file->header.e_type == ET_REL)
		open_relocated(opened, file);
	else
		opened->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!opened->dwarf || !opened->shared_file)
		return;
	prepare_sections(opened->shared_file);
	opened->shared = dwarf_begin_elf(opened->shared_file->elf, DWARF_C_READ, NULL);
	if (opened->shared)
		dwarf_setalt(opened->dwarf, opened->shared);
}

void dwarf_file_close(struct dwarf_file *opened)
{
	if (opened->relocator)
		dwfl_end(opened->relocator);
	else
		dwarf_end(opened->dwarf);
	dwarf_end(opened->shared);
	g_clear_pointer(&opened->shared_file, elf_file_close);
}
