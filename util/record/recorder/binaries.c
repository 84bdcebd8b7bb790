/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/binaries.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/program/symbols/formats/build-id.h"
#include "util/record/recorder/kernel.h"

/* Programs may map any number of data files; so many of them are remembered. */
#define MAX_KNOWN_FILES 65536

struct binaries {
	GPtrArray *all;
	GHashTable *known; /* a file's identity -> struct binary, or NULL if it is not ELF */
	struct build_id kernel_id, vdso_id;
};

static void binary_free(void *element)
{
	struct binary *binary = element;

	if (binary->fd >= 0)
		close(binary->fd);
	g_free(binary->path);
	g_free(binary);
}

struct binaries *binaries_new(void)
{
	struct binaries *binaries = g_new0(struct binaries, 1);

	elf_version(EV_CURRENT);
	binaries->all = g_ptr_array_new_with_free_func(binary_free);
	binaries->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	binaries->kernel_id = kernel_build_id();
	binaries->vdso_id = kernel_vdso_build_id();
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	g_hash_table_unref(binaries->known);
	g_ptr_array_unref(binaries->all);
	g_free(binaries);
}

/* Devices are not compared: on btrfs and overlayfs, stat() and a map give different ones. */
static bool is_file(const char *path, u64 inode, struct stat *status)
{
	return !stat(path, status) && S_ISREG(status->st_mode) && status->st_ino == inode;
}

/* A path that leads to the mapped file, even if it is deleted or in another mount namespace. */
static char *locate(s32 tid, const char *path, u64 inode, u64 start, u64 end, struct stat *status)
{
	g_autoptr(GPtrArray) ways = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(ways, g_strdup_printf("/proc/%d/root%s", tid, path));
	g_ptr_array_add(ways, g_strdup(path));
	g_ptr_array_add(ways, g_strdup_printf("/proc/%d/exe", tid));
	g_ptr_array_add(
		ways, g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start, end));
	for (guint i = 0; i < ways->len; i++) {
		if (is_file(ways->pdata[i], inode, status))
			return g_ptr_array_steal_index(ways, i);
	}
	return NULL;
}

static bool read_build_id(int fd, struct build_id *id)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = elf_kind(elf) == ELF_K_ELF;
	const void *bytes = NULL;
	ssize_t size = is_elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	*id = build_id_from_bytes(bytes, MAX(size, 0));
	elf_end(elf);
	return is_elf;
}

static struct binary *add_binary(struct binaries *binaries, const char *way,
				 const struct map_record *map)
{
	int fd = file_open_regular(way);
	struct binary *binary = NULL;
	struct build_id id;

	if (fd < 0)
		return NULL;
	if (read_build_id(fd, &id)) {
		binary = g_new(struct binary, 1);
		*binary = (struct binary){ g_strdup(map->name), map->inode, id, .fd = -1 };
		g_ptr_array_add(binaries->all, binary);
	}
	close(fd);
	return binary;
}

struct binary *binaries_find(struct binaries *binaries, s32 tid, const struct map_record *map)
{
	g_autofree char *way = NULL, *identity = NULL;
	struct binary *binary;
	struct stat status;

	if (map->inode && !map->shared)
		way = locate(tid, map->name, map->inode, map->start, map->start + map->size,
			     &status);
	if (!way)
		return NULL;
	/* A linker often reuses the inode, so the time is part of it. */
	identity =
		g_strdup_printf("%" PRIu64 " %jd.%ld %s", map->inode,
				(intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, map->name);
	if (g_hash_table_lookup_extended(binaries->known, identity, NULL, (void **)&binary))
		return binary;
	if (g_hash_table_size(binaries->known) >= MAX_KNOWN_FILES)
		g_hash_table_remove_all(binaries->known);
	binary = add_binary(binaries, way, map);
	g_hash_table_insert(binaries->known, g_steal_pointer(&identity), binary);
	return binary;
}

static bool holds(int fd, const struct binary *binary)
{
	struct build_id id;

	return fd >= 0 && read_build_id(fd, &id) && !memcmp(&id, &binary->build_id, sizeof(id));
}

void binary_use(struct binary *binary, s32 tid, u64 map_start, u64 map_end)
{
	g_autofree char *way = NULL;
	struct stat status;

	if (binary->used)
		return;
	binary->used = true;
	way = locate(tid, binary->path, binary->inode, map_start, map_end, &status);
	binary->fd = way ? file_open_regular(way) : -1;
	if (binary->fd >= 0 && !holds(binary->fd, binary)) {
		close(binary->fd);
		binary->fd = -1;
	}
}

bool binary_is_in_place(const struct binary *binary)
{
	struct stat here, held;

	return is_file(binary->path, binary->inode, &here) && !fstat(binary->fd, &held) &&
	       here.st_dev == held.st_dev && holds(binary->fd, binary);
}

bool binary_is_intact(const struct binary *binary)
{
	return holds(binary->fd, binary);
}

void binaries_put_build_ids(const struct binaries *binaries, struct bytes *out, bool in_pipe)
{
	if (binaries->kernel_id.size)
		put_build_id(out, in_pipe, KERNEL_NAME, &binaries->kernel_id,
			     PERF_RECORD_MISC_KERNEL);
	if (binaries->vdso_id.size)
		put_build_id(out, in_pipe, "[vdso]", &binaries->vdso_id, PERF_RECORD_MISC_USER);
	for (guint i = 0; i < binaries->all->len; i++) {
		const struct binary *binary = binaries->all->pdata[i];

		if (binary->used && binary->build_id.size)
			put_build_id(out, in_pipe, binary->path, &binary->build_id,
				     PERF_RECORD_MISC_USER);
	}
}

static bool is_cached(const struct binary *binary)
{
	g_autofree char *path = cache_path(&binary->build_id, "elf");
	int fd = file_open_regular(path);
	bool whole = holds(fd, binary); /* a hard link changes with a file that is overwritten */

	if (fd >= 0)
		close(fd);
	return whole;
}

void binaries_cache(const struct binaries *binaries, bool with_kernel, struct notes *notes)
{
	g_autoptr(GError) error = NULL;

	for (guint i = 0; !error && i < binaries->all->len; i++) {
		const struct binary *binary = binaries->all->pdata[i];

		if (binary->build_id.size && holds(binary->fd, binary) && !is_cached(binary))
			cache_add_file(binary->path, &binary->build_id, binary->fd, &error);
	}
	if (!error)
		kernel_cache(with_kernel, &error);
	if (error)
		notes_add(notes, "%s; keep the recorded binaries, or set PERF_BUILDID_DIR",
			  error->message);
}
