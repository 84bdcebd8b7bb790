/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cache that serves one kind of object gives the type, if a struct of its name fits. The kernel
 * merges caches of like size under the name of the first, so a merged one gives only the bounds.
 */
#include "util/naming/kernel.h"

#include "util/base/numbering.h"
#include "util/perfdata/kernel-facts.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/types/globals.h"

struct sighted_slab {
	struct attached_slab slab;
	u64 time;
	u32 earlier; /* the index, plus 1, of the one before it for the same page; or 0 */
};

struct kernel_heap {
	struct session *session;
	struct flow_cache *flows;
	struct table pages; /* -> index in latest */
	GArray *latest;	    /* u32: as `earlier` */
	GArray *slabs;
};

struct kernel_heap *kernel_heap_new(struct session *session, struct flow_cache *flows)
{
	const GArray *stored = machine_attachments(session->machine, ATTACHMENT_KERNEL_SLAB);
	struct kernel_heap *heap = g_new(struct kernel_heap, 1);

	*heap = (struct kernel_heap){ session, flows, .latest = cleared_array_new(u32),
				      .slabs = cleared_array_new(struct sighted_slab) };
	for (guint i = 0; i < stored->len; i++) {
		const struct attachment *attachment = &g_array_index(stored, struct attachment, i);
		struct sighted_slab sighted = { .time = attachment->time };
		u32 *latest;

		if (!take_slab(attachment->data, &sighted.slab))
			continue;
		latest = numbered_item(heap->latest, u32,
				       number_of(&heap->pages, sighted.slab.page, 0));
		sighted.earlier = *latest;
		*latest = g_array_append_val(heap->slabs, sighted)->len;
	}
	return heap;
}

void kernel_heap_free(struct kernel_heap *heap)
{
	table_clear(&heap->pages);
	g_array_unref(heap->latest);
	g_array_unref(heap->slabs);
	g_free(heap);
}

/* A page is first looked up some time after it was sampled. */
static const struct attached_slab *find_slab(const struct kernel_heap *heap, u64 address, u64 time)
{
	u32 page = table_find(&heap->pages, (struct table_key){ .a = address & -SMALLEST_PAGE });
	const struct sighted_slab *all = (void *)heap->slabs->data, *sighted;

	if (page == TABLE_NONE)
		return NULL;
	sighted = &all[g_array_index(heap->latest, u32, page) - 1];
	while (sighted->time > time && sighted->earlier)
		sighted = &all[sighted->earlier - 1];
	return &sighted->slab;
}

static const struct type *find_type(const struct kernel_heap *heap,
				    const struct attached_slab *slab)
{
	struct dso *kernel = dsos_kernel(heap->session->dsos);
	const struct type *type =
		kernel && !slab->is_merged
			? catalog_find_struct(flow_cache_catalog(heap->flows, kernel),
					      slab_struct_name(slab->cache))
			: NULL;

	if (!type || type->size > slab->object_size)
		return NULL;
	return type->size == slab->object_size || type_open_end(type) != UINT64_MAX ? type : NULL;
}

bool kernel_heap_find(const struct kernel_heap *heap, const struct access *access, u64 address,
		      struct object_key *key)
{
	const struct attached_slab *slab = find_slab(heap, address, access->time);
	const struct type *type;
	u64 offset;

	if (!slab || !slab->stride || address < slab->first_object)
		return false;
	offset = (address - slab->first_object) % slab->stride;
	if (offset >= slab->object_size)
		return false;
	type = find_type(heap, slab);
	*key = (struct object_key){
		.kind = type ? DATA_TYPED : DATA_SLAB,
		.name = type ? type->name
			     : intern_take(g_strdup_printf("slab(%s, %" PRIu64 ")",
							   slab->is_merged ? "merged" : slab->cache,
							   slab->object_size)),
		.address = address - offset,
		.size = slab->object_size,
		.pointee.type = type,
	};
	return true;
}
