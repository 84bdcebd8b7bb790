/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/regular-file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE ((size_t)64 * 1024)

static s64 stamp_time(struct statx_timestamp time)
{
	return nanoseconds_of((struct timespec){ time.tv_sec, time.tv_nsec });
}

struct file_stamp file_stamp_of(int fd)
{
	/* The request is declared for a long, but file systems store an int. */
	u32 generation[2] = { 0 };
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status))
		return (struct file_stamp){ 0 };
	return (struct file_stamp){
		.major = status.stx_dev_major,
		.minor = status.stx_dev_minor,
		.inode = status.stx_ino,
		.generation = ioctl(fd, FS_IOC_GETVERSION, generation) ? 0 : generation[0],
		.nr_links = status.stx_nlink,
		.born = status.stx_mask & STATX_BTIME ? stamp_time(status.stx_btime) : 0,
		.modified = stamp_time(status.stx_mtime),
		.changed = stamp_time(status.stx_ctime),
	};
}

bool file_was_rewritten(const char *path, const struct file_stamp *stamp)
{
	struct stat now;

	return !stat(path, &now) && now.st_ino == stamp->inode &&
	       nanoseconds_of(now.st_mtim) != stamp->modified;
}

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
