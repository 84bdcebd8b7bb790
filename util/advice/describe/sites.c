/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that reads and writes a field. */
#include "util/advice/describe/parts.h"

#include "util/base/numbering.h"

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

/* Samples of one spot. Only those in a lock's own code are told apart by who called it. */
struct portion {
	u32 spot;
	const struct code *taker; /* or NULL */
	u64 nr_samples, nr_contended;
};

static bool has_takers(const struct study *study, const struct spot *spot)
{
	return spot->function->locks && study->contention->stacks;
}

static void add_takers(GArray *portions, const struct describer *describer,
		       const struct study *study, const enum field_use *uses)
{
	SCOPED_TABLE(numbers);

	for (size_t i = 0; i < study->line.nr_accesses; i++) {
		struct access access = line_access(&study->line, i);
		u32 spot = study->visits[i].spot;
		const struct code *taker = NULL;
		struct portion *portion;

		if (uses[spot] == USE_NONE || !has_takers(study, &study->spots[spot]))
			continue;
		if (access.stack)
			taker = locator_find_taker(describer->locator, study->contention->stacks,
						   access.stack);
		portion = numbered_item(portions, struct portion,
					number_of(numbers, spot, (uintptr_t)taker));
		*portion = (struct portion){ spot, taker, portion->nr_samples + 1,
					     portion->nr_contended + is_contended(&access) };
	}
}

static GArray *list_portions(const struct describer *describer, const struct study *study,
			     const enum field_use *uses)
{
	GArray *portions = cleared_array_new(struct portion);

	if (study->contention->stacks)
		add_takers(portions, describer, study, uses);
	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct spot *spot = &study->spots[i];
		struct portion whole = { i, NULL, spot->nr_samples, spot->nr_contended };

		if (uses[i] != USE_NONE && !has_takers(study, spot))
			g_array_append_val(portions, whole);
	}
	return portions;
}

static void list_writer_ids(struct findings *owner, const struct study *study,
			    const enum field_use *uses, struct finding_field *field)
{
	g_autoptr(GArray) ids = cleared_array_new(u32);
	SCOPED_TABLE(numbers);

	for (u32 i = 0; i < study->nr_spots; i++) {
		u32 id = study->spots[i].function->id;

		if (uses[i] != USE_NONE && study->spots[i].writes)
			*numbered_item(ids, u32, number_of(numbers, 0, id)) = id;
	}
	field->nr_writer_ids = ids->len;
	field->writer_ids = findings_keep(owner, ids, ids->len);
}

void describe_sites(const struct describer *describer, const struct study *study,
		    const enum field_use *uses, struct finding_field *field)
{
	g_autoptr(GArray) portions = list_portions(describer, study, uses);
	g_autoptr(GArray) tallies = cleared_array_new(struct site_tally);
	SCOPED_TABLE(numbers);

	for (guint i = 0; i < portions->len; i++) {
		const struct portion *portion = &g_array_index(portions, struct portion, i);
		const struct spot *spot = &study->spots[portion->spot];
		struct finding_site site = { 0 };
		struct site_tally *tally;

		locator_name_site(describer->locator, describer->owner, spot->code, portion->taker,
				  &site);
		/* The owner keeps one copy of each string, so their addresses tell them apart. */
		tally = numbered_item(tallies, struct site_tally,
				      number_of(numbers, (uintptr_t)site.function,
						(uintptr_t)(site.source ?: site.caller)));
		if (!tally->site.function)
			tally->site = site;
		tally->loads |= spot->atomic || spot->first->counters & COUNTS_AS(COUNT_LOADS);
		*(spot->writes ? &tally->site.writes : &tally->site.reads) += portion->nr_samples;
		*(spot->writes ? &field->writes : &field->reads) += portion->nr_samples;
		if (uses[portion->spot] == USE_OWN) {
			tally->site.contended += portion->nr_contended;
			field->contended += portion->nr_contended;
		}
	}
	keep_sites(describer->owner, tallies, field);
	list_writer_ids(describer->owner, study, uses, field);
}
