/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `check`: what this machine can record, and whether a known false sharing is found. */
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/fit.h"
#include "util/record/calibration/probe.h"
#include "util/record/check/checkup.h"

#define WIDTH 80
#define TEXT_COLUMN 18

#define MAX_SECONDS 3600

static void print_wrapped(const char *label, int column, const char *text)
{
	g_autoptr(GPtrArray) lines = wrap_text(text, WIDTH - column);

	for (guint i = 0; i < lines->len; i++)
		printf("%-*s%s\n", column, i ? "" : label, (const char *)lines->pdata[i]);
}

static void print_sheet(const struct sheet *sheet)
{
	for (guint i = 0; i < sheet->rows->len; i++) {
		const struct sheet_row *row = &g_array_index(sheet->rows, struct sheet_row, i);
		g_autofree char *label = g_strconcat("  ", row->label, NULL);

		if (row->text)
			print_wrapped(label, TEXT_COLUMN, row->text);
		else
			printf("%s%s\n", i ? "\n" : "", row->label);
	}
	putchar('\n');
	print_wrapped("", 0, sheet->answer);
}

/*
 * The words that run `check --contend`. Where a loader was started with this program as its
 * argument, as in the archive of `make dist`, /proc/self/exe is that loader.
 */
static GPtrArray *contender_words(void)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	char *self = getauxval(AT_BASE) ? g_file_read_link("/proc/self/exe", NULL) : NULL;

	g_ptr_array_add(words, self ?: g_strdup(program_invocation_name));
	if (!strcmp(basename(words->pdata[0]), "perf"))
		g_ptr_array_add(words, g_strdup("c2c"));
	g_ptr_array_add(words, g_strdup("check"));
	g_ptr_array_add(words, g_strdup("--contend"));
	return words;
}

static int check(unsigned int rate)
{
	g_autoptr(GError) error = NULL;
	AUTO(runner_free) struct runner *runner = runner_new(cmd_record, NULL, &error);
	AUTO(record_host_free) struct record_host *host = record_host_find();
	g_autoptr(GPtrArray) contender = contender_words();
	AUTO(sheet_free) struct sheet *sheet = NULL;

	if (runner)
		sheet = checkup_run(&(struct checkup_setup){ host, runner, contender, rate },
				    &error);
	if (!sheet)
		return cli_fail(error);
	print_sheet(sheet);
	return cli_output_close(stdout) ?: sheet->works ? STATUS_DONE : STATUS_FAILED;
}

static int contend(double seconds)
{
	g_autoptr(GArray) cpus = probe_allowed_cpus();
	g_autoptr(GError) error = NULL;

	if (seconds > MAX_SECONDS)
		fail_usage(&error, "--contend: at most %d seconds", MAX_SECONDS);
	else if (probe_contend(cpus, (u64)(seconds * 1000 * MILLISECOND), &error))
		return STATUS_DONE;
	return cli_fail(error);
}

int cmd_check(int argc, char **argv)
{
	unsigned int rate = 0;
	double seconds = -1;
	const struct cli_option options[] = {
		{ 'F', "freq", OPTION_NUMBER, &rate, "RATE",
		  .help = "take so many timer samples a second; lower it in a slow emulator" },
		{ 0, "contend", OPTION_REAL, &seconds, "SECONDS",
		  .help = "only run the known false sharing, to record it yourself" },
		{ 0 },
	};
	const struct cli_command command = {
		.usage = "check [OPTION...]",
		.summary =
			"Say what this machine can record, whether a known false sharing is found, and what to\n"
			"change if not. Put the output in a bug report.",
		.options = options,
	};
	int status;

	if (!cli_parse(&command, argc, argv, &status))
		return status;
	return seconds < 0 ? check(rate) : contend(seconds);
}
