/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `diff`: the findings or the speed before and after a change, and the gate for CI. */
#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/cli/trial.h"
#include "ui/export/documents.h"
#include "ui/stdio/print.h"
#include "util/advice/analysis.h"
#include "util/base/text.h"
#include "util/perfdata/input-file.h"
#include "util/record/trial/score.h"

struct diff_command {
	GPtrArray *paths; /* const char *: those of BEFORE first; with --run, the commands */
	GHashTable *said; /* the notes so far: the runs of a side mostly have the same */
	guint nr_before;  /* 0 without --vs */
	struct session_options session;
	struct diff_options options;
	struct trial_options trial;
	bool run, check, allow_inconclusive, json, all, double_lines;
};

/* The two commands of --run. */
struct contest {
	struct runner *runner;
	struct scorer *scorer;
	struct job jobs[NR_SIDES];
};

static struct findings *explain_recording(const struct diff_command *command, const char *path,
					  GError **error)
{
	struct session_options options = command->session;
	AUTO(notes_free) struct notes *notes = notes_new();
	struct findings *findings;
	struct progress_bar bar;

	options.input = path;
	options.progress = cli_progress_start(&bar);
	findings = analysis_of_file(&options, command->double_lines, WITH_WAITS, notes, error);
	cli_progress_end(&bar);
	if (!findings)
		cli_print_notes(notes);
	return findings;
}

/* The run in @path, which the operand at @index stands for. */
static struct findings *load_run(const struct diff_command *command, guint index, const char *path,
				 GError **error)
{
	enum side side = index < command->nr_before ? BEFORE : AFTER;
	g_autofree char *name = text_escape(command->paths->pdata[index]);
	struct findings *run;
	enum file_kind kind;

	if (!input_file_peek(path, &kind, error))
		return NULL;
	run = kind == FILE_JSON ? json_read_findings(path, error)
				: explain_recording(command, path, error);
	if (!run)
		return NULL;
	/* Saved findings mostly come from a perf.data that has since been overwritten. */
	run->recording = findings_text(run, name);
	for (size_t i = 0; i < run->nr_notes; i++) {
		if (run->notes[i] != run->doubt_text &&
		    g_hash_table_add(command->said,
				     g_strconcat(side_words[side], run->notes[i], NULL)))
			cli_message("%s: %s", side_words[side], run->notes[i]);
	}
	if (!run->conclusive)
		cli_message("%s is inconclusive: %s", name,
			    run->doubt_text ?: "it does not say why");
	return run;
}

static int check_status(const struct diff_command *command, enum diff_outcome outcome)
{
	if (!command->check || outcome == OUTCOME_PASS)
		return STATUS_DONE;
	if (outcome == OUTCOME_REGRESSION)
		return STATUS_REGRESSION;
	if (command->allow_inconclusive)
		return STATUS_DONE;
	cli_message("an inconclusive run fails the check; %s, or give --allow-inconclusive",
		    command->run ? "raise --budget" : "record again");
	return STATUS_FAILED;
}

static struct diff *diff_of_runs(const struct diff_command *command, const GPtrArray *runs,
				 GError **error)
{
	const struct findings *const *all = (const struct findings *const *)runs->pdata;
	struct series before = series_of(all, command->nr_before);
	struct series after = series_of(all + command->nr_before, runs->len - command->nr_before);

	if (before.has_waits != after.has_waits)
		cli_message(
			"waits on locks are not compared, as a run of '%s' has none; record that again",
			side_words[before.has_waits ? AFTER : BEFORE]);
	return diff_new(before, after, &command->options, error);
}

/* A gate must not wait for a pager. */
static FILE *open_output(const struct diff_command *command)
{
	return command->json || command->check ? stdout : cli_output_open();
}

static int compare_recordings(const struct diff_command *command)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
	AUTO(diff_free) struct diff *diff = NULL;
	FILE *out;

	for (guint i = 0; i < command->paths->len; i++) {
		struct findings *run = load_run(command, i, command->paths->pdata[i], &error);

		if (!run)
			return cli_fail(error);
		g_ptr_array_add(runs, run);
	}
	diff = diff_of_runs(command, runs, &error);
	if (!diff)
		return cli_fail(error);
	out = open_output(command);
	if (command->json)
		json_write_diff(out, diff);
	else
		diff_print(out, diff, command->all);
	return cli_output_close(out) ?: check_status(command, diff->outcome);
}

static bool time_side(void *context, enum side side, double measures[NR_MEASURES], GError **error)
{
	struct contest *contest = context;
	AUTO(run_free) struct run *run = runner_run(contest->runner, &contest->jobs[side], error);

	return run && runner_check(contest->runner, run, 0, error) &&
	       scorer_measure(contest->scorer, contest->runner, run, measures, error);
}

/* Leaves @runs empty where nothing can be recorded: the times are worth having all the same. */
static void record_sides(const struct diff_command *command, const struct contest *contest,
			 GPtrArray *runs)
{
	for (enum side side = 0; side < NR_SIDES; side++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *path =
			runner_record(contest->runner, &contest->jobs[side], 0, &error);
		struct findings *run = path ? load_run(command, side, path, &error) : NULL;

		if (!run) {
			g_prefix_error(&error, "contention is not compared: ");
			cli_fail_run(contest->runner, error);
			g_ptr_array_set_size(runs, 0);
			return;
		}
		g_ptr_array_add(runs, run);
	}
}

