/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a recording's files, and reads from them. */
#include <errno.h>
#include <unistd.h>

#include "util/perfdata/input-file.h"
#include "util/perfdata/private.h"

static void add_part(struct recording *recording, int fd, u64 size)
{
	struct part part = { .fd = fd, .size = size, .end = size };

	g_array_append_val(recording->priv->parts, part);
}

static bool add_file(struct recording *recording, const char *path, GError **error)
{
	struct input_file file;

	if (!input_file_open(&file, path, error))
		return false;
	add_part(recording, file.fd, file.size);
	if (recording->priv->parts->len == 1) {
		recording->written = file.written;
		if (file.kind != FILE_RECORDING && file.kind != FILE_UNKNOWN)
			return file_kind_refuse(file.kind, input_file_name(path), file.is_stream,
						error);
	}
	/* A recording names files to open and to hand to objdump, so another user's takes trust. */
	if (!file.is_stream && !recording->priv->force && file.owner && file.owner != geteuid())
		return fail(error, "%s belongs to neither you nor root; use -f to read it anyway",
			    path);
	return true;
}

bool input_open(struct recording *recording, const char *path, GError **error)
{
	g_autofree char *header = NULL;

	if (!strcmp(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
		recording->priv->folder = g_path_get_dirname(path);
		return add_file(recording, path, error);
	}
	recording->priv->folder = g_strdup(path);
	header = g_build_filename(path, "data", NULL);
	if (!g_file_test(header, G_FILE_TEST_IS_REGULAR))
		return fail(error,
			    "%s is a directory without a readable file 'data', so not a recording",
			    path);
	return add_file(recording, header, error);
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool input_open_folder(struct recording *recording, GError **error)
{
	const char *folder = recording->priv->folder;
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
	const char *name;

	if (!dir)
		return false;
	while ((name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_has_prefix(name, "data.") &&
		    g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, G_MAXUINT, NULL,
					       NULL) &&
		    g_file_test(path, G_FILE_TEST_IS_REGULAR))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
	if (!paths->len)
		return fail(error,
			    "%s: its samples are in files data.0, data.1, ... that are not in %s",
			    recording->name, folder);
	g_ptr_array_sort(paths, compare_paths);
	for (guint i = 0; i < paths->len; i++) {
		if (!add_file(recording, paths->pdata[i], error))
			return false;
	}
	return true;
}

bool input_read(const struct recording *recording, int fd, u64 offset, void *buffer, size_t size,
		GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (u8 *)buffer + done, size - done, (off_t)(offset + done));

		if (got < 0)
			return fail(error, "%s: %s", recording->name, g_strerror(errno));
		if (!got)
			return fail(error, "%s shrank while it was being read", recording->name);
		done += (size_t)got;
	}
	return true;
}
