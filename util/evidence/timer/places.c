/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/places.h"

#include "util/base/numbering.h"
#include "util/evidence/thresholds.h"
#include "util/program/function.h"

static void free_site(void *site)
{
	if (site)
		sample_site_free(site);
}

struct timer_places *timer_places_new(void)
{
	struct timer_places *places = g_new0(struct timer_places, 1);

	places->sites = g_ptr_array_new_with_free_func(free_site);
	places->known.all = g_array_set_size(cleared_array_new(struct timer_place), NO_PLACE + 1);
	number_of(&places->known.keys, UINT64_MAX, 0);
	return places;
}

void timer_places_free(struct timer_places *places)
{
	place_list_clear(&places->known);
	table_clear(&places->site_keys);
	g_ptr_array_unref(places->sites);
	g_free(places);
}

static struct sample_site *new_site(struct dso *dso, u64 link_address, const struct skids *skids)
{
	const struct decoded_function *function = dso_decode(dso, link_address);
	const struct symbol *symbol = NULL;
	u64 offset;

	if (!function || !dso_is_kernel(dso))
		return function ? sample_site_new(function, link_address, skids) : NULL;
	if (dso_offset(dso, link_address, &offset))
		symbol = dso_find_symbol(dso, offset);
	return kernel_site_new(function, symbol ? symbol->name : "", link_address, skids);
}

static const struct sample_site *find_site(struct timer_places *places, struct dso *dso,
					   u64 link_address)
{
	u32 index = number_of(&places->site_keys, (uintptr_t)dso, link_address);

	if (index == places->sites->len)
		g_ptr_array_add(places->sites, new_site(dso, link_address, &places->sight.skids));
	return places->sites->pdata[index];
}

static bool teaches(const struct sample_site *site)
{
	bool has_join = false;

	for (unsigned int i = 0; i < site->nr_accesses; i++)
		has_join |= site->accesses[i].join;
	return has_join || site->nr_sightings;
}

static bool needs_hints(const struct sample_site *site)
{
	bool needs = false;

	for (unsigned int i = 0; i < site->nr_accesses; i++)
		needs |= site->accesses[i].guessed ||
			 site->accesses[i].recalls & ~NEEDS_THREAD_POINTER;
	return needs;
}

u32 timer_places_add(struct timer_places *places, const struct map *map, u64 ip)
{
	u32 index = table_number(&places->known.keys, place_key(map, ip));
	struct timer_place place = { .dso = map ? map->dso : NULL };
	u64 link_address;

	if (index < places->known.all->len)
		return index;
	if (map && dso_link_address(map->dso, map_offset(map, ip), &link_address)) {
		place.site = find_site(places, map->dso, link_address);
		place.bias = ip - link_address;
		place.is_in_helper = sample_site_is_in_helper(place.site);
		place.teaches = place.site && teaches(place.site);
		place.needs_hints = place.site && needs_hints(place.site);
	}
	g_array_append_val(places->known.all, place);
	return index;
}

void place_list_update(struct place_list *copy, const struct place_list *original)
{
	copy->all = copy->all ?: cleared_array_new(struct timer_place);
	for (u32 i = copy->keys.count; i < original->keys.count; i++) {
		table_add(&copy->keys, original->keys.keys[i]);
		g_array_append_vals(copy->all, place_at(original, i), 1);
	}
}

void place_list_clear(struct place_list *list)
{
	table_clear(&list->keys);
	g_clear_pointer(&list->all, g_array_unref);
}

static const char *why_unreadable(struct dso *dso)
{
	if (!dso)
		return "the recording does not say what was mapped there";
	if (dso->origin.kind == DSO_JIT)
		return "the recording lacks generated code; 'perf-c2c record' saves it, unless perf records for it";
	if (!dso_elf(dso))
		return "the file is missing or has changed; put the recorded one back, or give --symfs";
	return "it is not " DECODED_CPUS " code, or has changed";
}

void timer_places_note_unreadable(const struct timer_places *places, u64 nr_samples,
				  struct notes *notes)
{
	g_autofree struct timer_place *sums = g_new0(struct timer_place, places->known.all->len);
	struct table objects = { 0 };

	for (guint i = NO_PLACE + 1; i < places->known.all->len; i++) {
		const struct timer_place *place = place_at(&places->known, i);
		struct timer_place *sum = &sums[table_add(
			&objects, (struct table_key){ .a = (uintptr_t)place->dso })];

		sum->dso = place->dso;
		sum->nr_samples += place->site ? 0 : place->nr_samples;
	}
	for (u32 i = 0; i < objects.count; i++) {
		double share = (double)sums[i].nr_samples / (double)nr_samples;

		if (share >= NOTED_UNREADABLE_SHARE)
			notes_add(
				notes,
				"No accesses can be inferred from %.0f%% of the samples, in %s: %s.",
				100 * share, sums[i].dso ? sums[i].dso->long_name : "unknown code",
				why_unreadable(sums[i].dso));
	}
	table_clear(&objects);
}

void timer_places_note_hidden(const struct timer_places *places, u64 nr_samples,
			      struct session *session)
{
	const struct place_list *known = &places->known;
	u32 worst = NO_PLACE;
	const struct code *code;
	struct table_key key;
	double share = 0;

	for (guint i = NO_PLACE + 1; i < known->all->len; i++) {
		double lacking =
			(double)place_at(known, i)->nr_lacking / (double)MAX(nr_samples, 1);

		share += lacking >= MIN_HIDING_PLACE_SHARE ? lacking : 0;
		if (place_at(known, i)->nr_lacking > place_at(known, worst)->nr_lacking)
			worst = i;
	}
	if (share < NOTED_HIDDEN_SHARE)
		return;
	key = known->keys.keys[worst];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer */
	code = codes_find(session->codes, (const struct map *)(uintptr_t)key.b,
			  key.a & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			  key.a - 1);
	notes_add(
		session->notes,
		"a contended line may be missing: %.0f%% of the samples wait at a few instructions whose address they do not show, most of all in %s at %s",
		100 * share, code->symbol ? code->symbol->brief : code_object(code),
		code_source(code));
}
