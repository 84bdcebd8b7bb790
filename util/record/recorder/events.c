/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/record/ring.h"

/* A ring of 2 MB holds half a second of samples at 20 kHz, and one of 8 MB 1,000 stacks. */
#define USUAL_RING_PAGES 512
#define STACK_RING_PAGES 2048
/* On large machines the rings share 32 MB, but keep the 512 kB that any user may lock. */
#define ALL_RING_PAGES 8192
#define GRANTED_RING_PAGES 128
#define MIN_RING_PAGES 8

/* It belongs to an idle event of our own process, and so outlasts any recorded thread. */
static bool add_ring(struct events *events, s32 cpu, size_t size)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.exclude_hv = true,
		.watermark = true,
		.wakeup_watermark = size / 4,
	};
	struct ring ring;

	if (!ring_open(&ring, &attr, 0, cpu, size))
		return false;
	g_array_append_val(events->rings, ring);
	return true;
}

static bool add_rings(struct events *events, u64 pages, bool with_spare)
{
	g_array_set_size(events->rings, 0);
	for (guint i = 0; i < events->cpus->len; i++) {
		if (!add_ring(events, g_array_index(events->cpus, s32, i), pages * SMALLEST_PAGE))
			return false;
	}
	if (with_spare && !add_ring(events, -1, SPARE_RING_SIZE))
		return false;
	g_array_set_size(events->rings, events->cpus->len);
	return true;
}

static bool map_rings(struct events *events, const struct recorder_options *options, GError **error)
{
	u64 usual = options->stack_size ? STACK_RING_PAGES : USUAL_RING_PAGES, pages = usual;

	while (pages > GRANTED_RING_PAGES &&
	       pages * events->cpus->len > ALL_RING_PAGES * usual / USUAL_RING_PAGES)
		pages /= 2;
	for (pages = options->ring_pages ?: pages;
	     !add_rings(events, pages, !options->ring_pages && pages > MIN_RING_PAGES);
	     pages /= 2) {
		if (errno != EPERM && errno != ENOMEM)
			return fail(error, "cannot set up the buffers for samples: %s",
				    g_strerror(errno));
		if (options->ring_pages || pages <= MIN_RING_PAGES)
			return fail(
				error,
				"cannot lock %" PRIu64
				" pages for each CPU; give a smaller -m, or raise 'ulimit -l' or kernel.perf_event_mlock_kb",
				pages);
	}
	return true;
}

static void clear_written(void *element)
{
	struct written_event *event = element;

	g_free((char *)event->name);
	bytes_clear(&event->attr);
	bytes_clear(&event->ids);
}

struct events *events_new(GArray *cpus, const struct recorder_options *options, GError **error)
{
	struct events *events = g_new0(struct events, 1);

	events->cpus = cpus;
	events->written = g_array_new(false, false, sizeof(struct written_event));
	g_array_set_clear_func(events->written, clear_written);
	events->rings = g_array_new(false, false, sizeof(struct ring));
	g_array_set_clear_func(events->rings, (GDestroyNotify)ring_close);
	if (!map_rings(events, options, error))
		g_clear_pointer(&events, events_free);
	return events;
}

void events_free(struct events *events)
{
	g_array_unref(events->rings);
	g_array_unref(events->written);
	g_array_unref(events->cpus);
	g_free(events);
}

bool events_open(struct events *events, struct perf_event_attr *attr, s32 tid, GArray *fds,
		 struct bytes *ids)
{
	for (guint i = 0; i < events->cpus->len; i++) {
		int fd = event_open(attr, tid, g_array_index(events->cpus, s32, i), -1);
		u64 id;

		if (fd < 0)
			return false;
		g_array_append_val(fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
			  g_array_index(events->rings, struct ring, i).fd))
			return false;
		put_u64(ids, id);
	}
	return true;
}

void events_declare(struct events *events, const char *name, const struct perf_event_attr *attr,
		    const struct bytes *ids)
{
	struct written_event written = { .name = g_strdup(name) };
	struct perf_event_attr stored = *attr;

	stored.read_format = 0; /* a perf before 6.0 would refuse READ_FORMAT_LOST */
	put_data(&written.attr, &stored, stored.size);
	put_data(&written.ids, ids->data, ids->size);
	g_array_append_val(events->written, written);
}

void events_disown_stack(struct events *events)
{
	struct perf_event_attr *attr =
		(void *)g_array_index(events->written, struct written_event, 0).attr.data;

	attr->sample_type &= ~(u64)PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = 0;
}

u64 events_first_id(const struct events *events)
{
	const struct bytes *ids = &g_array_index(events->written, struct written_event, 0).ids;
	struct cursor cursor = cursor_over(ids->data, ids->size, false);

	return cursor_u64(&cursor);
}

void events_add_polls(const struct events *events, GArray *fds)
{
	for (guint i = 0; i < events->rings->len; i++) {
		struct pollfd entry = { g_array_index(events->rings, struct ring, i).fd, POLLIN,
					0 };

		g_array_append_val(fds, entry);
	}
}

void events_drain(struct events *events, struct bytes *records)
{
	for (guint i = 0; i < events->rings->len; i++)
		ring_drain(&g_array_index(events->rings, struct ring, i), records);
}
