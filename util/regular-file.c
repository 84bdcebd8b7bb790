/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/regular-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE ((size_t)64 * 1024)

int file_open_regular(const char *path)
{
	struct stat status;

	/* Merely opening a device can act on it. Files in /proc that block claim to be empty. */
	if (stat(path, &status))
		return -1;
	if (!S_ISREG(status.st_mode) || !status.st_size) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENODATA;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* Returns 0 or an errno. */
static int append_text(GString *text, int fd, size_t limit, char filler)
{
	char chunk[CHUNK_SIZE];
	ssize_t size;

	while ((size = read(fd, chunk, sizeof(chunk))) > 0) {
		/* UTF-16 and most binary formats give themselves away at once. */
		if (!text->len && memchr(chunk, 0, MIN(size, 8)))
			return EILSEQ;
		for (char *hole = chunk; (hole = memchr(hole, 0, chunk + size - hole));)
			*hole = filler;
		if (text->len + size > limit)
			return EFBIG;
		g_string_append_len(text, chunk, size);
	}
	return size ? errno : 0;
}

char *file_read_text(int fd, size_t limit, char filler)
{
	struct stat status = { 0 };
	GString *text = NULL;
	int failure = EFBIG;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) || (u64)status.st_size <= limit) {
		text = g_string_sized_new(status.st_size);
		failure = append_text(text, fd, limit, filler);
	}
	close(fd);
	errno = failure;
	return text ? g_string_free(text, failure != 0) : NULL;
}
