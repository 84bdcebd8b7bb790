/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/slabs.h"

#include "util/code.h"
#include "util/naming/tracepoints.h"
#include "util/symbols/types/die.h"

/* KMALLOC_MAX_SIZE on x86-64 and arm64; anything larger is damage. */
#define MAX_ALLOCATION (4 << 20)

struct allocation {
	u64 address, call_site;
	u64 born, died;
	u32 size; /* 0 for a free, which is only an event */
};

/* Where a tracepoint has its fields. Without an address, it is not one of the allocator's. */
struct kmem_format {
	struct tep_format_field *address, *call_site, *size;
};

struct slabs {
	struct session *session;
	GArray *events;		     /* struct allocation, by time */
	GHashTable *by_page;	     /* GPtrArray of the allocations that reach into it, by time */
	GHashTable *by_byte;	     /* the same for each address that was asked for */
	struct kmem_format *formats; /* during the scan, for each event */
};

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
			.born = sample.time,
			.died = UINT64_MAX,
		};

		if (event.address && event.address + event.size >= event.address)
			g_array_append_val(slabs->events, event);
	}
}

static int compare_births(const void *a, const void *b)
{
	return COMPARE(((const struct allocation *)a)->born, ((const struct allocation *)b)->born);
}

static GHashTable *new_lists(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void add_to_pages(struct slabs *slabs, struct allocation *allocation)
{
	u64 last = (allocation->address + allocation->size - 1) / SMALLEST_PAGE;

	for (u64 page = allocation->address / SMALLEST_PAGE; page <= last; page++) {
		GPtrArray *list = g_hash_table_lookup(slabs->by_page, GSIZE_TO_POINTER(page));

		if (!list) {
			list = g_ptr_array_new();
			g_hash_table_insert(slabs->by_page, GSIZE_TO_POINTER(page), list);
		}
		g_ptr_array_add(list, allocation);
	}
}

/* The next event at an address ends the allocation there, even where its free was lost. */
static void replay(struct slabs *slabs)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal);

	g_array_sort(slabs->events, compare_births);
	for (guint i = 0; i < slabs->events->len; i++) {
		struct allocation *event = &g_array_index(slabs->events, struct allocation, i);
		struct allocation *before = g_hash_table_lookup(latest, &event->address);

		if (before)
			before->died = event->born;
		g_hash_table_insert(latest, &event->address, event);
		if (event->size)
			add_to_pages(slabs, event);
	}
}

struct slabs *slabs_read(struct session *session)
{
	const struct recording *recording = session->recording;
	g_autofree struct kmem_format *formats = g_new0(struct kmem_format, recording->nr_events);
	struct slabs *slabs = g_new0(struct slabs, 1);
	AUTO(tep_free) struct tep_handle *tep = NULL;
	g_autoptr(GError) error = NULL;

	*slabs = (struct slabs){ session, g_array_new(false, false, sizeof(struct allocation)),
				 new_lists(), new_lists(), formats };
	if (recording->tracing_data) {
		tep = tracepoints_read(recording->tracing_data, "kmem");
		if (!tep)
			notes_add(
				session->notes,
				"%s: the tracepoint formats are damaged, so kernel allocations have no names",
				recording->name);
	}
	if (tep && find_formats(slabs, tep)) {
		if (session_scan_serial(session, read_block, slabs, &error))
			replay(slabs);
		else
			notes_add(session->notes, "kernel allocations have no names: %s",
				  error->message);
	}
	slabs->formats = NULL;
	return slabs;
}

void slabs_free(struct slabs *slabs)
{
	g_hash_table_unref(slabs->by_byte);
	g_hash_table_unref(slabs->by_page);
	g_array_unref(slabs->events);
	g_free(slabs);
}

static const GPtrArray *list_allocations(struct slabs *slabs, u64 address)
{
	GPtrArray *page =
		g_hash_table_lookup(slabs->by_page, GSIZE_TO_POINTER(address / SMALLEST_PAGE));
	GPtrArray *list = g_hash_table_lookup(slabs->by_byte, GSIZE_TO_POINTER(address));

	if (list || !page)
		return list;
	list = g_ptr_array_new();
	for (guint i = 0; i < page->len; i++) {
		struct allocation *allocation = page->pdata[i];

		if (address - allocation->address < allocation->size)
			g_ptr_array_add(list, allocation);
	}
	g_hash_table_insert(slabs->by_byte, GSIZE_TO_POINTER(address), list);
	return list;
}

static const struct allocation *find_allocation(struct slabs *slabs, u64 address, u64 time)
{
	const GPtrArray *list = list_allocations(slabs, address);
	const struct allocation *latest = NULL;

	for (guint low = 0, high = list ? list->len : 0; low < high;) {
		guint middle = low + (high - low) / 2;
		const struct allocation *allocation = list->pdata[middle];

		if (allocation->born <= time) {
			latest = allocation;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return latest && time < latest->died ? latest : NULL;
}

bool slabs_find(struct slabs *slabs, u64 address, u64 time, struct object_key *key)
{
	const struct allocation *allocation = find_allocation(slabs, address, time);
	g_autofree char *site = NULL;
	const struct code *code;

	if (!allocation)
		return false;
	code = session_code(slabs->session, PERF_RECORD_MISC_KERNEL, -1, allocation->born,
			    allocation->call_site);
	site = code->symbol ? g_strdup_printf("%s+0x%" PRIx64, code->symbol->brief,
					      code->offset - code->symbol->start)
			    : g_strdup_printf("0x%" PRIx64, code->ip);
	*key = (struct object_key){
		.kind = DATA_SLAB,
		.name = intern_take(g_strdup_printf("slab(%s, %u)", site, allocation->size)),
		.folded_name = intern_take(g_strdup_printf(
			"slab(%s, %u)", code->symbol ? code->symbol->brief : "", allocation->size)),
		.address = allocation->address,
		.size = allocation->size,
		.allocated_at = g_intern_string(site),
	};
	return true;
}
