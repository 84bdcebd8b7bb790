/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/section-cache.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/perfdata/temporary.h"

/* Bytes. A smaller section unpacks in about a millisecond. */
#define WORTH_KEEPING (1 << 20)
/* Bytes of all sections together: a few versions of a JVM's or a database's. */
#define MAX_CACHE_SIZE (UINT64_C(2) << 30)
/* So many packed bytes go into a name. Those at the end hold the format's own checksum, if any. */
#define NAMING_BYTES ((size_t)64 << 10)

struct entry {
	char *path;
	u64 size;
	s64 used;
};

/* The build id alone would not do: dwz and strip rewrite sections, and leave it as it is. */
char *section_cache_path(const struct elf_file *file, const char *section, const u8 *packed,
			 size_t size, u64 plain_size)
{
	size_t nr_naming = MIN(size, NAMING_BYTES);
	g_autofree char *id = NULL, *name = NULL;

	if (plain_size < WORTH_KEEPING || !file->build_id.size ||
	    g_getenv("PERF_C2C_NO_DWARF_CACHE"))
		return NULL;
	id = build_id_text(&file->build_id);
	name = g_strdup_printf("%s-%zx-%08x%.32s", id, size,
			       libdeflate_crc32(0, packed + size - nr_naming, nr_naming), section);
	return g_build_filename(g_get_user_cache_dir(), "perf-c2c", "dwarf",
				g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS "-.", '_'), NULL);
}

GBytes *section_cache_find(const char *path, u64 plain_size)
{
	g_autoptr(GMappedFile) mapped = NULL;
	int fd = file_open_regular(path);
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_uid == geteuid() &&
	    (u64)status.st_size == plain_size) {
		mapped = g_mapped_file_new_from_fd(fd, true, NULL);
		futimens(fd, NULL);
	}
	close(fd);
	return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* Under sudo, HOME may be the user's, who could not remove what root leaves there. */
static bool is_ours(const char *folder)
{
	g_autofree char *parent = g_path_get_dirname(folder);
	struct stat status;

	if (!stat(folder, &status))
		return status.st_uid == geteuid();
	return strcmp(parent, folder) != 0 && is_ours(parent);
}

static bool make_folder(const char *folder)
{
	g_autofree char *parent = g_path_get_dirname(folder);

	/* Other users may have to load the library of `record --alloc` from the parent. */
	return is_ours(folder) && !g_mkdir_with_parents(parent, 0755) &&
	       !g_mkdir_with_parents(folder, 0700);
}

static void clear_entry(void *entry)
{
	g_free(((struct entry *)entry)->path);
}

static int newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct entry *)b)->used, ((const struct entry *)a)->used);
}

static void make_room(const char *folder, u64 size)
{
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

	g_array_set_clear_func(entries, clear_entry);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		struct entry entry = { .path = g_build_filename(folder, name, NULL) };
		struct stat status;

		if (!lstat(entry.path, &status)) {
			entry.size = (u64)status.st_size;
			entry.used = nanoseconds_of(status.st_mtim);
		}
		g_array_append_val(entries, entry);
	}
	g_array_sort(entries, newest_first);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		size += entry->size;
		if (size > MAX_CACHE_SIZE)
			unlink(entry->path);
	}
}

/* The file gets its name only once it is on the disk, so no crash leaves a part of one. */
void section_cache_add(const char *path, GBytes *plain)
{
	g_autofree char *folder = g_path_get_dirname(path), *unnamed = NULL;
	int fd = make_folder(folder) ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600) : -1;
	size_t size;
	const void *bytes = g_bytes_get_data(plain, &size);

	if (fd < 0)
		return;
	unlink(path);
	make_room(folder, size);
	unnamed = g_strdup_printf("/proc/self/fd/%d", fd);
	if (size <= temporary_room(fd) && temporary_write(fd, 0, bytes, size) && !fdatasync(fd))
		linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
	close(fd);
}
