/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command's children inherit LD_PRELOAD, and may outlive the recorder or become another user.
 * So the library is a file that stays, in a folder that nobody else can write to.
 */
#include "util/record/alloc/library.h"

#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/record/alloc/shadow.h"

/* Other users cannot reach into root's home. */
#define CACHE_OF_ROOT "/var/cache"

static const unsigned char image[] = {
#include "preload/alloc.so.inc"
};

static u64 find_shadow_address(void)
{
	g_autofree char *copy = g_memdup2(image, sizeof(image));
	Elf *elf = (elf_version(EV_CURRENT), elf_memory(copy, sizeof(image)));
	GElf_Shdr header;
	GElf_Sym symbol;
	u64 address = 0;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		for (int i = 0; header.sh_type == SHT_DYNSYM &&
				gelf_getsym(elf_getdata(section, NULL), i, &symbol);
		     i++) {
			if (!g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name),
				       SHADOW_SYMBOL))
				address = symbol.st_value;
		}
	}
	elf_end(elf);
	return address;
}

static bool holds_image(const char *path)
{
	g_autofree char *content = NULL;
	gsize size;

	return g_file_get_contents(path, &content, &size, NULL) && size == sizeof(image) &&
	       !memcmp(content, image, size);
}

/* Returns the path of the file. */
static char *store_in(const char *cache, const char *name, GError **error)
{
	g_autofree char *folder = g_build_filename(cache, "perf-c2c", NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);
	const char *problem = NULL;
	struct statvfs file_system;
	mode_t mask = umask(022);

	if (strpbrk(path, " :$"))
		problem = "LD_PRELOAD cannot hold a path with a space, a colon or a dollar sign";
	else if (g_mkdir_with_parents(folder, 0755) || statvfs(folder, &file_system) ||
		 (!holds_image(path) &&
		  !g_file_set_contents(path, (const char *)image, sizeof(image), NULL)))
		problem = g_strerror(errno);
	else if (file_system.f_flag & ST_NOEXEC)
		problem = "it is mounted with noexec";
	umask(mask);
	if (!problem)
		return g_steal_pointer(&path);
	fail(error,
	     "--alloc cannot keep its library in %s: %s; XDG_CACHE_HOME names another folder",
	     folder, problem);
	return NULL;
}

static void prepend(char ***environment, const char *variable, const char *item)
{
	g_autofree char *list =
		g_strjoin(":", item, g_environ_getenv(*environment, variable), NULL);

	*environment = g_environ_setenv(*environment, variable, list, true);
}

bool alloc_library_preload(struct alloc_library *library, char ***environment, GError **error)
{
	g_autofree char *digest =
		g_compute_checksum_for_data(G_CHECKSUM_SHA256, image, sizeof(image));
	g_autofree char *path = NULL;

	g_snprintf(library->name, sizeof(library->name), "alloc-%.16s.so", digest);
	library->shadow_address = find_shadow_address();
	if (!geteuid())
		path = store_in(CACHE_OF_ROOT, library->name, NULL);
	path = path ?: store_in(g_get_user_cache_dir(), library->name, error);
	if (!path)
		return false;
	prepend(environment, "LD_PRELOAD", path);
	/* ASan wants to come first so that it gets every call, and it still does. */
	prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	return true;
}
