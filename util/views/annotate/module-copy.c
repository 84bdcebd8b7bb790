/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/annotate/objdump.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

static bool copy_addresses(Elf *from, int fd)
{
	Elf *to = elf_begin(fd, ELF_C_RDWR, NULL);
	bool done;

	for (Elf_Scn *section = NULL; to && (section = elf_nextscn(to, section));) {
		GElf_Shdr header, placed;

		if (gelf_getshdr(section, &header) &&
		    gelf_getshdr(elf_getscn(from, elf_ndxscn(section)), &placed)) {
			header.sh_addr = placed.sh_addr;
			gelf_update_shdr(section, &header);
		}
	}
	elf_flagelf(to, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
	done = elf_update(to, ELF_C_WRITE) >= 0;
	elf_end(to);
	return done;
}

struct module_copy *module_copy_new(Elf *elf, GError **error)
{
	AUTO(module_copy_free) struct module_copy *copy = g_new(struct module_copy, 1);
	size_t size = 0;
	const char *image = elf_rawfile(elf, &size);

	copy->fd = memfd_create("module", MFD_CLOEXEC);
	copy->path = g_strdup_printf("/proc/%d/fd/%d", getpid(), copy->fd);
	if (copy->fd < 0 || write(copy->fd, image, size) != (ssize_t)size)
		fail(error, "cannot copy the module for objdump: %s", g_strerror(errno));
	else if (!copy_addresses(elf, copy->fd))
		fail(error, "cannot copy the module for objdump: %s", elf_errmsg(-1));
	else
		return g_steal_pointer(&copy);
	return NULL;
}

void module_copy_free(struct module_copy *copy)
{
	if (copy->fd >= 0)
		close(copy->fd);
	g_free(copy->path);
	g_free(copy);
}
