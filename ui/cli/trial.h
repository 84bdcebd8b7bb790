/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that time the user's programs share: `diff --run` and `fix`. */
#pragma once

#include "ui/cli/options.h"
#include "util/record/trial/runner.h"
#include "util/record/trial/trial.h"

/* Entries of a table of options, for the struct trial_options at @trial. */
/* clang-format off */
#define CLI_TRIAL_OPTIONS(trial)                                                                \
	{ 0, "tolerance", OPTION_REAL, &(trial)->tolerance, "PERCENT",                          \
	  .help = "a smaller change of speed counts as none (default 5)" },                     \
	{ 0, "score", OPTION_TEXT, &(trial)->score, "REGEX",                                    \
	  .help = "compare the number that each run prints there, instead of its time" },       \
	{ 0, "lower-is-better", OPTION_FLAG, &(trial)->lower_is_better,                         \
	  .help = "the score is a time or a cost, not a rate" }
/* clang-format on */

/* If stderr is a terminal, shows how @trial stands in a line there. NULL clears that. */
void cli_show_trial(const struct trial *trial);

/* Prints the output of the command that the last error of @runner was about, if there is one. */
void cli_print_evidence(const struct runner *runner);

/* cli_fail() and that. It is silent after an interrupt. */
int cli_fail_run(const struct runner *runner, const GError *error);
