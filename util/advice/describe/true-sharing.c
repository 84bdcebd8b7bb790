/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/true-sharing.h"

#include "util/advice/sharing/sharing.h"

/* Readers that are caught this many times as often as writers are what makes it costly. */
#define READ_MOSTLY_RATIO 4

const struct language *language_of_field(const struct describer *describer,
					 const struct finding_field *field)
{
	const struct data_object *object = field->top_spot->field->object;

	if (field->line & BIT(63))
		return &language_kernel;
	if (object->layout)
		return language_named(object->layout->language);
	if (object->type && object->type->catalog)
		return language_of(&object->type->die);
	return language_of_file(locator_find_line(describer->locator, field->top_spot->code).path);
}

static void advise_on_lock(GString *advice, const struct subject *subject)
{
	const struct finding *finding = subject->finding;
	bool is_element = strstr(subject->shared->key, "[]");

	if (finding->nr_lines > 1 && finding->fields[0].contended * 2 < finding->contended &&
	    is_element)
		say(advice,
		    "The locks of this array are each wanted by several at once. Use more of them, or a hash that spreads the busy keys, or take them less often.");
	else if (is_element)
		say(advice,
		    "A few locks of this array take most of the load. If many keys meet on them, use more locks or a better hash; if one key is hot, take its lock less often.");
	else
		say(advice,
		    "Take the lock less often: do more work each time, keep results in each %s and merge them late, or split the data under several locks.",
		    finding_actor(finding));
}

/* Of data whose purpose is unknown, only who reads and writes it can be told. */
static void advise_on_data(GString *advice, const struct subject *subject)
{
	const struct finding_field *shared = subject->shared;

	if (shared->reads > READ_MOSTLY_RATIO * shared->writes ||
	    (shared->nr_writing_threads == 1 && shared->nr_threads > 1))
		say(advice,
		    "Write it less often (in batches, or only when it changes), or let the readers keep a copy and look less often.");
	else
		say(advice,
		    "Write it less often: let each %s work on a copy, and publish that late.",
		    finding_actor(subject->finding));
}

static void advise_on_count(GString *advice, const struct subject *subject, enum purpose purpose,
			    const struct remedies *remedies)
{
	g_autofree char *copies =
		subject->finding->nr_processes > 1
			? g_strdup_printf("%s a slot on a line of its own",
					  finding_actor(subject->finding))
			: g_strdup_printf("thread a copy (%s)", remedies->own_copy);

	if (purpose == PURPOSE_STATISTIC)
		say(advice,
		    "It is a statistic: the code counts in it, and does not look at the result. Give each %s, and add those up when the total is needed.",
		    copies);
	else if (purpose == PURPOSE_COUNTER)
		say(advice,
		    "It is a counter. If only the total matters, give each %s, and add those up when that is needed. If it hands out numbers, take many at a time.",
		    copies);
	else
		say(advice,
		    "The code counts in it and acts on the result, as for a ticket, a slot or a quota. Let each %s take many at a time.",
		    finding_actor(subject->finding));
}

static void advise_by_purpose(GString *advice, const struct subject *subject, enum purpose purpose,
			      const struct remedies *remedies)
{
	const char *actor = finding_actor(subject->finding);

	switch (purpose) {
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
		    "It counts references, and each one that is taken or dropped writes it. Give each %s an object of its own, or keep a reference for longer: %s.",
		    actor, remedies->borrow);
		break;
	case PURPOSE_ALLOCATOR:
		say(advice,
		    "This is the allocator's own %s. Allocate less often, free memory in the thread that allocated it, or %s.",
		    subject->shared->lock ? "lock" : "data", remedies->allocate);
		break;
	case PURPOSE_SEED:
		say(advice,
		    "It %s the state of a random generator, which each draw writes. Give each %s its own: %s.",
		    subject->shared->lock ? "guards" : "is", actor, remedies->own_generator);
		break;
	case PURPOSE_STATISTIC:
	case PURPOSE_TICKET:
	case PURPOSE_COUNTER:
		advise_on_count(advice, subject, purpose, remedies);
		break;
	case PURPOSE_LIST_HEAD:
		say(advice,
		    "It is the head of a list, which each push and pop writes. Give each %s a list of its own (%s), and move nodes between the lists in batches.",
		    actor, remedies->own_list);
		break;
	case PURPOSE_QUEUE_END:
		say(advice,
		    "It is an end of a queue. Push and pop several items at a time, and %s.",
		    subject->shared->nr_writing_threads > 1
			    ? "give each worker a queue of its own, from which the others take only when theirs is empty"
			    : "let the other side keep a copy of it, which it renews only when the queue seems full or empty");
		break;
	case PURPOSE_GATE:
		say(advice,
		    "Threads poll it and count it up and down, as they do with a spin lock or a semaphore. Take it less often, or split what it guards.");
		break;
	case PURPOSE_POLLED:
		say(advice,
		    "It is polled: its readers only test it. Write it only when it changes, and let them look less often or %s.",
		    remedies->wait);
		break;
	case PURPOSE_MARK:
		say(advice,
		    "It is a flag that is set to a constant again and again. Read it first, and write it only if it differs.");
		break;
	case PURPOSE_DATA:
		advise_on_data(advice, subject);
	}
}

