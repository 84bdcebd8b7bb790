/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "util/program/symbols/formats/unpack.h"

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	section->scn = elf_nextscn(file->elf, section->scn);
	if (!section->scn || !gelf_getshdr(section->scn, &section->header) ||
	    elf_getshdrstrndx(file->elf, &names))
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
	for_each_section(each, file) {
		if (each.header.sh_type != SHT_NOBITS && !strcmp(each.name, name)) {
			*section = each;
			return true;
		}
	}
	return false;
}

struct cursor elf_file_contents(const struct elf_file *file, const char *name)
{
	bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct elf_section section;
	Elf_Data *data =
		elf_file_section(file, name, &section) ? elf_rawdata(section.scn, NULL) : NULL;

	if (!data || !data->d_buf)
		return cursor_over("", 0, false);
	return cursor_over(data->d_buf, data->d_size, big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN));
}

/* The name is padded to four bytes, and the CRC follows. */
char *elf_file_debuglink(const struct elf_file *file, u32 *checksum)
{
	struct cursor link = elf_file_contents(file, ".gnu_debuglink");
	g_autofree char *name = cursor_text(&link, link.left - MIN(link.left, sizeof(u32)));

	if (checksum)
		*checksum = cursor_u32(&link);
	return *name ? g_steal_pointer(&name) : NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
	for_each_section(section, file) {
		if (!strcmp(section.name, ".text"))
			return section.header.sh_type != SHT_NOBITS;
	}
	return true;
}

bool elf_file_has_symtab(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_section(file, ".symtab", &section);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_section(file, ".debug_info", &section) ||
	       elf_file_section(file, ".zdebug_info", &section);
}

/* Gives addresses from @address on to the sections that are, or are not, resident code. */
static u64 place_sections(struct elf_file *file, u64 address, bool resident_code)
{
	for_each_section(section, file) {
		GElf_Shdr *header = &section.header;
		u64 alignment = MAX(header->sh_addralign, 1);
		bool resident = header->sh_flags & SHF_EXECINSTR &&
				!g_str_has_prefix(section.name, ".init");

		if (!(header->sh_flags & SHF_ALLOC) || resident != resident_code)
			continue;
		header->sh_addr = (address + alignment - 1) / alignment * alignment;
		address = header->sh_addr + header->sh_size;
		gelf_update_shdr(section.scn, header);
	}
	return address;
}

/* The kernel packs a module's code at its start, in section order. Where the rest goes varies. */
static void link_module(struct elf_file *file)
{
	u64 end = place_sections(file, MODULE_LINK_ADDRESS, true);

	file->module_code_size = end - MODULE_LINK_ADDRESS;
	place_sections(file, end, false);
}

/* Takes over @elf. */
static struct elf_file *adopt(Elf *elf, const char *path)
{
	struct elf_file *file;
	const void *id = NULL;
	GElf_Ehdr header;
	ssize_t id_size;

	if (!gelf_getehdr(elf, &header)) {
		elf_end(elf);
		return NULL;
	}
	id_size = dwelf_elf_gnu_build_id(elf, &id);
	file = g_new0(struct elf_file, 1);
	file->elf = elf;
	file->header = header;
	file->path = g_strdup(path);
	file->build_id = build_id_from_bytes(id, MAX(id_size, 0));
	file->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	if (header.e_type == ET_REL)
		link_module(file);
	return file;
}

struct elf_file *elf_file_from_memory(GBytes *image, const char *path)
{
	g_autoptr(GBytes) owned = image;
	struct elf_file *file;
	size_t size;
	char *bytes;

	if (!image)
		return NULL;
	bytes = (char *)g_bytes_get_data(image, &size);
	elf_version(EV_CURRENT);
	file = adopt(elf_memory(bytes, size), path);
	if (file)
		g_ptr_array_add(file->buffers, g_steal_pointer(&owned));
	return file;
}

static struct elf_file *open_packed(int fd, const char *path, int *failure)
{
	g_autoptr(GMappedFile) packed = g_mapped_file_new_from_fd(fd, false, NULL);

	if (!packed) {
		*failure = ENOMEM;
		return NULL;
	}
	return elf_file_from_memory(
		unpack(g_mapped_file_get_contents(packed), g_mapped_file_get_length(packed)), path);
}

static Elf *map_elf(int fd)
{
	elf_version(EV_CURRENT);
	/* Private, since section headers are edited and a module's DWARF is relocated in place. */
	return elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
}

static struct elf_file *open_plain(int fd, const char *path, int *failure)
{
	Elf *elf = map_elf(fd);

	elf_cntl(elf, ELF_C_FDDONE);
	/* If mmap() fails, libelf still gives a handle: one that seems to have no sections. */
	if (elf && !elf_rawfile(elf, NULL)) {
		*failure = ENOMEM;
		elf_end(elf);
		return NULL;
	}
	return adopt(elf, path);
}

struct elf_file *elf_file_open(const char *path, bool may_be_packed)
{
	int fd = file_open_regular(path), failure = ENOEXEC;
	struct elf_file *file = NULL;
	char magic[SELFMAG];

	if (fd < 0)
		return NULL;
	if (read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		file = open_plain(fd, path, &failure);
	else if (may_be_packed)
		file = open_packed(fd, path, &failure);
	if (file)
		file->stamp = file_stamp_of(fd);
	close(fd);
	errno = failure;
	return file;
}

/* The kernel maps the whole file, whose section headers come last. */
struct elf_file *elf_file_of_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	return elf_file_from_memory(
		g_bytes_new(header,
			    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize),
		"[vdso]");
}

struct elf_file *elf_file_reopen(const struct elf_file *file, int *fd)
{
	struct elf_file *copy = NULL;
	struct file_stamp stamp;

	*fd = file_open_regular(file->path);
	if (*fd < 0)
		return NULL;
	stamp = file_stamp_of(*fd);
	if (stamp.inode == file->stamp.inode && stamp.modified == file->stamp.modified)
		copy = adopt(map_elf(*fd), file->path);
	if (!copy)
		close(*fd);
	return copy;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	g_ptr_array_unref(file->buffers);
	g_free(file->path);
	g_free(file);
}
