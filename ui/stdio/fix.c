/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A proven patch, headed by its commit message. */
#include "ui/stdio/print.h"

#include "ui/abridge.h"
#include "ui/fit.h"
#include "ui/patch-colours.h"
#include "util/base/text.h"
#include "util/program/languages/language.h"

#define MESSAGE_WIDTH 72
#define SUBJECT_WIDTH 40

static void print_paragraph(FILE *out, const char *text)
{
	static const char *const diff_lines[] = {
		"---*", "+++*", "@@*", "diff *", "Index:*", NULL
	};
	g_autoptr(GPtrArray) lines = wrap_text(text, MESSAGE_WIDTH);

	for (guint i = 0; i < lines->len; i++) {
		const char *line = lines->pdata[i];

		/* A name or a command must not start a line that could pass for the diff's. */
		fprintf(out, "%s%s\n", matches_any(diff_lines, line) ? " " : "", line);
	}
	fputc('\n', out);
}

static void print_subject(FILE *out, const GArray *steps)
{
	const struct step *first = &g_array_index(steps, struct step, 0);
	g_autofree char *name = without_go_details(first->subject);
	g_autofree char *subject = abridge_name(name, SUBJECT_WIDTH);

	fprintf(out, "Avoid false sharing in %s%s\n\n", subject,
		steps->len > 1 || first->titles->len > 1 ? " and more" : "");
}

static void print_step(FILE *out, const struct step *step, bool is_first)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *plain = NULL;

	for (guint i = 0; i < step->titles->len; i++)
		say(text, "Threads contended for the cache lines of %s. %s",
		    (const char *)step->titles->pdata[i], (const char *)step->words->pdata[i]);
	if (step->titles->len > 1)
		say(text, "These edits were tried together.");
	if (!is_first)
		say(text, "On top of the above:");
	plain = without_go_details(text->str);
	print_paragraph(out, plain);
	trial_print_table(out, &step->trial);
	fputc('\n', out);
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

void remedy_print(FILE *out, const struct remedy *remedy, const struct bench_setup *setup,
		  bool colour)
{
	print_subject(out, remedy->steps);
	for (guint i = 0; i < remedy->steps->len; i++)
		print_step(out, &g_array_index(remedy->steps, struct step, i), !i);
	if (remedy->steps->len > 1)
		fprintf(out, "Together that is about %.2fx.\n\n", remedy_gain(remedy));
	print_method(out, setup);
	fputs("---\n", out);
	patch_print(out, remedy->diff, colour);
}
