/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/true-sharing.h"

/* Readers that are caught this many times as often as writers do little else than look. */
#define POLLING_RATIO 4

const struct language *language_of_field(const struct describer *describer,
					 const struct finding_field *field)
{
	const struct data_object *object = field->top_spot->field->object;

	if (object->layout)
		return language_named(object->layout->language);
	if (object->type && object->type->catalog)
		return language_of(&object->type->die);
	return language_of_file(locator_find_line(describer->locator, field->top_spot->code).path);
}

static bool has_word(const char *name, const char *pattern)
{
	return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

/* Where its type does not tell, its use or its name may. */
static enum purpose purpose_of(const struct finding_field *field)
{
	enum purpose purpose = field->top_spot->field->purpose;

	if (purpose != PURPOSE_DATA)
		return purpose;
	if (field->lock)
		return PURPOSE_LOCK;
	return field->top_spot->atomic && has_word(field->key, "(^|[._])n?ref(s|_?co?u?nt|_)?$")
		       ? PURPOSE_REFERENCE_COUNT
		       : PURPOSE_DATA;
}

static void advise_on_lock(GString *advice, const struct subject *subject)
{
	const struct finding *finding = subject->finding;

	if (finding->nr_lines > 1 && finding->fields[0].contended * 2 < finding->contended &&
	    strchr(subject->shared->key, '['))
		say(advice,
		    "The locks of this array are each wanted by several at once. Use more of them, or a hash that spreads the busy keys, or take them less often.");
	else if (strchr(subject->shared->key, '['))
		say(advice,
		    "A few locks of this array take most of the load. If many keys meet on them, use more locks or a better hash; if one key is hot, take its lock less often.");
	else
		say(advice,
		    "Take the lock less often: do more work each time, keep results in each %s and merge them late, or split the data under several locks.",
		    finding_actor(finding));
}

static void advise_on_data(GString *advice, const struct subject *subject,
			   const struct remedies *remedies)
{
	const struct finding_field *shared = subject->shared;
	const char *actor = finding_actor(subject->finding);

	if (shared->reads > POLLING_RATIO * shared->writes)
		say(advice,
		    "It is polled. Let the readers look less often, or %s; and write it only when it changes.",
		    remedies->wait);
	else if (shared->nr_writing_threads == 1 && shared->nr_threads > 1)
		say(advice,
		    "Write it less often (in batches, or only when it changes), or let the readers keep a copy and look less often.");
	else if (subject->finding->nr_processes > 1)
		say(advice,
		    "If it is a counter or a sum, give each %s a slot on a line of its own, and combine those when the value is needed. Otherwise update it in batches.",
		    actor);
	else
		say(advice,
		    "If it is a counter or a sum, give each thread a copy (%s) and combine the copies when the value is needed. Otherwise update it in batches.",
		    remedies->own_copy);
}

void advise_sharing_less(GString *advice, const struct describer *describer,
			 const struct subject *subject)
{
	const struct remedies *remedies =
		&advice_for(language_of_field(describer, subject->shared))->remedies;

	switch (purpose_of(subject->shared)) {
	case PURPOSE_READ_WRITE_LOCK:
		say(advice,
		    "Even readers write to a read-write lock. Take it less often, or let readers use a copy that is replaced whole.");
		break;
	case PURPOSE_LOCK:
		advise_on_lock(advice, subject);
		break;
	case PURPOSE_MEETING:
		say(advice,
		    "Threads meet here to hand work over. Pass more at a time, or give each worker a queue of its own.");
		break;
	case PURPOSE_REFERENCE_COUNT:
		say(advice,
		    "It counts references, and each one that is taken or dropped writes it. Keep one for longer: %s.",
		    remedies->borrow);
		break;
	case PURPOSE_ALLOCATOR:
		say(advice,
		    "This is the allocator's own data. Allocate less often, free memory in the thread that allocated it, or use an allocator with a cache for each thread.");
		break;
	case PURPOSE_DATA:
		advise_on_data(advice, subject, remedies);
	}
}
