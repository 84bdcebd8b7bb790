/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's allocations and frees, from the kmem tracepoints of a recording. */
#include "util/naming/allocations.h"

#include <event-parse.h>

#include "util/perfdata/cursor.h"

#define MAGIC "\027\010\104tracing"

/* KMALLOC_MAX_SIZE on x86-64 and arm64; anything larger is damage. */
#define MAX_ALLOCATION (4 << 20)

/* Where a tracepoint has its fields. Without an address, it is not one of the allocator's. */
struct kmem_format {
	struct tep_format_field *address, *call_site, *size;
};

struct slabs {
	struct session *session;
	GArray *events;
	struct kmem_format *formats; /* for each event */
};

DEFINE_AUTO(struct tep_handle, tep_free)

static const char *take_string(struct cursor *cursor)
{
	return (const char *)cursor_take(cursor,
					 strnlen((const char *)cursor->at, cursor->left) + 1);
}

/* Each format is a size and a text. They go to @tep unless that is NULL. */
static void take_formats(struct cursor *cursor, struct tep_handle *tep, const char *system)
{
	for (u32 count = cursor_u32(cursor); count && !cursor->overrun; count--) {
		g_autofree char *text = cursor_text(cursor, cursor_u64(cursor));
		const char *print_format = tep ? strstr(text, "print fmt:") : NULL;
		g_autofree char *fields = NULL;

		if (!print_format)
			continue;
		/* Only the fields are needed, and print formats hold C that may not parse. */
		fields = g_strdup_printf("%.*sprint fmt: \"\"\n", (int)(print_format - text), text);
		tep_parse_event(tep, fields, strlen(fields), system);
	}
}

/* Parses the formats of @system in the recording's tracing data. NULL if that is damaged. */
static struct tep_handle *tracepoints_read(GBytes *tracing_data, const char *system)
{
	struct cursor cursor = cursor_over(g_bytes_get_data(tracing_data, NULL),
					   g_bytes_get_size(tracing_data), false);
	const u8 *magic = cursor_take(&cursor, strlen(MAGIC));
	AUTO(tep_free) struct tep_handle *tep = tep_alloc();
	bool big_endian;

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)))
		return NULL;
	take_string(&cursor); /* the version */
	big_endian = cursor_u8(&cursor);
	cursor.swap = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, cursor_u8(&cursor));
	cursor_u32(&cursor); /* the page size */
	for (int i = 0; i < 2; i++) {
		take_string(&cursor); /* "header_page", "header_event" */
		cursor_take(&cursor, cursor_u64(&cursor));
	}
	take_formats(&cursor, NULL, "ftrace");
	for (u32 count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
		const char *name = take_string(&cursor);

		take_formats(&cursor, name && !strcmp(name, system) ? tep : NULL, system);
	}
	return cursor.overrun ? NULL : g_steal_pointer(&tep);
}

static bool find_formats(struct slabs *slabs, struct tep_handle *tep)
{
	const struct recording *recording = slabs->session->recording;
	bool allocates = false;

	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event_attr *attr = &recording->events[i]->attr;
		struct tep_event *event = attr->type == PERF_TYPE_TRACEPOINT
						  ? tep_find_event(tep, (int)attr->config)
						  : NULL;

		if (!event)
			continue;
		slabs->formats[i] = (struct kmem_format){
			.address = tep_find_field(event, "ptr"),
			.call_site = tep_find_field(event, "call_site"),
			.size = tep_find_field(event, "bytes_alloc"),
		};
		allocates |= slabs->formats[i].size != NULL;
	}
	return allocates;
}

static u64 read_field(struct cursor raw, const struct tep_format_field *field)
{
	if (!field)
		return 0;
	cursor_take(&raw, (u32)field->offset);
	return field->size == sizeof(u32) ? cursor_u32(&raw) : cursor_u64(&raw);
}

static void read_block(void *context, G_GNUC_UNUSED unsigned int worker, struct block *block)
{
	struct slabs *slabs = context;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		const struct kmem_format *format = &slabs->formats[sample.event->index];
		struct allocation event = {
			.address = read_field(sample.raw, format->address),
			.call_site = read_field(sample.raw, format->call_site),
			.size = MIN(read_field(sample.raw, format->size), MAX_ALLOCATION),
			.pid = -1,
			.born = sample.time,
		};

		if (event.address && event.address + event.size >= event.address)
			g_array_append_val(slabs->events, event);
	}
}

void slabs_read(struct session *session, GArray *events)
{
	const struct recording *recording = session->recording;
	g_autofree struct kmem_format *formats = g_new0(struct kmem_format, recording->nr_events);
	struct slabs slabs = { session, events, formats };
	AUTO(tep_free) struct tep_handle *tep = NULL;
	g_autoptr(GError) error = NULL;

	if (!recording->tracing_data)
		return;
	tep = tracepoints_read(recording->tracing_data, "kmem");
	if (!tep)
		notes_add(
			session->notes,
			"%s: the tracepoint formats are damaged, so kernel allocations have no names",
			recording->name);
	else if (find_formats(&slabs, tep) &&
		 !session_scan_serial(session, read_block, &slabs, &error))
		notes_add(session->notes, "kernel allocations have no names: %s", error->message);
}
