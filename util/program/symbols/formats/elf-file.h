/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF file, mapped or unpacked into memory. It holds no file descriptor. */
#pragma once

#include <gelf.h>

#include "util/base/regular-file.h"
#include "util/program/symbols/formats/build-id.h"

/* A module's file has no addresses. We link its code here, laid out as the kernel does it. */
#define MODULE_LINK_ADDRESS 0x10000

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	char *path;
	struct build_id build_id;
	struct file_stamp stamp;
	u64 module_code_size;
	GPtrArray *buffers; /* GBytes that @elf points into */
};

struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
};

/*
 * NULL with errno set if @path is not an ELF file, or with @may_be_packed a compressed one. ENOMEM
 * means that it could not be mapped.
 */
struct elf_file *elf_file_open(const char *path, bool may_be_packed);

/*
 * Opens @file a second time. The copy's libelf handle keeps the descriptor @fd, which is the
 * caller's to close after elf_cntl(ELF_C_FDDONE). NULL if the file is no longer there.
 */
struct elf_file *elf_file_reopen(const struct elf_file *file, int *fd);

/* Takes over @image, which must be writable. NULL if that is NULL or not ELF. */
struct elf_file *elf_file_from_memory(GBytes *image, const char *path);

/* The running kernel's; NULL if it has none. */
struct elf_file *elf_file_of_vdso(void);

void elf_file_close(struct elf_file *file);
DEFINE_AUTO(struct elf_file, elf_file_close)

/* Steps @section, zeroed at first, to the next one. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

#define for_each_section(section, file) \
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &(section));)

/* False unless there is a section @name with contents in this file. */
bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section);

/* The raw contents of the section @name; nothing is left in the cursor if there is none. */
struct cursor elf_file_contents(const struct elf_file *file, const char *name);

/* The name of its debug file, or NULL; free it. Sets @checksum, if not NULL, to that file's CRC. */
char *elf_file_debuglink(const struct elf_file *file, u32 *checksum);

/* False for a separate debug file. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_symtab(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);
