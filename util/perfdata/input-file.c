/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/input-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/perfdata/temporary.h"

/* A stream can be read only once, so the one that was peeked at waits here to be opened. */
static struct {
	char *path;
	struct input_file file;
} peeked;

static bool fail_errno(GError **error, const char *name)
{
	return fail(error, "%s: %s", name, g_strerror(errno));
}

/* Fills @buffer, which has room for a null byte more, unless the stream ends first. */
static ssize_t read_chunk(int stream, char *buffer)
{
	size_t size = 0;

	for (ssize_t got = 1; got && size < FILE_START_SIZE; size += (size_t)got) {
		got = read(stream, buffer + size, FILE_START_SIZE - size);
		if (got < 0)
			return -1;
	}
	buffer[size] = '\0';
	return (ssize_t)size;
}

/* What is going to be refused, such as /dev/zero, must not fill the disk first. */
static bool is_worth_more(const struct input_file *file)
{
	return file->kind == FILE_RECORDING ||
	       (file->kind == FILE_JSON && file->size <= (u64)MAX_SAVED_MIB << 20);
}

static bool copy_stream(struct input_file *file, int stream, const char *name, GError **error)
{
	g_autofree char *buffer = g_malloc(FILE_START_SIZE + 1);
	ssize_t size;

	file->fd = temporary_open(error);
	if (file->fd < 0) {
		g_prefix_error(error, "%s needs a temporary copy (set TMPDIR): ", name);
		return false;
	}
	do {
		size = read_chunk(stream, buffer);
		if (size < 0)
			return fail_errno(error, name);
		if (!temporary_write(file->fd, file->size, buffer, (size_t)size))
			return fail(error, "%s: cannot keep a copy in %s: %s; set TMPDIR", name,
				    g_get_tmp_dir(), g_strerror(errno));
		if (!file->size)
			file->kind = file_kind_of(buffer, (size_t)size);
		file->size += (u64)size;
	} while (size && is_worth_more(file));
	return true;
}

static bool take_file(struct input_file *file, int fd, const char *name, GError **error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(error, name);
	if (isatty(fd))
		return fail(error, "%s is a terminal; pipe a recording in, or name a file", name);
	if (!S_ISREG(status.st_mode)) {
		file->is_stream = true;
		return copy_stream(file, fd, name, error);
	}
	file->fd = duplicate_descriptor(fd);
	if (file->fd < 0)
		return fail_errno(error, name);
	file->size = (u64)status.st_size;
	file->owner = status.st_uid;
	file->written = nanoseconds_of(status.st_mtim);
	file->kind = file_kind_at(fd);
	return true;
}

const char *input_file_name(const char *path)
{
	return strcmp(path, "-") != 0 ? path : "standard input";
}

bool input_file_open(struct input_file *file, const char *path, GError **error)
{
	const char *name = input_file_name(path);
	bool is_stdin = name != path, taken;
	int fd;

	if (!g_strcmp0(path, peeked.path)) {
		g_clear_pointer(&peeked.path, g_free);
		*file = peeked.file;
		return true;
	}
	*file = (struct input_file){ .fd = -1, .is_stream = is_stdin };
	fd = is_stdin ? duplicate_descriptor(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return fail(
			error,
			"%s: no such file; name a recording, or make one with 'perf-c2c record'",
			name);
	if (fd < 0)
		return fail_errno(error, name);
	taken = take_file(file, fd, name, error);
	close(fd);
	if (!taken && file->fd >= 0)
		close(file->fd);
	return taken;
}

bool input_file_peek(const char *path, enum file_kind *kind, GError **error)
{
	*kind = FILE_UNKNOWN;
	if (!*path || (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR)))
		return true;
	g_assert(!peeked.path);
	if (!input_file_open(&peeked.file, path, error))
		return false;
	peeked.path = g_strdup(path);
	*kind = peeked.file.kind;
	return true;
}
