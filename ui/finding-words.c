/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/finding-words.h"

#include "util/base/text.h"

/* Smaller blind spots would only be clutter. */
#define NOTEWORTHY_SHARE 0.005

char *describe_cost(const struct finding *finding, enum evidence evidence)
{
	const struct gain *gain = finding->gain;
	GString *text;

	if (isnan(finding->time_share))
		return NULL;
	text = g_string_new(evidence_kind(evidence)->bound);
	g_string_append_printf(text, "%s of the CPU time", share_text(finding->time_share).text);
	if (gain)
		g_string_append_printf(text, "; removing it gains %.*fx (%.1f to %.1f)",
				       gain->estimate < 1.25 ? 2 : 1, gain->estimate, gain->low,
				       gain->high);
	if (gain && finding->verdict == VERDICT_MIXED)
		g_string_append_printf(text, ", padding %.1fx", finding->padding_gain);
	return g_string_free(text, false);
}

static void add_unseen(GString *text, const struct unseen *unseen)
{
	const struct {
		double share;
		const char *cause;
	} parts[] = {
		{ unseen->kernel, "in the kernel" },
		{ unseen->unreadable_code, "in code that could not be read" },
		{ unseen->no_address, "in samples without an address" },
		{ unseen->lost, "in lost samples" },
	};
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (parts[i].share >= NOTEWORTHY_SHARE)
			g_string_append_printf(text, "%s %s %s", count++ ? "," : " Not seen:",
					       share_text(parts[i].share).text, parts[i].cause);
	}
	if (count)
		g_string_append_c(text, '.');
	if (isnan(unseen->kernel) && !isnan(unseen->lost))
		g_string_append(text, " The kernel was not sampled.");
}

char *describe_limits(const struct findings *findings)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (findings->conclusive && !isnan(findings->detection_limit))
		g_string_printf(text, "A line with %s of the CPU time would have shown.",
				share_text(MAX(findings->detection_limit, 0.001)).text);
	add_unseen(text, &findings->unseen);
	for (size_t i = 0; i < findings->nr_nearest; i++)
		g_string_append_printf(
			text, "%s %s (%s)",
			i ? "," : " The shared lines that came nearest:", findings->nearest[i].name,
			share_text(findings->nearest[i].time_share).text);
	if (findings->nr_nearest)
		g_string_append_c(text, '.');
	return g_strdup(g_strchug(text->str));
}

char *describe_allocation(const struct finding_field *field)
{
	const struct finding_allocation *allocated = field->allocated;

	return g_strdup_printf("It lies in a block of %" PRIu64 " bytes that %s allocated%s%s.",
			       allocated->size, allocated->function,
			       allocated->source ? " at " : "", allocated->source ?: "");
}
