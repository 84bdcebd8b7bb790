/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/places.h"

#include <gelf.h>
#include <sys/mman.h>

#include "util/naming/allocations.h"
#include "util/naming/kernel.h"
#include "util/naming/thread-locals.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/types/globals.h"

#define MAX_STEPS_TO_CODE 256 /* edges of maps between an object's data and its code */
/* Linux puts the heap up to this far past the program, at random, and libraries above that. */
#define MAX_HEAP_DISTANCE BIT(30)
#define LARGEST_PAGE (64 << 10)

/* A loaded executable, library, module or kernel. */
struct image {
	struct dso *dso; /* NULL for none */
	u64 bias;	 /* run-time address minus link address */
};

/* A data map, or where the recording has none, a page. */
struct region {
	const struct map *map;
	u64 page;
	s32 pid;
	struct image image; /* the one that may reach into it */
	const char *name;   /* interned */
};

struct places {
	struct session *session;
	struct flow_cache *flows;
	GHashTable *regions;
	GHashTable *variables;		     /* struct variable -> struct origin */
	struct allocations *allocations;     /* read on first use */
	struct runtimes *runtimes;	     /* the same */
	struct thread_locals *thread_locals; /* the same */
	struct kernel_heap *kernel_heap;     /* the same */
};

static guint hash_region(const void *key)
{
	const struct region *region = key;

	return g_direct_hash(region->map) ^ g_int64_hash(&region->page) ^ region->pid;
}

static gboolean same_region(const void *a, const void *b)
{
	const struct region *first = a, *second = b;

	return first->map == second->map && first->page == second->page &&
	       first->pid == second->pid;
}

struct places *places_new(struct session *session, struct flow_cache *flows)
{
	struct places *places = g_new0(struct places, 1);

	places->session = session;
	places->flows = flows;
	places->regions = g_hash_table_new_full(hash_region, same_region, g_free, NULL);
	places->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return places;
}

void places_free(struct places *places)
{
	g_clear_pointer(&places->allocations, allocations_free);
	g_clear_pointer(&places->runtimes, runtimes_free);
	g_clear_pointer(&places->thread_locals, thread_locals_free);
	g_clear_pointer(&places->kernel_heap, kernel_heap_free);
	g_hash_table_unref(places->variables);
	g_hash_table_unref(places->regions);
	g_free(places);
}

static bool holds_code(const struct map *map)
{
	enum dso_kind kind = map->dso->origin.kind;

	return kind == DSO_KERNEL || kind == DSO_MODULE ||
	       (dso_is_file(map->dso) && (map->protection & PROT_EXEC));
}

/*
 * An object's data follows its code. Only the map of the code is sure to be recorded, and to say
 * where the object lies: .bss is anonymous memory, and the kernel's map ends with its text.
 */
static struct image find_image(struct places *places, const struct access *access, u8 mode,
			       const struct map *data, u64 address)
{
	for (int step = 0; step < MAX_STEPS_TO_CODE; step++) {
		struct map_extent extent = machine_find_live_extent(
			places->session->machine, mode, access->pid, access->time, address);
		const struct map *map = extent.map;
		u64 link;

		if (map && holds_code(map)) {
			if ((data && dso_is_file(data->dso) &&
			     strcmp(data->dso->long_name, map->dso->long_name)) ||
			    !dso_code_map_address(map->dso, map->file_offset, &link))
				break;
			return (struct image){ map->dso, map->start - link };
		}
		if (!extent.first_address)
			break;
		address = extent.first_address - 1;
	}
	return (struct image){ 0 };
}

