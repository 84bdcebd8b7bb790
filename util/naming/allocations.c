/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/allocations.h"

#include "util/base/numbering.h"
#include "util/program/symbols/die.h"

/*
 * A block is listed under the one or two stretches that hold it: of 4 kB, 256 kB, 16 MB and so on.
 */
#define FIRST_SHIFT 12
#define LEVEL_SHIFT 6
#define NR_LEVELS 5

struct allocations {
	struct session *session;
	GArray *events;	   /* struct allocation, by time */
	struct table keys; /* a stretch, or an address that was asked for -> its index in lists */
	GPtrArray *lists;  /* GPtrArray of the allocations that reach into it, by time */
};

static void read_blocks(struct allocations *allocations)
{
	const GArray *stored =
		machine_attachments(allocations->session->machine, ATTACHMENT_ALLOCATION);

	for (guint i = 0; i < stored->len; i++) {
		struct attachment attachment = g_array_index(stored, struct attachment, i);
		struct allocation event = { .pid = attachment.pid, .born = attachment.time };

		event.address = cursor_u64(&attachment.data);
		event.size = (u32)cursor_u64(&attachment.data);
		event.call_site = cursor_u64(&attachment.data);
		if (event.address + event.size >= event.address)
			g_array_append_val(allocations->events, event);
	}
}

/* Level NR_LEVELS is that of single bytes. */
static struct table_key key_of(s32 pid, u64 address, unsigned int level)
{
	return (struct table_key){ level == NR_LEVELS
					   ? address
					   : address >> (FIRST_SHIFT + LEVEL_SHIFT * level),
				   (u64)level << 32 | (u32)pid };
}

static GPtrArray *list_at(struct allocations *allocations, struct table_key key)
{
	u32 index = table_add(&allocations->keys, key);

	if (index == allocations->lists->len)
		g_ptr_array_add(allocations->lists, g_ptr_array_new());
	return allocations->lists->pdata[index];
}

static void add_to_stretches(struct allocations *allocations, struct allocation *allocation)
{
	unsigned int level = 0;
	struct table_key first, last;

	while (allocation->size > BIT(FIRST_SHIFT + LEVEL_SHIFT * level))
		level++;
	first = key_of(allocation->pid, allocation->address, level);
	last = key_of(allocation->pid, allocation->address + allocation->size - 1, level);
	g_ptr_array_add(list_at(allocations, first), allocation);
	if (last.a != first.a)
		g_ptr_array_add(list_at(allocations, last), allocation);
}

static int compare_births(const void *a, const void *b)
{
	return COMPARE(((const struct allocation *)a)->born, ((const struct allocation *)b)->born);
}

/* The next event at an address ends the allocation there, even where its free was lost. */
static void replay(struct allocations *allocations)
{
	g_autoptr(GArray) latest = cleared_array_new(struct allocation *);
	SCOPED_TABLE(addresses);

	g_array_sort(allocations->events, compare_births);
	for (guint i = 0; i < allocations->events->len; i++) {
		struct allocation *event =
			&g_array_index(allocations->events, struct allocation, i);
		struct allocation **before =
			numbered_item(latest, struct allocation *,
				      number_of(addresses, event->address, (u32)event->pid));

		if (*before)
			(*before)->died = MIN((*before)->died, event->born);
		*before = event;
		if (!event->layout)
			event->died = UINT64_MAX;
		if (event->size)
			add_to_stretches(allocations, event);
	}
}

struct allocations *allocations_read(struct session *session, const struct runtimes *runtimes)
{
	struct allocations *allocations = g_new(struct allocations, 1);

	*allocations = (struct allocations){
		session, g_array_new(false, false, sizeof(struct allocation)),
		.lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)
	};
	slabs_read(session, allocations->events);
	read_blocks(allocations);
	runtimes_list_objects(runtimes, allocations->events);
	replay(allocations);
	return allocations;
}

void allocations_free(struct allocations *allocations)
{
	table_clear(&allocations->keys);
	g_ptr_array_unref(allocations->lists);
	g_array_unref(allocations->events);
	g_free(allocations);
}

/* They lie in one array, by time. */
static int compare_places(const void *a, const void *b)
{
	return COMPARE(*(void *const *)a, *(void *const *)b);
}

static const GPtrArray *list_holders(struct allocations *allocations, s32 pid, u64 address)
{
	u32 nr_known = allocations->keys.count;
	GPtrArray *holders = list_at(allocations, key_of(pid, address, NR_LEVELS));

	if (allocations->keys.count == nr_known)
		return holders;
	for (unsigned int level = 0; level < NR_LEVELS; level++) {
		u32 index = table_find(&allocations->keys, key_of(pid, address, level));
		const GPtrArray *near =
			index == TABLE_NONE ? NULL : allocations->lists->pdata[index];

		for (guint i = 0; near && i < near->len; i++) {
			struct allocation *allocation = near->pdata[i];

			if (address - allocation->address < allocation->size)
				g_ptr_array_add(holders, allocation);
		}
	}
	g_ptr_array_sort(holders, compare_places);
	return holders;
}

static struct allocation *find_holder(struct allocations *allocations, s32 pid, u64 address,
				      u64 time)
{
	const GPtrArray *list = list_holders(allocations, pid, address);
	struct allocation *latest = NULL;

	for (guint low = 0, high = list->len; low < high;) {
		guint middle = low + (high - low) / 2;
		struct allocation *allocation = list->pdata[middle];

		if (allocation->born <= time) {
			latest = allocation;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return latest && time < latest->died ? latest : NULL;
}

bool allocations_find(struct allocations *allocations, s32 pid, u64 address, u64 time,
		      struct object_key *key)
{
	struct allocation *allocation =
		allocations->events->len ? find_holder(allocations, pid, address, time) : NULL;
	const char *kind = pid < 0 ? "slab" : "block", *holder;
	g_autofree char *site = NULL;
	const struct code *code;

	if (!allocation)
		return false;
	if (allocation->layout) {
		*key = key_of_layout(allocation->layout, allocation->address, allocation->size);
		key->lifetime = (struct lifetime){ allocation->born, allocation->died };
		return true;
	}
	code = session_code(allocations->session,
			    pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, pid, time,
			    allocation->call_site);
	allocation->caller = code;
	holder = code->symbol		 ? code->symbol->brief
		 : code->dso && pid >= 0 ? code->dso->name
					 : NULL;
	site = holder ? g_strdup_printf("%s+0x%" PRIx64, holder,
					code->offset - (code->symbol ? code->symbol->start : 0))
		      : g_strdup_printf("0x%" PRIx64, code->ip);
	*key = (struct object_key){
		.kind = pid < 0 ? DATA_SLAB : DATA_BLOCK,
		.name = intern_take(g_strdup_printf("%s(%s, %u)", kind, site, allocation->size)),
		.folded_name = intern_take(
			g_strdup_printf("%s(%s, %u)", kind, holder ?: "", allocation->size)),
		.address = allocation->address,
		.size = allocation->size,
		.allocated_at = intern_string(site),
		.allocation = allocation,
		.lifetime = { allocation->born, allocation->died },
	};
	return true;
}
