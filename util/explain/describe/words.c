/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a finding says in words: its title, the grounds for its verdict, and the advice. */
#include "util/explain/abridge.h"
#include "util/explain/describe/describe.h"
#include "util/explain/numbering.h"
#include "util/naming/layout.h"
#include "util/text.h"

#define TITLE_FIELDS 3
#define NAME_WIDTH 44
/* How many of a finding's lines the new layout is made for. */
#define LAYOUT_LINES 16
/* Bytes with less than this share of a line's samples, and no contention, need not move. */
#define NEGLIGIBLE_SHARE 0.01

/* A finding, and the fields that the words are about. */
struct subject {
	struct findings *owner;
	const struct finding *finding;
	const struct finding_field *culprit;   /* the most written */
	const struct finding_field *neighbour; /* the busiest outside its group, or NULL */
	const struct finding_field *shared;    /* the busiest of truly shared ones, a lock first */
};

static u64 samples_of(const struct finding_field *field)
{
	return field->reads + field->writes;
}

static bool is_busier(const struct finding_field *field, const struct finding_field *than)
{
	return !than || (COMPARE(field->contended, than->contended)
				 ?: COMPARE(samples_of(field), samples_of(than))) > 0;
}

static struct subject find_subject(struct findings *owner, const struct finding *finding)
{
	const struct finding_field *end = finding->fields + finding_nr_first_fields(finding);
	struct subject subject = { owner, finding, .culprit = finding->fields };
	const struct finding_field *field, *busiest = NULL;

	for (field = finding->fields; field < end; field++) {
		if (field->writes > subject.culprit->writes)
			subject.culprit = field;
		if (is_busier(field, busiest))
			busiest = field;
		if (field->shared &&
		    (!subject.shared || field->lock > subject.shared->lock ||
		     (field->lock == subject.shared->lock && is_busier(field, subject.shared))))
			subject.shared = field;
	}
	for (field = finding->fields; field < end; field++) {
		if (field->group != subject.culprit->group && is_busier(field, subject.neighbour))
			subject.neighbour = field;
	}
	subject.shared = subject.shared ?: busiest;
	return subject;
}

/* Across many lines, one element's name would mislead. Equal names are one pointer. */
static const char *name_in(const struct subject *subject, const struct finding_field *field)
{
	g_autofree char *name = abridge_name(
		subject->finding->nr_lines > 1 && field->type ? field->key : field->name,
		NAME_WIDTH);

	return findings_text(subject->owner, name);
}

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
			if (!chosen[i] && is_busier(&finding->fields[i], best))
				best = &finding->fields[i];
		}
		chosen[best - finding->fields] = true;
		if (!g_ptr_array_find(names, name_in(subject, best), NULL))
			g_ptr_array_add(names, (char *)name_in(subject, best));
	}
	/* The busiest, but in the order of the line, so that the title is the same in every run. */
	for (size_t i = 0; i < finding->nr_fields; i++) {
		guint rank;

		if (!g_ptr_array_find(names, name_in(subject, &finding->fields[i]), &rank) ||
		    rank >= TITLE_FIELDS)
			continue;
		g_string_append_printf(title, "%s%s", nr_shown++ ? ", " : "",
				       (const char *)g_steal_pointer(&names->pdata[rank]));
	}
	if (names->len > nr_shown)
		g_string_append_printf(title, " and %u more", names->len - nr_shown);
	return findings_text(subject->owner, title->str);
}