/* The link address at which the last segment of @dso ends. */
static u64 image_end(struct dso *dso)
{
	GElf_Phdr segment;
	u64 end = 0;

	for (int i = 0; dso_elf(dso) && gelf_getphdr(dso_elf(dso), i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			end = MAX(end, segment.p_vaddr + segment.p_memsz);
	return end;
}

/* They take the top eighth of the address space, or less. */
static u64 libraries_start(const struct session *session)
{
	const struct arch *arch = arch_of_elf_machine(recording_elf_machine(session->recording));

	return (arch_decodes(arch) ? arch->user_limit : BIT(47)) / 8 * 7;
}

/*
 * The kernel reports the heap's first stretch before it moves the break, and so as anonymous. The
 * heap is the first map after the program, which lies far below the libraries.
 */
static bool is_heap(struct places *places, const struct access *access, const struct region *region)
{
	u64 start = region->map->start, end;
	struct map_extent gap;

	if (!region->image.dso || !image_end(region->image.dso) ||
	    start >= libraries_start(places->session))
		return false;
	end = image_end(region->image.dso) + region->image.bias;
	gap = machine_find_live_extent(places->session->machine, PERF_RECORD_MISC_USER, access->pid,
				       access->time, start - 1);
	return start >= end && start - end <= MAX_HEAP_DISTANCE &&
	       (gap.map ? start : gap.first_address) < end + LARGEST_PAGE;
}

/* The kernel backs shared memory that has no name with a file of its own. */
static bool is_nameless(const struct map *map)
{
	const char *path = map->dso->origin.path;

	return g_str_has_prefix(path, "//anon") || g_str_has_prefix(path, "/dev/zero") ||
	       g_str_has_prefix(path, "/anon_hugepage") || g_str_has_prefix(path, "/SYSV") ||
	       map->dso->origin.kind == DSO_JIT;
}

static const char *name_mapping(struct places *places, const struct access *access,
				const struct region *region)
{
	const struct map *map = region->map;

	if (!map)
		return intern_string("[unknown]");
	if (!is_nameless(map))
		return intern_string(map->dso->name);
	if (map->shared)
		return intern_string("[shared memory]");
	return intern_string(is_heap(places, access, region) ? "[heap]" : "[anon]");
}

static const struct region *find_region(struct places *places, const struct access *access, u8 mode,
					u64 address)
{
	struct region wanted = { .pid = mode == PERF_RECORD_MISC_KERNEL ? -1 : access->pid },
		      *region;

	wanted.map = machine_find_live_extent(places->session->machine, mode, access->pid,
					      access->time, address)
			     .map;
	wanted.page = wanted.map ? 0 : address / SMALLEST_PAGE;
	region = g_hash_table_lookup(places->regions, &wanted);
	if (!region) {
		wanted.image = find_image(places, access, mode, wanted.map, address);
		wanted.name = name_mapping(places, access, &wanted);
		region = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(places->regions, region);
	}
	return region;
}

static const struct origin *origin_of_global(struct places *places, const struct variable *variable)
{
	struct origin *origin = g_hash_table_lookup(places->variables, variable);

	if (!origin) {
		origin = g_new(struct origin, 1);
		*origin = (struct origin){ variable->name, variable->type, variable->die, false };
		g_hash_table_insert(places->variables, (void *)variable, origin);
	}
	return origin;
}

static struct object_key key_of_variable(struct places *places, const struct variable *variable,
					 const struct image *image)
{
	return (struct object_key){
		.kind = DATA_VARIABLE,
		.name = variable->name,
		.address = variable->address - variable->offset + image->bias,
		.size = MAX(variable->type->size, variable->size),
		.dso = image->dso,
		.pointee = { .type = variable->type, .origin = origin_of_global(places, variable) },
	};
}

static bool find_thread_local(struct places *places, const struct site *site,
			      const struct access *access, u64 address, struct object_key *key)
{
	struct thread_local_block block;
	const struct variable *variable;

	if (!places->thread_locals)
		places->thread_locals = thread_locals_new(places->session);
	if (!thread_locals_find(places->thread_locals, access, address, &block))
		return false;
	variable = catalog_find_thread_local(flow_cache_catalog(places->flows, block.program),
					     address - block.start,
					     site->code->dso == block.program ? site->address : 0);
	if (variable && variable->type->kind != TYPE_OPAQUE)
		*key = key_of_variable(
			places, variable,
			&(struct image){ block.program, block.start - THREAD_LOCAL_BASE });
	else
		*key = (struct object_key){ DATA_MAPPING, intern_string("[thread-local]"),
					    .address = block.start };
	return true;
}

static bool find_in_image(struct places *places, const struct image *image, const struct site *site,
			  u64 address, struct object_key *key)
{
	u64 link = address - image->bias, start;
	const struct symbol *symbol =
		image->dso ? dso_find_variable(image->dso, link, &start) : NULL;
	const struct variable *variable;

	if (!symbol)
		return false;
	variable = catalog_find_variable(flow_cache_catalog(places->flows, image->dso), link,
					 site->code->dso == image->dso ? site->address : 0);
	if (!variable || variable->type->kind == TYPE_OPAQUE) {
		*key = (struct object_key){
			.kind = DATA_SYMBOL,
			.name = intern_string(symbol->brief),
			.address = start + image->bias,
			.size = symbol->end - symbol->start,
			.dso = image->dso,
		};
		return true;
	}
	*key = key_of_variable(places, variable, image);
	return true;
}

/* A module's data need not follow its code, and per-CPU data follows neither. */
static bool find_in_kernel(struct places *places, const struct site *site, u64 address,
			   struct object_key *key)
{
	struct kernel_data data;

	if (!(address & BIT(63)) || !dsos_find_kernel_data(places->session->dsos, address, &data) ||
	    !find_in_image(places, &(struct image){ data.dso, address - data.link_address }, site,
			   address, key))
		return false;
	if (data.is_per_cpu) {
		key->folded_name = intern_take(g_strconcat(key->name, "[]", NULL));
		key->name = intern_take(g_strdup_printf("%s[%u]", key->name, data.cpu));
	}
	return true;
}

static void describe_mapping(const struct region *region, struct object_key *key)
{
	const struct map *map = region->map;

	*key = (struct object_key){ .kind = DATA_UNMAPPED, .name = region->name };
	if (!map)
		return;
	key->kind = g_str_has_prefix(map->dso->origin.path, "[stack") ? DATA_STACK : DATA_MAPPING;
	key->address =
		map->start - (dso_is_file(map->dso) && !is_nameless(map) ? map->file_offset : 0);
	key->is_shared = map->shared;
}

void places_find(struct places *places, const struct site *site, const struct access *access,
		 u64 address, struct object_key *key)
{
	/* The kernel touches its processes' memory too, which is the lower half. */
	u8 mode = access->mode == PERF_RECORD_MISC_KERNEL && (s64)address >= 0 &&
				  machine_find_map(places->session->machine, PERF_RECORD_MISC_USER,
						   access->pid, access->time, address)
			  ? PERF_RECORD_MISC_USER
			  : access->mode;
	const struct region *region = find_region(places, access, mode, address);

	if (find_in_kernel(places, site, address, key) ||
	    find_in_image(places, &region->image, site, address, key) ||
	    find_thread_local(places, site, access, address, key))
		return;
	if (!places->allocations) {
		places->runtimes = runtimes_read(places->session->machine);
		places->kernel_heap = kernel_heap_new(places->session, places->flows);
		places->allocations = allocations_read(places->session, places->runtimes);
	}
	if (!kernel_heap_find(places->kernel_heap, access, address, key) &&
	    !allocations_find(places->allocations, region->pid, address, access->time, key) &&
	    !runtimes_find(places->runtimes, site, access, address, key))
		describe_mapping(region, key);
}
