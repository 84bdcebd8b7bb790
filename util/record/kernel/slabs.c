/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows an address to its page, and that to its slab cache, as virt_to_slab() does. BTF tells
 * where the members are. The kernel runs on meanwhile, so a cache counts only if the list of all
 * caches has it.
 */
#include <bpf/btf.h>

#include "util/arch/kernel.h"
#include "util/base/numbering.h"
#include "util/perfdata/kernel-facts.h"
#include "util/record/kernel/snapshot.h"

/* A page that stays busy is looked up again this often, as it may have been reused. */
#define LOOKUP_INTERVAL (100 * MILLISECOND)
#define MAX_PAGES 65536
#define MAX_CACHES 4096
#define MAX_NESTING 8

enum member {
	PAGE_HEAD,
	SLAB_CACHE,
	CACHE_STRIDE,
	CACHE_OBJECT_SIZE,
	CACHE_PADDING,
	CACHE_USERS,
	CACHE_NAME,
	CACHE_LIST,
	NR_MEMBERS
};

struct page_use {
	s32 first_tid;
	bool is_shared;
	u64 next_lookup;
	u64 stored_cache, stored_start;
};

struct slab_finder {
	struct recorder *recorder;
	struct kernel_image *image;
	bool is_usable;
	u64 offsets[NR_MEMBERS], page_struct_size, page_array, direct_map;
	struct table caches; /* their addresses */
	struct table pages;  /* -> index in uses */
	GArray *uses;
	GHashTable *structs;
};

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_NESTING */
static bool find_member(const struct btf *btf, s32 id, const char *name, u64 *offset, int depth)
{
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (u32 i = 0; type && btf_is_composite(type) && depth < MAX_NESTING && i < btf_vlen(type);
	     i++) {
		const struct btf_member *member = &btf_members(type)[i];

		*offset = 0;
		if (member->name_off
			    ? !g_strcmp0(btf__name_by_offset(btf, member->name_off), name)
			    : find_member(btf, (s32)member->type, name, offset, depth + 1)) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return true;
		}
	}
	return false;
}

/* 0 if it cannot be read. */
static u64 read_word(const struct slab_finder *finder, u64 address)
{
	u64 word;

	return kernel_read(finder->image, address, &word, sizeof(word)) ? word : 0;
}

static u32 read_cache_number(const struct slab_finder *finder, u64 cache, enum member member)
{
	u32 number;

	return kernel_read(finder->image, cache + finder->offsets[member], &number, sizeof(number))
		       ? number
		       : 0;
}

static void list_caches(struct slab_finder *finder)
{
	const struct range *head = symtab_find_name(finder->image->symtab, "slab_caches");

	for (u64 link = head ? read_word(finder, head->start) : 0, left = MAX_CACHES;
	     link && link != head->start && left--; link = read_word(finder, link))
		number_of(&finder->caches, link - finder->offsets[CACHE_LIST], 0);
}

/* Only SLUB has all these members. Before Linux 5.17, a slab is described by its struct page. */
static bool prepare(struct slab_finder *finder)
{
	static const char *const members[NR_MEMBERS][3] = {
		[PAGE_HEAD] = { "compound_head", "page" },
		[SLAB_CACHE] = { "slab_cache", "slab", "page" },
		[CACHE_STRIDE] = { "size", "kmem_cache" },
		[CACHE_OBJECT_SIZE] = { "object_size", "kmem_cache" },
		[CACHE_PADDING] = { "red_left_pad", "kmem_cache" },
		[CACHE_USERS] = { "refcount", "kmem_cache" },
		[CACHE_NAME] = { "name", "kmem_cache" },
		[CACHE_LIST] = { "list", "kmem_cache" },
	};
	const struct kernel_abi *abi = arch_host()->kernel;
	struct kernel_image *image = finder->image;
	const struct btf *btf = kernel_types(image, image->parts->pdata[0]);

	if (!btf || !abi->page_array ||
	    !kernel_read_variable(image, abi->page_array, &finder->page_array, sizeof(u64)) ||
	    !kernel_read_variable(image, abi->direct_map, &finder->direct_map, sizeof(u64)))
		return false;
	for (int i = 0; i < NR_MEMBERS; i++) {
		bool found = false;

		for (int holder = 1; !found && holder < 3 && members[i][holder]; holder++)
			found = find_member(
				btf,
				btf__find_by_name_kind(btf, members[i][holder], BTF_KIND_STRUCT),
				members[i][0], &finder->offsets[i], 0);
		if (!found)
			return false;
	}
	finder->page_struct_size =
		btf__type_by_id(btf, btf__find_by_name_kind(btf, "page", BTF_KIND_STRUCT))->size;
	list_caches(finder);
	return finder->page_struct_size;
}

