/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/describe/words.h"

#include "util/explain/describe/advice.h"

#define TITLE_FIELDS 3

static const char *make_title(const struct subject *subject)
{
	const struct finding *finding = subject->finding;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) title = g_string_new(NULL);
	g_autofree bool *chosen = g_new0(bool, finding->nr_fields);
	guint nr_shown = 0;

	for (size_t count = 0; count < finding->nr_fields; count++) {
		const struct finding_field *best = NULL;

		for (size_t i = 0; i < finding->nr_fields; i++) {
			if (!chosen[i] && field_is_busier(&finding->fields[i], best))
				best = &finding->fields[i];
		}
		chosen[best - finding->fields] = true;
		if (!g_ptr_array_find(names, subject_name(subject, best), NULL))
			g_ptr_array_add(names, (char *)subject_name(subject, best));
	}
	/* The busiest, but in the order of the line, so that the title is the same in every run. */
	for (size_t i = 0; i < finding->nr_fields; i++) {
		guint rank;

		if (!g_ptr_array_find(names, subject_name(subject, &finding->fields[i]), &rank) ||
		    rank >= TITLE_FIELDS)
			continue;
		g_string_append_printf(title, "%s%s", nr_shown++ ? ", " : "",
				       (const char *)g_steal_pointer(&names->pdata[rank]));
	}
	if (names->len > nr_shown)
		g_string_append_printf(title, " and %u more", names->len - nr_shown);
	return findings_text(subject->owner, title->str);
}

static void say_why_false(GString *text, const struct subject *subject, const char *owner)
{
	const char *culprit = subject_name(subject, subject->culprit);
	const char *neighbour =
		subject->neighbour ? subject_name(subject, subject->neighbour) : NULL;
	bool in_order = subject->neighbour && subject->culprit < subject->neighbour;

	if (!neighbour)
		say(text, "Different %ss use different bytes of one cache line.", owner);
	else if (!subject->neighbour->writes)
		say(text, "Each write to %s takes the cache line from the %ss that only read %s.",
		    culprit, owner, neighbour);
	else if (!strcmp(culprit, neighbour))
		say(text, "Each %s writes its own %s, but they lie in one cache line.", owner,
		    culprit);
	else
		say(text, "Different %ss write %s and %s, which lie in one cache line.", owner,
		    in_order ? culprit : neighbour, in_order ? neighbour : culprit);
}

static void say_why_true(GString *text, const struct subject *subject)
{
	const struct finding_field *shared = subject->shared;
	const char *name = subject_name(subject, shared);

	if (shared->lock)
		say(text, "Threads compete for the lock %s and for what it guards.", name);
	else if (shared->nr_writing_threads == 1 && subject->finding->nr_lines == 1)
		say(text, "One thread writes %s, and others read those very bytes.", name);
	else
		say(text, "Several threads use the very same bytes of %s.", name);
}

static void say_why(GString *text, const struct subject *subject, bool by_cpu)
{
	const struct finding *finding = subject->finding;

	if (finding->verdict == VERDICT_UNKNOWN) {
		say(text, "%s, so the samples cannot tell which bytes the other side uses.",
		    finding->nr_threads == 1
			    ? "Only one thread was sampled on this data"
			    : "The writes that took the line away were not sampled");
		return;
	}
	if (finding->verdict != VERDICT_TRUE_SHARING)
		say_why_false(text, subject, by_cpu ? "CPU" : "thread");
	if (finding->verdict != VERDICT_FALSE_SHARING)
		say_why_true(text, subject);
}

void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	g_autoptr(GString) advice = g_string_new(NULL);
	g_autoptr(GString) code = g_string_new(NULL);
	struct subject subject = subject_of(describer->owner, finding);

	say_why(reason, &subject, line_set_study(set, 0)->by_cpu);
	advise(advice, code, set, &subject);
	finding->title = make_title(&subject);
	finding->reason = findings_text(describer->owner, reason->str);
	finding->advice = findings_text(describer->owner, advice->str);
	finding->code = findings_text(describer->owner, code->len ? code->str : NULL);
}
