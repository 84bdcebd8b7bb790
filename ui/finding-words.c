/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/finding-words.h"

#include <stdio.h>

#include "util/advice/time-spent.h"
#include "util/base/text.h"

/* Smaller blind spots would only be clutter. */
#define NOTEWORTHY_SHARE 0.005
/* So would smaller parts of a lock's cost, or of a wait. */
#define NOTEWORTHY_PART 0.02

struct seconds_text seconds_text(double seconds)
{
	struct seconds_text result;

	if (seconds >= 0.0005 && seconds < 0.1)
		snprintf(result.text, sizeof(result.text), "%.0f ms", 1000 * seconds);
	else
		snprintf(result.text, sizeof(result.text), "%.*f s",
			 seconds < 0.1 || seconds >= 1000 ? 0
			 : seconds < 10			  ? 2
							  : 1,
			 seconds);
	return result;
}

static bool is_idle(const struct finding_other_wait *wait)
{
	return wait->of_workers <= NOTEWORTHY_PART * wait->seconds;
}

bool starts_idle_waits(const struct findings *findings, size_t index)
{
	return is_idle(&findings->other_waits[index]) &&
	       (!index || !is_idle(&findings->other_waits[index - 1]));
}

static void add_lock_cost(GString *text, const struct findings *findings,
			  const struct finding *finding)
{
	const struct finding_wait *wait = finding->wait;
	const struct {
		double seconds;
		const char *where;
	} parts[] = {
		{ wait->kernel_seconds, "in the kernel" },
		{ finding_line_seconds(findings, finding), "on its line" },
		{ finding_queue_seconds(findings, finding), "making others wait for a CPU" },
	};
	double whole = wait->seconds + finding_cpu_seconds(findings, finding);

	g_string_append_printf(text, "%s of the threads' time: %s asleep",
			       share_text(finding_cost_share(findings, finding)).text,
			       seconds_text(wait->seconds).text);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (parts[i].seconds > NOTEWORTHY_PART * whole)
			g_string_append_printf(text, ", %s %s", seconds_text(parts[i].seconds).text,
					       parts[i].where);
	}
}

char *describe_cost(const struct findings *findings, const struct finding *finding)
{
	const struct gain *gain = finding->gain;
	int digits = gain && gain->estimate < WORTHWHILE_GAIN ? 2 : 1;
	GString *text;

	if (!finding->wait && isnan(finding->time_share))
		return NULL;
	text = g_string_new(NULL);
	if (finding->wait)
		add_lock_cost(text, findings, finding);
	else
		g_string_printf(text, "%s%s of the CPU time",
				evidence_kind(findings->evidence)->bound,
				share_text(finding->time_share).text);
	if (gain && finding->wait && gain->high >= MOST_GAIN)
		g_string_append_printf(text, "; removing it gains %.1fx or more in CPU time",
				       gain->estimate);
	else if (gain)
		g_string_append_printf(text, "; removing it gains %.*fx (%.*f to %.*f)%s", digits,
				       gain->estimate, digits, gain->low, digits, gain->high,
				       finding->wait ? " in CPU time" : "");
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
	g_autofree char *unexplained = findings->conclusive ? describe_unexplained(findings) : NULL;
	g_autoptr(GString) text = g_string_new(unexplained);

	if (findings->conclusive && !isnan(findings->detection_limit))
		say(text, "A line with %s of the CPU time would have shown.",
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