static void say(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a sentence. */
static void say(GString *text, const char *format, ...)
{
	va_list args;

	if (text->len)
		g_string_append_c(text, ' ');
	va_start(args, format);
	g_string_append_vprintf(text, format, args);
	va_end(args);
}

static void say_why_false(GString *text, const struct subject *subject, const char *owner)
{
	const char *culprit = name_in(subject, subject->culprit);
	const char *neighbour = subject->neighbour ? name_in(subject, subject->neighbour) : NULL;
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
	const char *name = name_in(subject, shared);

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

static void add_layout_uses(GArray *uses, const struct study *study)
{
	for (u32 i = 0; i < study->nr_spots; i++) {
		const struct span *span = study_span(study, &study->spots[i]);
		struct layout_use use = { study->spots[i].field, span->group };
		bool negligible = (double)span->nr_samples <
				  NEGLIGIBLE_SHARE * (double)study->line->nr_accesses;

		if (span->nr_contended || !negligible)
			g_array_append_val(uses, use);
	}
}

static void add_change(GString *advice, GString *code, const struct layout_change *change)
{
	say(advice, "%s", change->summary);
	if (change->reminder && !strstr(advice->str, change->reminder))
		say(advice, "%s", change->reminder);
	if (!change->code)
		return;
	if (change->declared.path)
		g_string_append_printf(code, "/* %s:%u */\n", change->declared.file,
				       change->declared.line);
	g_string_append(code, change->code);
	if (!g_str_has_suffix(code->str, "\n"))
		g_string_append_c(code, '\n');
}

static void advise_parting(GString *advice, GString *code, const struct line_set *set,
			   const struct subject *subject)
{
	g_autoptr(GArray) uses = cleared_array_new(struct layout_use);
	g_autoptr(GPtrArray) changes = NULL;
	u32 line_size = line_set_study(set, 0)->lines->line_size;

	for (guint i = 0; i < MIN(set->studies->len, LAYOUT_LINES); i++)
		add_layout_uses(uses, line_set_study(set, i));
	changes = layout_advise((struct layout_use *)uses->data, uses->len, line_size);
	for (guint i = 0; i < changes->len; i++)
		add_change(advice, code, changes->pdata[i]);
	if (changes->len)
		return;
	say(advice, "Move %s to a cache line of its own%s%s: align and pad it to %u bytes.",
	    name_in(subject, subject->culprit), subject->neighbour ? ", away from " : "",
	    subject->neighbour ? name_in(subject, subject->neighbour) : "", line_size);
	if (!subject->culprit->type)
		say(advice, "With debug information (-g), the fields may get names.");
}

static void advise_sharing_less(GString *advice, const struct finding_field *shared)
{
	if (shared->lock)
		say(advice,
		    "Take the lock less often: do more work each time, keep results in each thread "
		    "and merge them late, or split the data under several locks.");
	else if (shared->nr_writing_threads == 1 && shared->nr_threads > 1)
		say(advice, "Write it less often (in batches, or only when it changes), or let the "
			    "readers keep a copy and look less often.");
	else
		say(advice, "Give each thread a copy on a line of its own and combine the copies "
			    "when the value is needed, or update it in batches.");
}

static void advise(GString *advice, GString *code, const struct line_set *set,
		   const struct subject *subject)
{
	const struct finding *finding = subject->finding;

	if (finding->verdict == VERDICT_UNKNOWN) {
		say(advice,
		    "Find the code that writes this line: if it writes other bytes than those shown, "
		    "padding helps. A longer recording of all threads, stores included, may show it.");
		if (finding->nr_threads == 1)
			say(advice,
			    "If this thread is alone on it, it moves between CPUs: pin it.");
		return;
	}
	if (finding->verdict == VERDICT_TRUE_SHARING)
		say(advice, "Padding will not help.");
	else
		advise_parting(advice, code, set, subject);
	if (finding->verdict == VERDICT_MIXED)
		say(advice, "Padding will not help with the %.0f%% that is true sharing of %s.",
		    100 * finding->true_share, name_in(subject, subject->shared));
	if (finding->verdict != VERDICT_FALSE_SHARING)
		advise_sharing_less(advice, subject->shared);
}

void describe_in_words(const struct describer *describer, const struct line_set *set,
		       struct finding *finding)
{
	g_autoptr(GString) reason = g_string_new(NULL);
	g_autoptr(GString) advice = g_string_new(NULL);
	g_autoptr(GString) code = g_string_new(NULL);
	struct subject subject = find_subject(describer->owner, finding);

	say_why(reason, &subject, line_set_study(set, 0)->by_cpu);
	advise(advice, code, set, &subject);
	finding->title = make_title(&subject);
	finding->reason = findings_text(describer->owner, reason->str);
	finding->advice = findings_text(describer->owner, advice->str);
	finding->code = findings_text(describer->owner, code->len ? code->str : NULL);
}
