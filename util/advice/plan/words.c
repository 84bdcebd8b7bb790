/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan in words. */
#include "util/advice/language.h"
#include "util/advice/plan/plan.h"
#include "util/base/text.h"
#include "util/program/types/type.h"

#define TWINS "are two declarations of one object, and both must change alike"

static char *list_moved(const struct struct_layout *layout)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < layout->type->nr_members; i++) {
		if (layout->placements[i].avoids)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       layout->placements[i].member->name
						       ?: "the anonymous member");
	}
	return g_string_free(names, false);
}

static void say_struct(GString *text, const struct plan_change *change)
{
	const struct struct_layout *layout = &change->layout;
	g_autofree char *moved = list_moved(layout);

	if (layout->parts_members)
		say(text, "In %s, %s %s%s", change->subject,
		    layout->is_aligned ? "start a new cache line at" : "put padding before", moved,
		    layout->end_padding ? " and at the end" : "");
	else if (layout->is_aligned)
		say(text, "Align %s to %u bytes, so that each has lines of its own",
		    change->subject, change->line_size);
	else
		say(text, "End %s with %" PRIu64 " bytes of padding, so that no two share a line",
		    change->subject, layout->end_padding);
	if (change->new_size == change->old_size)
		g_string_append_printf(text, ": it stays at %" PRIu64 " bytes.", change->new_size);
	else
		g_string_append_printf(text, ": it goes from %" PRIu64 " to %" PRIu64 " bytes.",
				       change->old_size, change->new_size);
	if (layout->new_order)
		say(text, "In the order %s, it would need only %" PRIu64 ".", layout->new_order,
		    layout->reordered_size);
	if (layout->fills_a_line)
		say(text,
		    "It fills one line now, perhaps on purpose: weigh that against the gain, or move the written members to an array of their own.");
}

static void say_elements(GString *text, const struct plan_change *change)
{
	bool interleaved = change->array.division == DIVIDED_INTERLEAVED;

	say(text, "Give each %s%s%s: %s goes from %" PRIu64 " to %" PRIu64 " bytes.",
	    interleaved		     ? "thread one stretch of "
	    : change->array.is_apart ? ""
				     : "element of ",
	    change->subject,
	    interleaved ? " rather than scattered elements. Or else pad them" : " lines of its own",
	    change->array.count ? "it" : "each", change->old_size, change->new_size);
}

static void say_division(GString *text, const struct plan_change *change)
{
	if (change->array.division == DIVIDED_BY_LAST_INDEX)
		say(text,
		    "The thread is the last index of %s, so each line holds elements of several threads. Make the thread the first index, and leave a line between the threads' parts.",
		    change->subject);
	else if (change->array.division == DIVIDED_BY_STRETCH)
		say(text,
		    "The threads' parts of %s meet within a line. Start each part on a line of its own: align the memory to %u bytes, and round each part up to a multiple of that.",
		    change->subject, change->line_size);
	else if (change->array.division == DIVIDED_AS_STREAM)
		say(text,
		    "One thread fills %s, and others read close behind it. Padding would only give them more lines to fetch: hand the elements over in batches, so that the readers stay a line behind.",
		    change->subject);
	else
		say(text, "Give each thread one stretch of %s rather than scattered elements.",
		    change->subject);
}

static void say_blocks(GString *text, const struct plan_change *change)
{
	const struct allocating_call *call = &change->blocks.call;
	bool must_align = change->blocks.must_align;

	say(text,
	    must_align ? "Each %s fills whole lines, but their array does not start one."
	    : change->blocks.is_alone
		    ? "The block of %s shares a line with other data of the heap."
		    : "Each thread has a block of its own for %s, but the blocks touch.",
	    change->subject);
	say(text, "Align %s to %u bytes where %s allocates it",
	    must_align || change->blocks.is_alone ? "it" : "each", change->line_size,
	    call->function ?: "the program");
	if (call->source.path)
		g_string_append_printf(text, " (%s:%u)", call->source.file, call->source.line);
	if (!must_align)
		g_string_append_printf(text, ", or leave a line after it: %s",
				       advice_for(change->language)->remedies.align_block);
	g_string_append_c(text, '.');
}

static void say_variables(GString *text, const struct plan_change *change)
{
	say(text,
	    "Align %s to %u bytes, so that each starts a line: that costs at most %" PRIu64
	    " bytes.",
	    change->subject, change->line_size, change->new_size - change->old_size);
}

static void say_foreign(GString *text, const struct plan_change *change)
{
	say(text,
	    "The threads use different parts of one %s, whose layout is not yours to change. Give each thread an object of its own, or keep the parts in a struct of yours, a line apart.",
	    type_spelling(change->foreign));
}

/* NULL where the sentence on @change says it all. */
static const char *find_remedy(const struct plan_change *change)
{
	const struct language_advice *language = advice_for(change->language);
	const struct remedies *remedies = &language->remedies;

	if (change->kind == CHANGE_ELEMENTS)
		return change->array.padding && language->aligns_types ? NULL : remedies->pad_value;
	if (change->kind == CHANGE_VARIABLES)
		return language->aligns_types && remedies->start_line ? remedies->start_line
								      : remedies->pad_value;
	/* The remedies of such a language are about alignment. */
	if (change->kind != CHANGE_STRUCT ||
	    (language->aligns_types && !change->layout.is_aligned) || change->layout.twin)
		return NULL;
	return change->layout.parts_members ? remedies->start_line ?: remedies->pad_value
					    : remedies->pad_type;
}

void plan_say(GString *text, const GPtrArray *plan, bool how)
{
	static void (*const sayers[NR_CHANGE_KINDS])(GString *, const struct plan_change *) = {
		[CHANGE_STRUCT] = say_struct,	    [CHANGE_ELEMENTS] = say_elements,
		[CHANGE_DIVISION] = say_division,   [CHANGE_BLOCKS] = say_blocks,
		[CHANGE_VARIABLES] = say_variables, [CHANGE_FOREIGN] = say_foreign,
	};

	for (guint i = 0; i < plan->len; i++) {
		const struct plan_change *change = plan->pdata[i];
		const char *remedy = how ? find_remedy(change) : NULL;
		const char *twin = change->kind == CHANGE_STRUCT ? change->layout.twin : NULL;

		if (twin && !strstr(text->str, TWINS))
			say(text, "Here %s and %s " TWINS ".", change->subject, twin);
		sayers[change->kind](text, change);
		if (remedy && !strstr(text->str, remedy))
			say(text, "In %s, %s.", change->language->name, remedy);
	}
}