/* The remedies for these are the caller's, whoever declares the data. */
static bool is_callers_to_mend(enum purpose purpose)
{
	return purpose == PURPOSE_REFERENCE_COUNT || purpose == PURPOSE_ALLOCATOR ||
	       purpose == PURPOSE_SEED || purpose == PURPOSE_MEETING;
}

static const char *find_library_remedy(const struct language_advice *language,
				       const struct finding_field *field)
{
	const struct symbol *function = field->top_spot->code->symbol;

	for (const struct library_remedy *remedy = language->libraries; remedy && remedy->names;
	     remedy++)
		if (matches_any(remedy->names, field->key) ||
		    (function && matches_any(remedy->names, function->brief)))
			return remedy->advice;
	return NULL;
}

/* A lock that guards nothing but a statistic or a seed need not be there. */
static void advise_on_guarded(GString *advice, const struct study *study,
			      const struct subject *subject, const struct remedies *remedies)
{
	const struct finding *finding = subject->finding;
	const struct finding_field *guarded = NULL;
	enum purpose purpose;

	for (size_t i = 0; i < finding_nr_first_fields(finding); i++) {
		const struct finding_field *field = &finding->fields[i];

		if (field->lock || !field->writes || field->group != subject->shared->group)
			continue;
		if (guarded)
			return;
		guarded = field;
	}
	if (!guarded || is_in_library_object(guarded->top_spot->field))
		return;
	purpose = purpose_of(study, guarded->top_spot);
	if (purpose == PURPOSE_STATISTIC || purpose == PURPOSE_SEED)
		say(advice, "Beside it, %s is a %s, of which each thread could have its own: %s.",
		    subject_name(subject, guarded),
		    purpose == PURPOSE_SEED ? "random seed" : "statistic",
		    purpose == PURPOSE_SEED ? remedies->own_generator : remedies->own_copy);
}

void advise_sharing_less(GString *advice, const struct describer *describer,
			 const struct study *study, const struct subject *subject)
{
	const struct finding_field *shared = subject->shared;
	const struct language_advice *language = advice_for(language_of_field(describer, shared));
	const char *remedy = find_library_remedy(language, shared);
	enum purpose purpose = purpose_of(study, shared->top_spot);

	if (remedy)
		say(advice, "%s", remedy);
	else if (is_in_library_object(shared->top_spot->field) && !is_callers_to_mend(purpose))
		say(advice,
		    "It is part of a library's %s, which is not yours to change. Give each %s one of its own, or call on it less often and with more at a time.",
		    purpose == PURPOSE_QUEUE_END ? "queue" : "object",
		    finding_actor(subject->finding));
	else
		advise_by_purpose(advice, subject, purpose, &language->remedies);
	/*
	 * In the kernel, those who look at a count may be other processes, or have interrupts off.
	 */
	if (purpose == PURPOSE_LOCK && !finding_is_in_kernel(subject->finding))
		advise_on_guarded(advice, study, subject, &language->remedies);
}

static bool has_library_layout(const struct data_field *data)
{
	const struct data_object *object = data->object;

	if (data->member)
		return data->member->is_library;
	if (object->kind == DATA_TYPED)
		return object->type->role != ROLE_PLAIN ||
		       (data->purpose == PURPOSE_REFERENCE_COUNT && is_in_library_object(data));
	return is_in_library_object(data);
}

bool is_shared_in_library(const struct subject *subject)
{
	const struct data_field *shared = subject->shared->top_spot->field;
	const struct data_field *neighbour =
		subject->neighbour ? subject->neighbour->top_spot->field : NULL;

	if (!subject->culprit->shared ||
	    subject->culprit->top_spot->field->object != shared->object ||
	    !has_library_layout(shared))
		return false;
	return !neighbour || neighbour->object == shared->object ||
	       (!subject->neighbour->writes &&
		(!subject->neighbour->named || has_library_layout(neighbour)));
}
