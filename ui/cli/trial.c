/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/cli/trial.h"

#include <unistd.h>

#include "ui/cli/output.h"
#include "util/base/text.h"

#define CLEAR_LINE "\r\033[K"

void cli_show_trial(const struct trial *trial)
{
	static bool is_drawn;

	if (!isatty(STDERR_FILENO))
		return;
	if (trial)
		fprintf(stderr, CLEAR_LINE "%zu pair%s in %.0f s: %s  Ctrl-C stops",
			trial->nr_pairs, plural(trial->nr_pairs), trial->seconds,
			speedup_text(trial->speedups[trial->decider]).text);
	else if (is_drawn)
		fputs(CLEAR_LINE, stderr);
	is_drawn = trial;
}

void cli_print_evidence(const struct runner *runner)
{
	for (guint i = 0; i < runner->evidence->len; i++)
		fprintf(stderr, "  | %s\n", (const char *)runner->evidence->pdata[i]);
}

int cli_fail_run(const struct runner *runner, const GError *error)
{
	int status = runner->interrupt ? STATUS_FAILED : cli_fail(error);

	cli_print_evidence(runner);
	return status;
}
