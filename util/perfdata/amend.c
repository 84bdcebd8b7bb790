/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The features follow the records, behind a table of their places. They move up to make room. */
#include "util/perfdata/amend.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/perfdata/private.h"

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct file_section attrs, data, event_types;
	u64 features[FEATURE_BITS / 64];
};

#define NATIVE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

static u64 count_features(const struct file_header *header)
{
	u64 count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
		count += count_bits(header->features[i]);
	return count;
}

/* Sets @tail_size to that of all that follows the records. */
static bool read_header(int fd, struct file_header *header, u64 *tail_size)
{
	struct stat status;
	u64 end;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    pread(fd, header, sizeof(*header), 0) != sizeof(*header) ||
	    header->magic != NATIVE_MAGIC || header->size != sizeof(*header) ||
	    !header->data.size || header->features[0] & BIT(FEATURE_DIR_FORMAT) ||
	    __builtin_add_overflow(header->data.offset, header->data.size, &end) ||
	    end > (u64)status.st_size)
		return false;
	*tail_size = status.st_size - end;
	return *tail_size <= MAX_SECTION_SIZE && header->attrs.offset < header->data.offset &&
	       *tail_size >= count_features(header) * sizeof(struct file_section);
}

bool recording_can_be_amended(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct file_header header;
	u64 tail_size;
	bool can = fd >= 0 && read_header(fd, &header, &tail_size);

	if (fd >= 0)
		close(fd);
	return can;
}

static bool write_at(int fd, const void *data, u64 size, u64 offset)
{
	for (u64 done = 0; done < size;) {
		ssize_t length =
			pwrite(fd, (const u8 *)data + done, size - done, (off_t)(offset + done));

		if (length <= 0)
			return false;
		done += length;
	}
	return true;
}

/* False with errno. The room is secured first, so a full disk spoils nothing. */
static bool amend(int fd, const struct bytes *records)
{
	g_autofree struct file_section *tail = NULL;
	struct file_header header;
	u64 tail_size, end;

	errno = EINVAL;
	if (!read_header(fd, &header, &tail_size))
		return false;
	end = header.data.offset + header.data.size;
	tail = g_malloc(tail_size + 1);
	if (pread(fd, tail, tail_size, (off_t)end) != (ssize_t)tail_size)
		return false;
	errno = posix_fallocate(fd, (off_t)(end + tail_size), (off_t)records->size);
	if (errno)
		return false;
	for (u64 i = 0; i < count_features(&header); i++)
		tail[i].offset += tail[i].offset >= end ? records->size : 0;
	header.data.size += records->size;
	return write_at(fd, tail, tail_size, end + records->size) &&
	       write_at(fd, records->data, records->size, end) &&
	       write_at(fd, &header, sizeof(header), 0);
}

bool recording_amend(const char *path, const struct bytes *records, GError **error)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	bool done = (fd >= 0 && amend(fd, records)) ||
		    fail(error, "cannot add to %s: %s", path, g_strerror(errno));

	if (fd >= 0)
		close(fd);
	return done;
}
