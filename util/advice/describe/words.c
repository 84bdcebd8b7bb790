/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a finding says in words. */
#include "util/advice/describe/parts.h"

#define TITLE_FIELDS 3
/* A field with less of the samples comes and goes from run to run. */
#define TITLE_SHARE 0.02

static bool is_bystander(const struct finding_field *field, const struct finding_field *busiest)
{
	return !field->in_verdict && field != busiest &&
	       (field->is_stray ||
		(double)(field->reads + field->writes) <
			TITLE_SHARE * (double)(busiest->reads + busiest->writes));
}

static const char *make_title(const struct subject *subject)
{
	const struct finding *finding = subject->finding;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) title = g_string_new(NULL);
	g_autofree bool *chosen = g_new0(bool, finding->nr_fields);
	const struct finding_field *busiest = NULL;
	guint nr_shown = 0;

	for (size_t count = 0; count < finding->nr_fields; count++) {
		const struct finding_field *best = NULL;

		for (size_t i = 0; i < finding->nr_fields; i++) {
			if (!chosen[i] && field_is_busier(&finding->fields[i], best))
				best = &finding->fields[i];
		}
		chosen[best - finding->fields] = true;
		busiest = busiest ?: best;
		if (!is_bystander(best, busiest) &&
		    !g_ptr_array_find(names, subject_name(subject, best), NULL))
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

static void say_why_false(GString *text, const struct subject *subject, bool by_cpu)
{
	const char *owner = by_cpu ? "CPU" : finding_actor(subject->finding);
	const char *ending = by_cpu ? "s" : finding_actor_plural(subject->finding, 2);
	const char *culprit = subject_name(subject, subject->culprit);
	const char *neighbour =
		subject->neighbour ? subject_name(subject, subject->neighbour) : NULL;
	bool in_order = subject->neighbour && subject->culprit < subject->neighbour;
	bool is_read_more =
		subject->neighbour && subject->culprit->nr_threads > subject->neighbour->nr_threads;

	if (!neighbour)
		say(text, "Different %s%s use different bytes of one cache line.", owner, ending);
	else if (!subject->neighbour->writes)
		say(text, "Each write to %s takes the cache line from the %s%s that only read %s.",
		    culprit, owner, ending, neighbour);
	else if (subject->culprit->writer &&
		 subject->culprit->writer == subject->neighbour->writer &&
		 strcmp(culprit, neighbour))
		say(text,
		    "One %s writes both %s and %s. Each write to the first takes the cache line from those that read the second.",
		    finding_actor(subject->finding), is_read_more ? neighbour : culprit,
		    is_read_more ? culprit : neighbour);
	else if (!strcmp(culprit, neighbour))
		say(text, "Each %s writes its own %s, but they lie in one cache line.", owner,
		    culprit);
	else
		say(text, "Different %s%s write %s and %s, which lie in one cache line.", owner,
		    ending, in_order ? culprit : neighbour, in_order ? neighbour : culprit);
}

static void say_why_true(GString *text, const struct subject *subject)
{
	const struct finding_field *shared = subject->shared;
	const char *name = subject_name(subject, shared), *actor = finding_actor(subject->finding);
	const char *ending = finding_actor_plural(subject->finding, 2);

	if (shared->lock)
		say(text, "%c%s%s compete for %s %s and for what it guards.",
		    g_ascii_toupper(*actor), actor + 1, ending,
		    g_strcmp0(name, shared->type) ? "the lock" : "a lock of type", name);
	else if (shared->nr_writing_threads == 1 && subject->finding->nr_lines == 1)
		say(text, "One %s writes %s, and others read those very bytes.", actor, name);
	else
		say(text, "Several %s%s use the very same bytes of %s.", actor, ending, name);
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
		say_why_false(text, subject, by_cpu);
	if (finding->verdict != VERDICT_FALSE_SHARING)
		say_why_true(text, subject);
}

static void mark_subjects(const struct subject *subject, struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_fields; i++) {
		struct finding_field *field = &finding->fields[i];

		field->in_verdict =
			(finding->verdict != VERDICT_TRUE_SHARING &&
			 (field == subject->culprit || field == subject->neighbour)) ||
			(finding->verdict != VERDICT_FALSE_SHARING && field == subject->shared);
	}
}

void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	struct subject subject = subject_of(describer->owner, finding);

	say_why(reason, &subject, line_set_study(set, 0)->by_cpu);
	mark_subjects(&subject, finding);
	finding->title = make_title(&subject);
	finding->reason = findings_text(describer->owner, reason->str);
	advise(describer, set, &subject, finding);
}
