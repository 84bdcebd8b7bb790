/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/live-sites.h"

#include "util/base/numbering.h"
#include "util/record/recorder/live-code.h"
#include "util/record/recorder/observer.h"

/* With its code, a site takes some kilobytes. When there are this many, all are forgotten. */
#define MAX_SITES 8192
/* Generated code may have been replaced by then. */
#define GENERATED_LIFETIME (500 * MILLISECOND)

struct known_site {
	struct decoded_function *function;
	struct sample_site *site;
	u64 expiry;
};

struct live_sites {
	struct table places; /* (binary or else program, address) -> index in all */
	GArray *all;
};

static void clear_site(void *data)
{
	struct known_site *known = data;

	g_clear_pointer(&known->site, sample_site_free);
	g_clear_pointer(&known->function, decoded_function_free);
}

struct live_sites *live_sites_new(void)
{
	struct live_sites *sites = g_new0(struct live_sites, 1);

	sites->all = cleared_array_new(struct known_site);
	g_array_set_clear_func(sites->all, clear_site);
	return sites;
}

void live_sites_free(struct live_sites *sites)
{
	table_clear(&sites->places);
	g_array_unref(sites->all);
	g_free(sites);
}

const struct sample_site *live_sites_find(struct live_sites *sites,
					  const struct live_thread *thread,
					  const struct sample *sample)
{
	const struct live_map *map = live_maps_find(thread->process->maps, sample->ip);
	struct known_site *known;
	struct live_code code;

	if (!map)
		return NULL;
	if (sites->all->len == MAX_SITES) {
		table_clear(&sites->places);
		g_array_set_size(sites->all, 0);
	}
	known = numbered_item(
		sites->all, struct known_site,
		number_of(&sites->places,
			  map->binary ? (uintptr_t)map->binary : thread->process->program,
			  sample->ip));
	if (sample->time < known->expiry)
		return known->site;
	clear_site(known);
	known->expiry = is_generated_code(map) ? sample->time + GENERATED_LIFETIME : NEVER;
	if (!live_code_read(thread->tid, map, sample->ip, &code))
		return NULL;
	known->function = decoded_function_around(
		arch_host(), &(struct code_bytes){ code.bytes, code.start, code.size, false },
		sample->ip);
	known->site = sample_site_new(known->function, sample->ip);
	return known->site;
}

u32 live_site_evaluate(const struct sample_site *site, const struct live_thread *thread,
		       const struct sample *sample, u64 *values)
{
	struct cpu_state state = { .thread_pointer = thread->thread_pointer };

	sample_general_registers(sample, arch_host(), state.registers);
	return solution_apply(&site->solution, &state, NULL, values);
}
