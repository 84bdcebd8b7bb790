/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A finding in the kernel, for the author of the program that causes it. */
#include "util/advice/describe/parts.h"

#include "util/advice/describe/kernel-time.h"
#include "util/advice/kernel/remedies.h"
#include "util/base/text.h"
#include "util/evidence/kernel/entries.h"

static const char *remedy_for_field(const struct finding_field *field)
{
	const struct symbol *function = field->top_spot->code->symbol;

	return kernel_remedy_for(field->key)
		       ?: function ? kernel_remedy_for(function->brief)
				   : NULL;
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
	const char *remedy =
		remedy_for_field(subject->shared) ?: remedy_for_field(subject->culprit);

	if (*calls)
		say(advice, "Its code runs in %s.", calls);
	if (remedy)
		say(advice, "%s", remedy);
	return *calls || remedy;
}
