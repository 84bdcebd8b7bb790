/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A proven patch, headed by its commit message. */
#include "ui/stdio/print.h"

#include "ui/fit.h"
#include "util/base/text.h"

#define MESSAGE_WIDTH 72

static void print_paragraph(FILE *out, const char *text)
{
	g_autoptr(GPtrArray) lines = wrap_text(text, MESSAGE_WIDTH);

	for (guint i = 0; i < lines->len; i++) {
		const char *line = lines->pdata[i];
		/* A name or a command must not start a line that could pass for the diff's. */
		bool is_safe = g_ascii_isalnum(*line) && !g_str_has_prefix(line, "diff ") &&
			       !g_str_has_prefix(line, "Index:");

		fprintf(out, "%s%s\n", is_safe ? "" : " ", line);
	}
	fputc('\n', out);
}

static void print_subject(FILE *out, const GArray *steps)
{
	const struct step *first = &g_array_index(steps, struct step, 0);
	g_autoptr(GString) subject = g_string_new("Avoid false sharing of ");
	const char *more = steps->len > 1 || first->titles->len > 1 ? " and more" : "";

	g_string_append(subject, first->titles->pdata[0]);
	cut_end(subject, MESSAGE_WIDTH - (int)strlen(more));
	fprintf(out, "%s%s\n\n", subject->str, more);
}

static void print_step(FILE *out, const struct step *step, guint index, guint nr_steps)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < step->titles->len; i++)
		say(text, "Threads contended for the cache lines of %s. %s",
		    (const char *)step->titles->pdata[i], (const char *)step->words->pdata[i]);
	if (step->titles->len > 1)
		say(text, "These edits were tried together.");
	if (nr_steps > 1)
		say(text, "%s gains %s.", index ? "On top of that, this" : "This",
		    speedup_text(step->trial.speedups[step->trial.decider]).text);
	print_paragraph(out, text->str);
}

static void print_method(FILE *out, const struct bench_setup *setup)
{
	g_autoptr(GString) text = g_string_new("Measured by perf-c2c fix on `");
	g_autofree char *escaped = NULL;

	for (const char *const *at = setup->program; *at; at++) {
		g_autofree char *word = shell_word(*at);

		g_string_append_printf(text, "%s%c", word, at[1] ? ' ' : '`');
	}
	g_string_append_printf(text, ", built with `%s`, on %u CPUs.", setup->build,
			       g_get_num_processors());
	say(text, "The exit status and the output that is alike in all runs are unchanged.");
	if (setup->test)
		say(text, "`%s` passes.", setup->test);
	escaped = text_escape(text->str);
	print_paragraph(out, escaped);
}

void remedy_print(FILE *out, const struct remedy *remedy, const struct bench_setup *setup)
{
	print_subject(out, remedy->steps);
	for (guint i = 0; i < remedy->steps->len; i++)
		print_step(out, &g_array_index(remedy->steps, struct step, i), i,
			   remedy->steps->len);
	trial_print_table(out, &remedy->trial);
	print_method(out, setup);
	fprintf(out, "---\n%s", remedy->diff);
}
