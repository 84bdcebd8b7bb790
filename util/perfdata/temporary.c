/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SHARE_OF_DISK 2 /* a half of what is free */
#define SHARE_OF_MEMORY 8

int duplicate_descriptor(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int temporary_open(GError **error)
{
	g_autofree char *path = NULL;
	int first = g_file_open_tmp("perf-c2c-XXXXXX", &path, error);
	int fd;

	if (first < 0)
		return -1;
	unlink(path);
	fd = duplicate_descriptor(first);
	if (fd < 0)
		fail(error, "%s: %s", path, g_strerror(errno));
	close(first);
	return fd;
}

bool temporary_write(int fd, u64 offset, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t more =
			pwrite(fd, (const u8 *)data + done, size - done, (off_t)(offset + done));

		if (more < 0)
			return false;
		done += (size_t)more;
	}
	return true;
}

u64 temporary_room(int fd)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);
	struct statvfs disk;
	struct rlimit limit;

	if (fstatvfs(fd, &disk) || getrlimit(RLIMIT_FSIZE, &limit))
		return 0;
	return MIN(MIN((u64)disk.f_bavail * disk.f_frsize / SHARE_OF_DISK, limit.rlim_cur),
		   memory / SHARE_OF_MEMORY);
}
