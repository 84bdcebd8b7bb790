/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a recording's files, and makes sure that each can be read more than once. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/data/private.h"

#define COPY_SIZE (1 << 18)
#define MAGIC_START "PERF"
#define SWAPPED_MAGIC_START "2ELI"

static bool fail_errno(GError **error, const char *name)
{
	return fail(error, "%s: %s", name, g_strerror(errno));
}

static struct part *add_part(struct recording *recording, int fd, u64 size)
{
	GArray *parts = recording->priv->parts;
	struct part part = { .fd = fd, .size = size, .end = size };

	g_array_append_val(parts, part);
	return &g_array_index(parts, struct part, parts->len - 1);
}

static bool write_all(int fd, const char *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= (size_t)done) {
		done = write(fd, data, size);
		if (done < 0)
			return false;
	}
	return true;
}

static bool may_be_recording(const char *start, size_t size)
{
	size = MIN(size, strlen(MAGIC_START));
	return !memcmp(start, MAGIC_START, size) || !memcmp(start, SWAPPED_MAGIC_START, size);
}

/* Where stdout is closed, a file would take its number, and the report would go into that file. */
static int duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int open_nameless_file(GError **error)
{
	g_autofree char *path = NULL;
	int first = g_file_open_tmp("perf-c2c-XXXXXX", &path, error);
	int fd;

	if (first < 0)
		return -1;
	unlink(path);
	fd = duplicate(first);
	if (fd < 0)
		fail_errno(error, path);
	close(first);
	return fd;
}

/* A stream goes to a nameless temporary file, since every command scans it at least twice. */
static bool copy_stream(struct recording *recording, struct part *part, GError **error)
{
	g_autofree char *buffer = g_malloc(COPY_SIZE);
	int stream = part->fd;
	bool copied = true;
	ssize_t size;

	part->fd = open_nameless_file(error);
	if (part->fd < 0) {
		part->fd = stream;
		g_prefix_error(error, "%s needs a temporary copy (set TMPDIR): ", recording->name);
		return false;
	}

	while (copied && (size = read(stream, buffer, COPY_SIZE)) != 0) {
		bool is_start = !part->size;

		if (size < 0)
			copied = fail_errno(error, recording->name);
		else if (!write_all(part->fd, buffer, (size_t)size))
			copied = fail(error, "%s: cannot keep a copy in %s: %s; set TMPDIR",
				      recording->name, g_get_tmp_dir(), g_strerror(errno));
		else
			part->size += (u64)size;
		/* Do not fill the disk from /dev/zero: the header check will refuse it. */
		if (copied && is_start && !may_be_recording(buffer, (size_t)size))
			break;
	}
	close(stream);
	part->end = part->size;
	return copied;
}

static bool add_file(struct recording *recording, const char *path, GError **error)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? duplicate(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	const char *name = is_stdin ? recording->name : path;
	struct stat status;
	struct part *part;

	if (fd < 0 && errno == ENOENT)
		return fail(
			error,
			"%s: no such file; name a recording, or make one with 'perf-c2c record'",
			name);
	if (fd < 0)
		return fail_errno(error, name);
	part = add_part(recording, fd, 0);
	if (fstat(fd, &status))
		return fail_errno(error, name);
	if (isatty(fd))
		return fail(error, "%s is a terminal; pipe a recording in, or name a file", name);
	if (!S_ISREG(status.st_mode))
		return copy_stream(recording, part, error);

	/* A recording names files to open and to hand to objdump, so another user's takes trust. */
	if (!is_stdin && !recording->priv->force && status.st_uid && status.st_uid != geteuid())
		return fail(error, "%s belongs to neither you nor root; use -f to read it anyway",
			    name);
	part->size = part->end = (u64)status.st_size;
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

bool input_read(const struct recording *recording, const struct part *part, u64 offset,
		void *buffer, size_t size, GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(part->fd, (u8 *)buffer + done, size - done, (off_t)(offset + done));

		if (got < 0)
			return fail_errno(error, recording->name);
		if (!got)
			return fail(error, "%s shrank while it was being read", recording->name);
		done += (size_t)got;
	}
	return true;
}
