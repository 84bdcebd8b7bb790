/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/watchpoints.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Room for the traps of two busy words, or for half of one word's with a copy of the stack. */
#define RING_SIZE (32 << 10)
#define STACK_RING_SIZE (256 << 10)

static void close_all(struct watchpoints *points)
{
	ring_unmap(&points->ring);
	while (points->nr_fds)
		close(points->fds[--points->nr_fds]);
}

/* Where a user may lock no more, a smaller ring still shows something. */
static bool map_ring(struct watchpoints *points, const struct perf_event_attr *attr)
{
	size_t size = attr->sample_stack_user ? STACK_RING_SIZE : RING_SIZE;

	for (; !ring_map(&points->ring, points->fds[0], size); size /= 2) {
		if (size <= MAX(SMALLEST_PAGE, 4 * (size_t)attr->sample_stack_user))
			return false;
	}
	return true;
}

/* They form a group, so the others trap only while the first is armed. */
bool watchpoints_open(struct watchpoints *points, struct perf_event_attr attr, s32 tid, u64 address,
		      u8 words)
{
	*points = (struct watchpoints){ 0 };
	for (; words && points->nr_fds < NR_WATCHPOINTS; words &= words - 1) {
		int fd;

		attr.bp_addr = address + sizeof(u64) * __builtin_ctz(words);
		fd = event_open(&attr, tid, -1, points->nr_fds ? points->fds[0] : -1);
		if (fd < 0)
			break;
		points->fds[points->nr_fds++] = fd;
		points->words |= words & -words;
	}
	if (!points->nr_fds || !map_ring(points, &attr)) {
		int cause = points->nr_fds ? ENOMEM : errno;

		close_all(points);
		errno = cause;
		return false;
	}
	for (int i = 1; i < points->nr_fds; i++) {
		ioctl(points->fds[i], PERF_EVENT_IOC_SET_OUTPUT, points->fds[0]);
		ioctl(points->fds[i], PERF_EVENT_IOC_REFRESH, MAX_TRAPS);
	}
	return true;
}

void watchpoints_arm(const struct watchpoints *points)
{
	ioctl(points->fds[0], PERF_EVENT_IOC_REFRESH, MAX_TRAPS);
}

void watchpoints_disarm(const struct watchpoints *points)
{
	ioctl(points->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

u32 watchpoints_close(struct watchpoints *points, u64 id, struct bytes *records)
{
	size_t size = 0;
	NATIVE_BYTES(all);

	ring_drain(&points->ring, &all);
	for (size_t at = 0; at < all.size; at += size) {
		struct perf_event_header *header = (struct perf_event_header *)(all.data + at);

		size = header->size;
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		memcpy(header + 1, &id, sizeof(id)); /* PERF_SAMPLE_IDENTIFIER comes first */
		put_data(records, header, size);
	}
	close_all(points);
	return size ? MIN(MAX_TRAPS, (points->ring.size - 1) / size) : MAX_TRAPS;
}
