/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/program/machine/id-list.h"
#include "util/record/recorder/proc.h"

/* A ring of 2 MB holds half a second of samples at 20 kHz, and one of 8 MB 1,000 stacks. */
#define USUAL_RING_PAGES 512
#define STACK_RING_PAGES 2048
/* On large machines the rings share 128 MB, but keep the 512 kB that any user may lock. */
#define ALL_RING_PAGES 32768
#define GRANTED_RING_PAGES 128
#define MIN_RING_PAGES 8

/* It belongs to an idle event of our own process, and so outlasts any recorded thread. */
struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	size_t size; /* of the data, which follow the control page */
};

static int open_event(struct perf_event_attr *attr, s32 tid, s32 cpu)
{
	/* Linux 4.1's size has all that we need, and every perf reads it. */
	attr->size = PERF_ATTR_SIZE_VER5;
	attr->disabled = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_ring(void *element)
{
	struct ring *ring = element;

	munmap(ring->control, SMALLEST_PAGE + ring->size);
	close(ring->fd);
}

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
	struct ring ring = { .fd = open_event(&attr, 0, cpu), .size = size };

	if (ring.fd < 0)
		return false;
	ring.control =
		mmap(NULL, SMALLEST_PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
	if (ring.control == MAP_FAILED) {
		close(ring.fd);
		return false;
	}
	g_array_append_val(events->rings, ring);
	return true;
}

static bool add_rings(struct events *events, u64 pages)
{
	g_array_set_size(events->rings, 0);
	for (guint i = 0; i < events->cpus->len; i++) {
		if (!add_ring(events, g_array_index(events->cpus, s32, i), pages * SMALLEST_PAGE))
			return false;
	}
	return true;
}

static bool map_rings(struct events *events, const struct recorder_options *options, GError **error)
{
	u64 pages = options->stack_size ? STACK_RING_PAGES : USUAL_RING_PAGES;

	while (pages > GRANTED_RING_PAGES && pages * events->cpus->len > ALL_RING_PAGES)
		pages /= 2;
	for (pages = options->ring_pages ?: pages; !add_rings(events, pages); pages /= 2) {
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

static bool choose_cpus(struct events *events, const char *list, GError **error)
{
	g_autofree char *online_list = proc_read("/sys/devices/system/cpu/online");
	bool online[MAX_CPUS] = { 0 }, wanted[MAX_CPUS] = { 0 };

	if (!online_list || !id_list_parse(online_list, online, MAX_CPUS))
		return fail(error, "cannot read /sys/devices/system/cpu/online; mount sysfs");
	if (list && !id_list_parse(list, wanted, MAX_CPUS))
		return fail_usage(error, "-C: '%s' is not a list of CPUs such as 0-3,8", list);
	for (s32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (wanted[cpu] && !online[cpu])
			return fail(error, "CPU %d is not online; this machine has %s", cpu,
				    online_list);
		if (list ? wanted[cpu] : online[cpu])
			g_array_append_val(events->cpus, cpu);
	}
	return events->cpus->len ||
	       fail(error, "-C names no CPU of this machine, which has %s", online_list);
}

static void close_fd(void *fd)
{
	close(*(int *)fd);
}

static void close_event(void *element)
{
	struct live_event *event = element;

	g_array_unref(event->fds);
	g_free(event);
}

static void clear_written(void *element)
{
	struct written_event *event = element;

	g_free((char *)event->name);
	bytes_clear(&event->attr);
	bytes_clear(&event->ids);
}

struct events *events_new(const struct recorder_options *options, GError **error)
{
	struct events *events = g_new0(struct events, 1);

	events->cpus = g_array_new(false, false, sizeof(s32));
	events->targets = g_array_new(false, false, sizeof(s32));
	events->opened = g_ptr_array_new_with_free_func(close_event);
	events->written = g_array_new(false, false, sizeof(struct written_event));
	g_array_set_clear_func(events->written, clear_written);
	events->rings = g_array_new(false, false, sizeof(struct ring));
	g_array_set_clear_func(events->rings, close_ring);
	if (!choose_cpus(events, recorder_takes_cpus(options) ? options->cpus : NULL, error) ||
	    !map_rings(events, options, error))
		g_clear_pointer(&events, events_free);
	return events;
}

void events_free(struct events *events)
{
	g_ptr_array_unref(events->opened);
	g_array_unref(events->rings);
	g_array_unref(events->written);
	g_array_unref(events->targets);
	g_array_unref(events->cpus);
	g_free(events);
}

/* A target that has exited meanwhile is no failure. */
static bool open_on_target(struct events *events, struct live_event *event, s32 tid,
			   struct bytes *ids)
{
	for (guint i = 0; i < events->cpus->len; i++) {
		int fd = open_event(&event->attr, tid, g_array_index(events->cpus, s32, i));
		u64 id;

		if (fd < 0)
			return errno == ESRCH;
		g_array_append_val(event->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
			  g_array_index(events->rings, struct ring, i).fd))
			return false;
		put_u64(ids, id);
	}
	return true;
}

const struct live_event *events_add(struct events *events, const char *name,
				    const struct perf_event_attr *attr)
{
	struct live_event *event = g_new(struct live_event, 1);
	struct written_event written = { 0 };
	struct perf_event_attr stored;
	bool opened = true;

	*event = (struct live_event){ events->opened->len, *attr,
				      g_array_new(false, false, sizeof(int)) };
	g_array_set_clear_func(event->fds, close_fd);
	event->attr.sample_type |= COMMON_SAMPLE_TYPE;
	event->attr.sample_id_all = true;
	event->attr.inherit = true;
	for (guint i = 0; opened && i < events->targets->len; i++)
		opened = open_on_target(events, event, g_array_index(events->targets, s32, i),
					&written.ids);
	if (!opened || !event->fds->len) {
		int cause = errno;

		close_event(event);
		clear_written(&written);
		errno = cause;
		return NULL;
	}
	stored = event->attr;
	if (!(stored.sample_type & PERF_SAMPLE_READ))
		stored.read_format = 0; /* a perf before 6.0 would refuse READ_FORMAT_LOST */
	written.name = g_strdup(name);
	put_data(&written.attr, &stored, stored.size);
	g_array_append_val(events->written, written);
	g_ptr_array_add(events->opened, event);
	return event;
}

void events_remove_last(struct events *events)
{
	g_array_set_size(events->written, events->written->len - 1);
	g_ptr_array_set_size(events->opened, (int)events->opened->len - 1);
}

bool live_event_ioctl(const struct live_event *event, unsigned long request, const void *argument)
{
	bool done = true;

	for (guint i = 0; i < event->fds->len; i++)
		done &= !ioctl(g_array_index(event->fds, int, i), request, argument);
	return done;
}

void events_disable(struct events *events)
{
	for (guint i = 0; i < events->opened->len; i++)
		live_event_ioctl(events->opened->pdata[i], PERF_EVENT_IOC_DISABLE, NULL);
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
	for (guint i = 0; i < events->rings->len; i++) {
		const struct ring *ring = &g_array_index(events->rings, struct ring, i);
		const u8 *data = (const u8 *)ring->control + SMALLEST_PAGE;
		u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
		size_t start = ring->control->data_tail % ring->size;
		size_t size = head - ring->control->data_tail,
		       first = MIN(size, ring->size - start);

		put_data(records, data + start, first);
		put_data(records, data, size - first);
		__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	}
}

bool events_ended(struct events *events)
{
	const struct live_event *first = events->opened->pdata[0];

	for (; events->nr_ended < first->fds->len; events->nr_ended++) {
		struct pollfd entry = { .fd = g_array_index(first->fds, int, events->nr_ended) };

		if (poll(&entry, 1, 0) != 1 || !(entry.revents & POLLHUP))
			return false;
	}
	return true;
}

u64 events_first_id(const struct events *events)
{
	const struct bytes *ids = &g_array_index(events->written, struct written_event, 0).ids;
	struct cursor cursor = cursor_over(ids->data, ids->size, false);

	return cursor_u64(&cursor);
}

u64 events_count_lost(const struct events *events)
{
	const struct live_event *first = events->opened->pdata[0];
	u64 total = 0;

	for (guint i = 0; i < first->fds->len; i++) {
		struct {
			u64 count, lost;
		} values;

		if (read(g_array_index(first->fds, int, i), &values, sizeof(values)) ==
		    sizeof(values))
			total += values.lost;
	}
	return total;
}
