/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/describe/sites.h"

#include "util/explain/numbering.h"

#define MAX_FUNCTION_NAMES 32

/* A site, with what the lists of readers and writers need to know of it. */
struct site_tally {
	struct finding_site site;
	bool loads; /* some of its samples read, be it only to write */
};

static int compare_sites(const void *left, const void *right)
{
	const struct finding_site *a = left, *b = right;

	return COMPARE(b->reads + b->writes, a->reads + a->writes) ?:
		       strcmp(a->function, b->function) ?: g_strcmp0(a->source, b->source);
}

static const char **list_functions(struct findings *owner, GArray *tallies, bool writers,
				   size_t *count)
{
	g_autoptr(GArray) names = cleared_array_new(const char *);
	SCOPED_TABLE(numbers);

	for (guint i = 0; i < tallies->len; i++) {
		const struct site_tally *tally = &g_array_index(tallies, struct site_tally, i);
		const char *name = tally->site.function;

		if (writers ? tally->site.writes > 0 : tally->loads)
			*numbered_item(names, const char *,
				       number_of(numbers, 0, (uintptr_t)name)) = name;
	}
	*count = MIN(names->len, MAX_FUNCTION_NAMES);
	return findings_keep(owner, names, *count);
}

static void keep_sites(struct findings *owner, GArray *tallies, struct finding_field *field)
{
	g_array_sort(tallies, compare_sites);
	field->readers = list_functions(owner, tallies, false, &field->nr_readers);
	field->writers = list_functions(owner, tallies, true, &field->nr_writers);
	field->nr_sites = MIN(tallies->len, MAX_FINDING_SITES);
	field->nr_sites_left_out = tallies->len - field->nr_sites;
	field->sites = findings_alloc(owner, field->nr_sites, sizeof(*field->sites));
	for (size_t i = 0; i < field->nr_sites; i++)
		field->sites[i] = g_array_index(tallies, struct site_tally, i).site;
}

void describe_sites(const struct describer *describer, const struct study *study,
		    const enum touch *touches, struct finding_field *field)
{
	g_autoptr(GArray) tallies = cleared_array_new(struct site_tally);
	SCOPED_TABLE(numbers);

	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct spot *spot = &study->spots[i];
		struct finding_site site = { 0 };
		struct site_tally *tally;

		if (touches[i] == TOUCH_NONE)
			continue;
		/* The owner keeps one copy of each string, so their addresses tell them apart. */
		functions_name_site(describer->functions, describer->owner, spot->code, &site);
		tally = numbered_item(
			tallies, struct site_tally,
			number_of(numbers, (uintptr_t)site.function, (uintptr_t)site.source));
		if (!tally->site.function)
			tally->site = site;
		tally->loads |= spot->atomic || spot->first->counters & COUNTS_AS(COUNT_LOADS);
		*(spot->writes ? &tally->site.writes : &tally->site.reads) += spot->nr_samples;
		*(spot->writes ? &field->writes : &field->reads) += spot->nr_samples;
		if (touches[i] == TOUCH_OWN) {
			tally->site.contended += spot->nr_contended;
			field->contended += spot->nr_contended;
		}
	}
	keep_sites(describer->owner, tallies, field);
}