struct slab_finder *slab_finder_new(struct recorder *recorder, struct kernel_image *image)
{
	struct slab_finder *finder = g_new(struct slab_finder, 1);

	*finder = (struct slab_finder){ recorder, image, .uses = cleared_array_new(struct page_use),
					.structs = g_hash_table_new(g_str_hash, g_str_equal) };
	finder->is_usable = image && prepare(finder);
	return finder;
}

void slab_finder_free(struct slab_finder *finder)
{
	table_clear(&finder->caches);
	table_clear(&finder->pages);
	g_array_unref(finder->uses);
	g_hash_table_unref(finder->structs);
	g_free(finder);
}

GHashTable *slab_finder_structs(const struct slab_finder *finder)
{
	return finder->structs;
}

/* Returns the cache of the slab that has @page, or 0, and sets @start to where that slab does. */
static u64 find_cache(const struct slab_finder *finder, u64 page, u64 *start)
{
	u64 descriptor = finder->page_array +
			 (page - finder->direct_map) / SMALLEST_PAGE * finder->page_struct_size;
	u64 head = read_word(finder, descriptor + finder->offsets[PAGE_HEAD]), cache;

	/* A page that is not the first of its slab points to that one, plus 1. */
	descriptor = head & 1 ? head - 1 : descriptor;
	cache = read_word(finder, descriptor + finder->offsets[SLAB_CACHE]);
	*start = finder->direct_map +
		 (descriptor - finder->page_array) / finder->page_struct_size * SMALLEST_PAGE;
	return *start <= page && table_find(&finder->caches, (struct table_key){ .a = cache }) !=
					 TABLE_NONE
		       ? cache
		       : 0;
}

static void store(struct slab_finder *finder, u64 page, u64 cache, u64 start)
{
	struct attached_slab slab = { page, .cache = "" };
	char name[64] = "";
	NATIVE_BYTES(data);

	if (cache) {
		kernel_read(finder->image, read_word(finder, cache + finder->offsets[CACHE_NAME]),
			    name, sizeof(name) - 1);
		slab = (struct attached_slab){
			.page = page,
			.first_object = start + read_cache_number(finder, cache, CACHE_PADDING),
			.stride = read_cache_number(finder, cache, CACHE_STRIDE),
			.object_size = read_cache_number(finder, cache, CACHE_OBJECT_SIZE),
			.is_merged = (s32)read_cache_number(finder, cache, CACHE_USERS) > 1,
			.cache = intern_string(name),
		};
	}
	if (cache && !slab.is_merged)
		g_hash_table_add(finder->structs, (void *)slab_struct_name(slab.cache));
	put_slab(&data, &slab);
	recorder_attach(finder->recorder, ATTACHMENT_KERNEL_SLAB, -1, -1, recorder_now(), &data);
}

void slab_finder_see(struct slab_finder *finder, const struct sample *sample, u64 address)
{
	u64 page = address - address % SMALLEST_PAGE, cache, start;
	struct page_use *use;

	if (!finder->is_usable || page < finder->direct_map)
		return;
	if (finder->pages.count == MAX_PAGES) {
		table_empty(&finder->pages);
		g_array_set_size(finder->uses, 0);
	}
	use = numbered_item(finder->uses, struct page_use, number_of(&finder->pages, page, 0));
	use->first_tid = use->first_tid ?: sample->tid;
	use->is_shared |= use->first_tid != sample->tid;
	if (!use->is_shared || sample->time < use->next_lookup)
		return;
	cache = find_cache(finder, page, &start);
	if (!use->next_lookup || cache != use->stored_cache ||
	    (cache && start != use->stored_start))
		store(finder, page, cache, start);
	use->next_lookup = sample->time + LOOKUP_INTERVAL;
	use->stored_cache = cache;
	use->stored_start = start;
}
