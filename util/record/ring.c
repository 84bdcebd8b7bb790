/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int event_open(struct perf_event_attr *attr, s32 tid, s32 cpu, int leader)
{
	/* Linux 4.1's size has all that we need, and every perf reads it. */
	attr->size = PERF_ATTR_SIZE_VER5;
	attr->disabled = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

bool ring_map(struct ring *ring, int fd, size_t size)
{
	void *memory;

	size = MAX(size, (size_t)getpagesize()); /* which may be 64 KB */
	memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ fd, memory, size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(g_steal_pointer(&ring->control), getpagesize() + ring->size);
}

bool ring_open(struct ring *ring, struct perf_event_attr *attr, s32 tid, s32 cpu, size_t size)
{
	int fd = event_open(attr, tid, cpu, -1);

	if (fd < 0)
		return false;
	if (ring_map(ring, fd, size))
		return true;
	close(fd);
	return false;
}

void ring_close(struct ring *ring)
{
	ring_unmap(ring);
	close(ring->fd);
}

void ring_drain(const struct ring *ring, struct bytes *records)
{
	const u8 *data = (const u8 *)ring->control + getpagesize();
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	size_t start = ring->control->data_tail % ring->size;
	size_t size = head - ring->control->data_tail, first = MIN(size, ring->size - start);

	put_data(records, data + start, first);
	put_data(records, data, size - first);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}