/* Returns the exit status. */
static int run_commands(const struct diff_command *command, struct trial *trial, GPtrArray *runs)
{
	g_autoptr(GError) error = NULL;
	AUTO(scorer_free) struct scorer *scorer = scorer_new(&command->trial, &error);
	AUTO(runner_free)
	struct runner *runner = scorer ? runner_new(cmd_record, NULL, &error) : NULL;
	struct contest contest = {
		runner,
		scorer,
		{ { "the old command", .argv = SHELL_ARGV(command->paths->pdata[BEFORE]) },
		  { "the new command", .argv = SHELL_ARGV(command->paths->pdata[AFTER]) } },
	};

	if (!runner)
		return cli_fail(error);
	cli_message("timing both commands in turns until the answer is clear, or for %g s%s",
		    command->trial.budget ?: DEFAULT_BUDGET,
		    command->trial.budget ? "" : " (see --budget)");
	if (!trial_run(
		    trial, &command->trial,
		    &(struct contestants){ time_side, &contest, .show_progress = cli_show_trial },
		    &error))
		return cli_fail_run(runner, error);
	record_sides(command, &contest, runs);
	return STATUS_DONE;
}

static int compare_commands(const struct diff_command *command)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
	AUTO(diff_free) struct diff *diff = NULL;
	g_autoptr(GError) error = NULL;
	struct trial trial;
	int status = run_commands(command, &trial, runs);
	FILE *out;

	if (status)
		return status;
	if (runs->len && !(diff = diff_of_runs(command, runs, &error)))
		cli_message("%s", error->message);
	out = open_output(command);
	if (command->json)
		json_write_trial(out, &trial, diff);
	else
		trial_print(out, &trial, diff, command->all);
	return cli_output_close(out) ?: check_status(command, trial_outcome(&trial));
}

static bool end_before(void *target, G_GNUC_UNUSED const char *value, GError **error)
{
	struct diff_command *command = target;

	if (command->nr_before || !command->paths->len)
		return fail_usage(error, "it stands once, between the runs of the two sides");
	command->nr_before = command->paths->len;
	return true;
}

static bool check_paths(struct diff_command *command, GError **error)
{
	guint count = command->paths->len, nr_piped = 0;

	if (!command->nr_before && count > NR_SIDES)
		return fail_usage(
			error,
			"unexpected argument '%s'; to compare several runs, put --vs between the sides",
			(char *)command->paths->pdata[NR_SIDES]);
	command->nr_before = command->nr_before ?: 1;
	if (count <= command->nr_before)
		return count < NR_SIDES
			       ? fail_usage(error,
					    "%u of 2 arguments given; see 'perf-c2c diff --help'",
					    count)
			       : fail_usage(error, "no run follows --vs");
	for (guint i = 0; i < count; i++)
		nr_piped += !strcmp(command->paths->pdata[i], "-");
	return nr_piped <= 1 || fail_usage(error, "only one side can be standard input");
}

static bool check_operands(struct diff_command *command, GError **error)
{
	const struct trial_options *trial = &command->trial;

	if (!command->run && (trial->budget || trial->score || trial->lower_is_better ||
			      trial->tolerance != DEFAULT_TOLERANCE))
		return fail_usage(error, "--budget, --tolerance and --score need --run");
	if (!command->run)
		return check_paths(command, error);
	if (command->nr_before || command->paths->len != NR_SIDES)
		return fail_usage(
			error,
			"--run takes two commands, each in quotes, as in: diff --run './old 8' './new 8'");
	command->nr_before = 1;
	return true;
}

int cmd_diff(int argc, char **argv)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct diff_command command = { paths, said, .options.threshold = DEFAULT_THRESHOLD,
					.trial.tolerance = DEFAULT_TOLERANCE };
	const struct cli_option options[] = {
		{ 0, "run", OPTION_FLAG, &command.run,
		  .help = "time two shell commands in turns, and then compare their contention" },
		{ 0, "budget", OPTION_REAL, &command.trial.budget, "SECONDS",
		  .help = "the time for those turns (default 60, or that of 12 pairs)" },
		CLI_TRIAL_OPTIONS(&command.trial),
		{ 0, "vs", OPTION_CALLBACK, &command,
		  .help = "stands between several runs of each side", end_before },
		{ 0, "check", OPTION_FLAG, &command.check,
		  .help = "exit with 3 if contention is new or worse, or NEW slower; with 1 if inconclusive" },
		{ 0, "threshold", OPTION_REAL, &command.options.threshold, "PERCENT",
		  .help = "the rise that counts as worse (default 50, or 100 for timer samples)" },
		{ 0, "min-share", OPTION_REAL, &command.options.min_share, "PERCENT",
		  .help = "pass over findings with less than this share of the samples" },
		{ 0, "allow-inconclusive", OPTION_FLAG, &command.allow_inconclusive,
		  .help = "with --check, only warn of an inconclusive run" },
		{ 0, "json", OPTION_FLAG, &command.json, .help = "print JSON" },
		{ 0, "all", OPTION_FLAG, &command.all,
		  .help = "list every row without a clear change" },
		{ 0, "double-cl", OPTION_FLAG, &command.double_lines,
		  .help = "treat each pair of cache lines as one" },
		{ 0 },
	};
	const struct cli_command syntax = {
		.usage =
			"diff [OPTION...] {BEFORE AFTER | BEFORE... --vs AFTER... | --run OLD NEW}",
		.summary =
			"Compare the findings of two recordings, or of their saved 'explain --json'.\n"
			"With --run, compare the speed of two shell commands.",
		.options = options,
		.session = &command.session,
		.operands = paths,
	};
	int status;

	if (!cli_parse(&syntax, argc, argv, &status))
		return status;
	if (!check_operands(&command, &error))
		return cli_fail(error);
	return command.run ? compare_commands(&command) : compare_recordings(&command);
}
