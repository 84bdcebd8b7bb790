/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/live-sites.h"

#include "util/base/numbering.h"
#include "util/record/clock.h"
#include "util/record/recorder/live-code.h"

/* A block takes some tens of kilobytes. When there are this many, all is forgotten. */
#define MAX_BLOCKS 2048
#define MAX_SITES 65536
/* Generated code may have been replaced by then. */
#define GENERATED_LIFETIME (500 * MILLISECOND)

/* Each cache has one of these for (binary or else program, address). */
struct known {
	const void *item; /* NULL if the code cannot be read */
	u64 expiry;
};

struct cache {
	struct table keys;
	GArray *known;
	GPtrArray *items; /* also those that have expired: sites point into blocks */
};

struct live_sites {
	struct cache blocks, sites;
	struct skids skids;
};

static struct cache cache_new(GDestroyNotify free_item)
{
	return (struct cache){ .known = cleared_array_new(struct known),
			       .items = g_ptr_array_new_with_free_func(free_item) };
}

static void cache_empty(struct cache *cache)
{
	table_clear(&cache->keys);
	g_array_set_size(cache->known, 0);
	g_ptr_array_set_size(cache->items, 0);
}

static void cache_free(struct cache *cache)
{
	table_clear(&cache->keys);
	g_array_unref(cache->known);
	g_ptr_array_unref(cache->items);
}

static struct known *cache_find(struct cache *cache, u64 owner, u64 address)
{
	return numbered_item(cache->known, struct known, number_of(&cache->keys, owner, address));
}

static void cache_set(struct cache *cache, struct known *known, void *item, u64 expiry)
{
	*known = (struct known){ item, expiry };
	if (item)
		g_ptr_array_add(cache->items, item);
}

struct live_sites *live_sites_new(struct skids skids)
{
	struct live_sites *sites = g_new0(struct live_sites, 1);

	sites->skids = skids;
	sites->blocks = cache_new((GDestroyNotify)decoded_function_free);
	sites->sites = cache_new((GDestroyNotify)sample_site_free);
	return sites;
}

void live_sites_free(struct live_sites *sites)
{
	cache_free(&sites->sites);
	cache_free(&sites->blocks);
	g_free(sites);
}

/* Where a block's calls lead. */
struct callees {
	s32 tid;
	const struct map *map;
};

static size_t read_callee(void *context, u64 address, u8 *bytes, size_t size)
{
	const struct callees *callees = context;

	return live_code_copy(callees->tid, callees->map, address, bytes, size);
}

/* The whole block around the sample, since a server is sampled all over its hot code. */
static struct decoded_function *decode_block(const struct map *map, const struct sample *sample)
{
	struct callees callees = { sample->tid, map };
	struct live_code code;
	size_t first;

	if (!live_code_read(sample->tid, map, sample->ip, &code))
		return NULL;
	first = arch_host()->find_boundary(code.bytes, code.size, sample->ip - code.start);
	return decoded_function_of(arch_host(),
				   &(struct code_bytes){ code.bytes + first, code.start + first,
							 code.size - first,
							 .source = { read_callee, &callees } });
}

/* Decoding may have begun too late for this @address, or gone out of step before it. */
static bool has_lead_up_to(const struct decoded_function *block, u64 address)
{
	return block && address >= block->start + CODE_MARGIN / 2 && instruction_at(block, address);
}

struct search {
	struct live_sites *sites;
	const struct live_thread *thread;
};

static const struct sample_site *find_site(void *context, const struct sample *sample)
{
	const struct live_thread *thread = ((struct search *)context)->thread;
	struct live_sites *sites = ((struct search *)context)->sites;
	const struct map *map = space_map_at(thread->process->space, sample->ip);
	struct known *site, *block;
	u64 owner;

	if (!map)
		return NULL;
	/* Processes that load a file at different addresses may still overlap. */
	owner = binary_of(map) ? (uintptr_t)binary_of(map) ^ (map->start - map->page_offset) << 16
			       : thread->process->program;
	site = cache_find(&sites->sites, owner, sample->ip);
	if (sample->time < site->expiry)
		return site->item;
	block = cache_find(&sites->blocks, owner, code_block_of(sample->ip));
	if (sample->time >= block->expiry || !has_lead_up_to(block->item, sample->ip))
		cache_set(&sites->blocks, block, decode_block(map, sample),
			  is_generated_code(map) ? sample->time + GENERATED_LIFETIME : NEVER);
	cache_set(&sites->sites, site,
		  block->item ? sample_site_new(block->item, sample->ip, &sites->skids) : NULL,
		  block->expiry);
	return site->item;
}

const struct sample_site *live_sites_find(struct live_sites *sites,
					  const struct live_thread *thread,
					  const struct sample *sample)
{
	struct search search = { sites, thread };
	const struct sample_site *site;
	struct sample moved;

	if (sites->blocks.items->len >= MAX_BLOCKS ||
	    MAX(sites->sites.known->len, sites->sites.items->len) >= MAX_SITES) {
		cache_empty(&sites->sites);
		cache_empty(&sites->blocks);
	}
	site = find_site(&search, sample);
	if (!sample_site_is_in_helper(site))
		return site;
	moved = *sample;
	return sample_leave_helper(&moved, site, find_site, &search);
}

u32 live_site_evaluate(const struct sample_site *site, const struct live_thread *thread,
		       const struct sample *sample, u64 *values)
{
	struct cpu_state state = { .thread_pointer = thread->thread_pointer };

	sample_general_registers(sample, arch_host(), state.registers);
	return solution_apply(&site->solution, &state, NULL, values);
}
