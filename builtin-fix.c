/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `fix`: record, explain and a trial of each patch, in a copy of the project. */
#include "builtin.h"
#include "ui/cli/output.h"
#include "ui/cli/trial.h"
#include "ui/stdio/print.h"

static bool add_ignored(void *patterns, const char *value, GError **error)
{
	GRegex *pattern = output_pattern_new(value, error);

	if (pattern)
		g_ptr_array_add(patterns, pattern);
	return pattern;
}

/* Returns the exit status. When it does, nothing is left of the copies. */
static int search(struct bench_setup setup, const struct project *project, struct remedy **remedy)
{
	g_autoptr(GError) error = NULL;
	AUTO(runner_free) struct runner *runner = runner_new(cmd_record, project->folder, &error);
	AUTO(scratch_free)
	struct scratch *scratch = runner ? scratch_new(runner, project, &error) : NULL;
	g_autofree char *size = g_format_size(project->size);

	if (!scratch)
		return cli_fail(error);
	project_protect(project, runner->folder);
	cli_message("copying this folder (%s) to %s", size, runner->folder);
	setup.runner = runner;
	setup.scratch = scratch;
	*remedy = remedy_search(&setup, &error);
	return *remedy ? STATUS_DONE : cli_fail_run(runner, error);
}

static int fix(const struct bench_setup *setup)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autoptr(GError) error = NULL;
	AUTO(project_free)
	struct project *project = project_survey(
		(const char *[]){ setup->build, setup->test, NULL }, setup->program, notes, &error);
	AUTO(remedy_free) struct remedy *remedy = NULL;
	int status;

	if (!project)
		return cli_fail(error);
	cli_print_notes(notes);
	status = search(*setup, project, &remedy);
	if (status)
		return status;
	if (remedy->steps->len) {
		cli_message("the patch gains about %.2fx", remedy_gain(remedy));
		remedy_print(stdout, remedy, setup, cli_shows_colour(stdout));
	} else {
		cli_message("there is no patch: %s", remedy->why_none);
	}
	return cli_output_close(stdout);
}

int cmd_fix(int argc, char **argv)
{
	g_autoptr(GPtrArray) program = g_ptr_array_new();
	g_autoptr(GPtrArray) ignored =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	AUTO(scorer_free) struct scorer *scorer = NULL;
	g_autoptr(GError) error = NULL;
	struct bench_setup setup = { .ignored = ignored,
				     .trial.tolerance = DEFAULT_TOLERANCE,
				     .say = cli_message,
				     .show_trial = cli_show_trial,
				     .show_evidence = cli_print_evidence };
	const struct cli_option options[] = {
		{ 0, "build", OPTION_TEXT, &setup.build, "COMMAND",
		  .help = "the shell command that builds PROGRAM, with debug information" },
		{ 0, "test", OPTION_TEXT, &setup.test, "COMMAND",
		  .help = "a shell command that must still succeed after an edit" },
		{ 0, "ignore", OPTION_CALLBACK, ignored, "REGEX",
		  .help = "an edit may change the lines of PROGRAM's output that match",
		  add_ignored },
		{ 0, "budget", OPTION_REAL, &setup.trial.budget, "SECONDS",
		  .help = "the time for all runs of PROGRAM (default 90, or that of 40 runs)" },
		CLI_TRIAL_OPTIONS(&setup.trial),
		{ 0, "double-cl", OPTION_FLAG, &setup.double_lines,
		  .help = "treat each pair of cache lines as one" },
		{ 0 },
	};
	const struct cli_command syntax = {
		.usage = "fix --build COMMAND [OPTION...] -- PROGRAM [ARGUMENT...]",
		.summary =
			"Find false sharing in a copy of this folder, try each edit against it, and print a patch\n"
			"of those that pass the tests and make PROGRAM faster.",
		.options = options,
		.operands = program,
	};
	int status;

	if (!cli_parse(&syntax, argc, argv, &status))
		return status;
	if (!setup.build || !program->len)
		fail_usage(&error, "%s is missing, as in: perf-c2c fix --build make -- ./server",
			   setup.build ? "the program" : "--build");
	else
		setup.scorer = scorer = scorer_new(&setup.trial, &error);
	if (!scorer)
		return cli_fail(error);
	if (scorer->pattern)
		g_ptr_array_add(ignored, g_regex_ref(scorer->pattern));
	g_ptr_array_add(program, NULL);
	setup.program = (const char *const *)program->pdata;
	return fix(&setup);
}
