/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds to perf's cache in $PERF_BUILDID_DIR or ~/.debug. An entry is the folder NAME/BUILD-ID, and
 * a link to that in .build-id/.
 */
#include "util/record/recorder/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/program/symbols/formats/build-id.h"

static char *cache_root(void)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");

	return chosen && *chosen ? g_strdup(chosen)
				 : g_build_filename(g_getenv("HOME") ?: ".", ".debug", NULL);
}

char *cache_path(const struct build_id *id, const char *file)
{
	g_autofree char *root = cache_root(), *hex = build_id_text(id);

	return g_strdup_printf("%s/.build-id/%.2s/%s%s%s", root, hex, hex + 2, *file ? "/" : "",
			       file);
}

static bool fail_to_add(const char *name, GError **error)
{
	const char *cause = g_strerror(errno);
	g_autofree char *root = cache_root();

	return fail(error, "cannot add %s to the cache in %s: %s", name, root, cause);
}

static bool make_entry(const char *name, const struct build_id *id)
{
	g_autofree char *root = cache_root(), *hex = build_id_text(id);
	g_autofree char *folder = g_build_filename(root, name, hex, NULL);
	g_autofree char *target = g_build_filename("../..", name, hex, NULL);
	g_autofree char *link = cache_path(id, ""), *links = g_path_get_dirname(link);

	if (g_file_test(link, G_FILE_TEST_IS_DIR))
		return true;
	unlink(link);
	return !g_mkdir_with_parents(folder, 0755) && !g_mkdir_with_parents(links, 0755) &&
	       (!symlink(target, link) || errno == EEXIST);
}

static bool copy_file(int from, const char *path)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	struct stat status;
	ssize_t copied;
	off_t offset = 0;
	int to;

	if (fstat(from, &status))
		return false;
	to = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)(status.st_mode & 0755) | 0600);
	if (to < 0)
		return false;
	while ((copied = sendfile(to, from, &offset, G_MAXINT32)) > 0)
		continue;
	if (!close(to) && !copied && !rename(temporary, path))
		return true;
	unlink(temporary);
	return false;
}

bool cache_add_file(const char *name, const struct build_id *id, int fd, GError **error)
{
	g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = cache_path(id, "elf");

	return (make_entry(name, id) &&
		(!linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ||
		 copy_file(fd, path))) ||
	       fail_to_add(name, error);
}

bool cache_add_bytes(const char *name, const struct build_id *id, const char *file,
		     const void *bytes, size_t size, GError **error)
{
	g_autofree char *path = cache_path(id, file);

	/* The kernel's addresses are for the user who could read them. */
	return (make_entry(name, id) &&
		g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
					 0600, NULL)) ||
	       fail_to_add(name, error);
}
