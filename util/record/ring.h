/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf event, and the buffer through which the kernel hands over its records. */
#pragma once

#include <linux/perf_event.h>

#include "util/perfdata/bytes.h"

/*
 * Opens a disabled event on the samples' clock, and fills those members of @attr. With @tid -1 it
 * is on all threads, with @cpu -1 on all CPUs, and with @leader -1 in no group. -1 with errno if
 * the kernel refuses it.
 */
int event_open(struct perf_event_attr *attr, s32 tid, s32 cpu, int leader);

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	size_t size; /* of the data, which follow the control page */
};

/* Gives the event @fd a ring of @size bytes, a power of two. False with errno. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);
/* Both steps: an event as from event_open(), in no group, with its ring. False with errno. */
bool ring_open(struct ring *ring, struct perf_event_attr *attr, s32 tid, s32 cpu, size_t size);
void ring_close(struct ring *ring);

/* Moves all its records to the end of @records. */
void ring_drain(const struct ring *ring, struct bytes *records);
