/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding in the kernel, for the author of the program that causes it. */
#include "util/advice/describe/parts.h"

#include "util/advice/describe/kernel-time.h"
#include "util/advice/kernel/remedies.h"
#include "util/base/text.h"
#include "util/evidence/kernel/entries.h"

/* By the name of the data; or where that says nothing, by the busiest function that does. */
static const char *find_remedy(const struct subject *subject, const struct study *study)
{
	const char *remedy =
		kernel_remedy_for(subject->shared->key) ?: kernel_remedy_for(subject->culprit->key);
	u64 most = 0;

	if (remedy)
		return remedy;
	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct spot *spot = &study->spots[i];
		const char *other = kernel_remedy_for(spot->function->stable_name);

		if (other && spot->nr_samples > most) {
			remedy = other;
			most = spot->nr_samples;
		}
	}
	return remedy;
}

/* Those of the @entries that fell in a function which was seen on the line of @study. */
static GArray *entries_to(const GArray *entries, const struct study *study)
{
	GArray *kept = g_array_new(false, false, sizeof(struct kernel_entry));
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);

	for (u32 i = 0; i < study->nr_spots; i++)
		g_hash_table_add(functions, (void *)study->spots[i].function);
	for (guint i = 0; i < entries->len; i++) {
		const struct kernel_entry *entry = &g_array_index(entries, struct kernel_entry, i);

		if (g_hash_table_contains(functions, entry->function))
			g_array_append_vals(kept, entry, 1);
	}
	return kept;
}

bool advise_from_outside(GString *advice, const struct subject *subject, const struct study *study,
			 const GArray *entries)
{
	g_autoptr(GArray) leading = entries_to(entries, study);
	g_autofree char *calls = kernel_calls_words(subject->owner, leading);
	const char *remedy = find_remedy(subject, study);

	if (*calls)
		say(advice, "Its code runs in %s.", calls);
	if (remedy)
		say(advice, "%s", remedy);
	return *calls || remedy;
}
