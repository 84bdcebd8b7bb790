/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/dwarf-file.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/program/symbols/formats/section-cache.h"
#include "util/program/symbols/formats/unpack.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Makes libdw pass over @section. */
static void hide_section(struct elf_section *section)
{
	section->header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->scn, &section->header);
}

struct packed_section {
	const struct elf_file *file;
	struct elf_section section;
	GElf_Chdr packing;
	Elf_Data *data;
	size_t start; /* of the packed bytes in the data */
	GBytes *plain;
};

static void add_packed(GArray *all, const struct elf_file *file, const struct elf_section *section)
{
	struct packed_section packed = {
		.file = file,
		.section = *section,
		.data = elf_getdata(section->scn, NULL),
		.start = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT),
	};

	if (packed.data && gelf_getchdr(section->scn, &packed.packing))
		g_array_append_val(all, packed);
}

static GBytes *unpack_as(const GElf_Chdr *packing, const u8 *bytes, size_t size)
{
	if (packing->ch_type == ELFCOMPRESS_ZLIB)
		return unpack_zlib(bytes, size, packing->ch_size);
	return packing->ch_type == ELFCOMPRESS_ZSTD ? unpack(bytes, size) : NULL;
}

static void unpack_section(void *all, G_GNUC_UNUSED unsigned int worker, size_t index)
{
	struct packed_section *packed = &g_array_index((GArray *)all, struct packed_section, index);
	const u8 *bytes = (const u8 *)packed->data->d_buf + packed->start;
	size_t size = packed->data->d_size - packed->start;
	u64 plain_size = packed->packing.ch_size;
	g_autofree char *cached =
		section_cache_path(packed->file, packed->section.name, bytes, size, plain_size);
	g_autoptr(GBytes) plain = NULL;

	packed->plain = cached ? section_cache_find(cached, plain_size) : NULL;
	plain = packed->plain ? NULL : unpack_as(&packed->packing, bytes, size);
	if (!plain)
		return;
	memory_discard(bytes, size);
	if (cached && g_bytes_get_size(plain) == plain_size) {
		section_cache_add(cached, plain);
		packed->plain = section_cache_find(cached, plain_size);
	}
	packed->plain = packed->plain ?: g_steal_pointer(&plain);
}

static void replace_data(Elf_Data *data, GBytes *bytes)
{
	if (!data)
		return;
	data->d_buf = (void *)g_bytes_get_data(bytes, &data->d_size);
	data->d_type = ELF_T_BYTE;
}

/*
 * libdw would do this itself, but for the C library that takes several times as long as a whole
 * small report; and libelf knows zstd only from 0.189 on.
 */
static void unpack_sections(struct elf_file *file, GArray *all)
{
	parallel_for(parallel_nr_cpus(), all->len, unpack_section, all);
	for (guint i = 0; i < all->len; i++) {
		struct packed_section *packed = &g_array_index(all, struct packed_section, i);
		GElf_Shdr *header = &packed->section.header;

		if (!packed->plain)
			continue;
		g_ptr_array_add(file->buffers, packed->plain);
		/*
		 * libelf has two views of a section. Which one is read varies with elfutils'
		 * version.
		 */
		replace_data(packed->data, packed->plain);
		replace_data(elf_rawdata(packed->section.scn, NULL), packed->plain);
		header->sh_flags &= ~(u64)SHF_COMPRESSED;
		header->sh_size = packed->data->d_size;
		gelf_update_shdr(packed->section.scn, header);
	}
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
	g_autoptr(GArray) packed = g_array_new(false, false, sizeof(struct packed_section));

	for_each_section(section, file) {
		if (g_strv_contains(unwanted, section.name))
			hide_section(&section);
		else if (section.header.sh_flags & SHF_COMPRESSED)
			add_packed(packed, file, &section);
	}
	unpack_sections(file, packed);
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

void dwarf_file_open(struct dwarf_file *opened, struct elf_file *file, struct elf_file *shared)
{
	*opened = (struct dwarf_file){ .shared_file = shared };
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

/* libdw has no call for this. It asks /proc/self/fd for the path of the handle's descriptor. */
static Dwarf *begin_as(struct elf_file *file, int fd, const char *path)
{
	int other = open(path, O_PATH | O_CLOEXEC);
	Dwarf *dwarf = NULL;

	if (other < 0)
		return NULL;
	prepare_sections(file);
	if (dup3(other, fd, O_CLOEXEC) >= 0)
		dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	close(other);
	return dwarf;
}

void dwarf_file_pose_as(struct dwarf_file *opened, const struct elf_file *file, const char *path)
{
	Dwarf *dwarf;
	int fd;

	opened->copy = opened->relocator ? NULL : elf_file_reopen(file, &fd);
	if (!opened->copy)
		return;
	dwarf = begin_as(opened->copy, fd, path);
	elf_cntl(opened->copy->elf, ELF_C_FDDONE);
	close(fd);
	if (!dwarf)
		return;
	dwarf_end(opened->dwarf);
	opened->dwarf = dwarf;
	if (opened->shared)
		dwarf_setalt(dwarf, opened->shared);
}

void dwarf_file_close(struct dwarf_file *opened)
{
	if (opened->relocator)
		dwfl_end(opened->relocator);
	else
		dwarf_end(opened->dwarf);
	dwarf_end(opened->shared);
	g_clear_pointer(&opened->shared_file, elf_file_close);
	g_clear_pointer(&opened->copy, elf_file_close);
}
