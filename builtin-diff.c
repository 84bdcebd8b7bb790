/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `diff`: the findings before and after a change, and the gate for CI. */
#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/export/documents.h"
#include "ui/stdio/print.h"
#include "util/advice/analysis.h"
#include "util/base/text.h"
#include "util/perfdata/input-file.h"

struct diff_command {
	GPtrArray *paths; /* const char *: those of BEFORE first */
	GHashTable *said; /* the notes so far: the runs of a side mostly have the same */
	guint nr_before;  /* 0 without --vs */
	struct session_options session;
	struct diff_options options;
	bool check, allow_inconclusive, json, all, double_lines;
};

static struct findings *explain_recording(const struct diff_command *command, const char *path,
					  GError **error)
{
	struct session_options options = command->session;
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	AUTO(analysis_free) struct analysis *analysis = NULL;
	struct findings *findings = NULL;
	struct progress_bar bar;

	options.input = path;
	options.progress = cli_progress_start(&bar);
	session = session_open(&options, notes, error);
	if (session)
		analysis = analysis_of_session(session, command->double_lines, error);
	if (analysis)
		findings = analysis_findings(analysis, MAX_FINDINGS, WITH_WAITS);
	cli_progress_end(&bar);
	if (!findings)
		cli_print_notes(notes);
	return findings;
}

static struct findings *load_run(const struct diff_command *command, guint index, GError **error)
{
	enum side side = index < command->nr_before ? BEFORE : AFTER;
	const char *path = command->paths->pdata[index];
	g_autofree char *name = text_escape(path);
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

static int check_status(const struct diff_command *command, const struct diff *diff)
{
	if (!command->check || diff->outcome == OUTCOME_PASS)
		return STATUS_DONE;
	if (diff->outcome == OUTCOME_REGRESSION)
		return STATUS_REGRESSION;
	if (command->allow_inconclusive)
		return STATUS_DONE;
	cli_message(
		"an inconclusive run fails the check; record again, or give --allow-inconclusive");
	return STATUS_FAILED;
}

static int compare(const struct diff_command *command)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)findings_free);
	const struct findings *const *all;
	AUTO(diff_free) struct diff *diff = NULL;
	FILE *out;

	for (guint i = 0; i < command->paths->len; i++) {
		struct findings *run = load_run(command, i, &error);

		if (!run)
			return cli_fail(error);
		g_ptr_array_add(runs, run);
	}
	all = (const struct findings *const *)runs->pdata;
	diff = diff_new(series_of(all, command->nr_before),
			series_of(all + command->nr_before, runs->len - command->nr_before),
			&command->options, &error);
	if (!diff)
		return cli_fail(error);

	/* A gate must not wait for a pager. */
	out = command->json || command->check ? stdout : cli_output_open();
	if (command->json)
		json_write_diff(out, diff);
	else
		diff_print(out, diff, command->all);
	return cli_output_close(out) ?: check_status(command, diff);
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

int cmd_diff(int argc, char **argv)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct diff_command command = { paths, said, .options.threshold = DEFAULT_THRESHOLD };
	const struct cli_option options[] = {
		{ 0, "vs", OPTION_CALLBACK, &command,
		  .help = "stands between several runs of each side", end_before },
		{ 0, "check", OPTION_FLAG, &command.check,
		  .help = "exit with 3 if a finding is new or worse, and with 1 if inconclusive" },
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
		.usage = "diff [OPTION...] {BEFORE AFTER | BEFORE... --vs AFTER...}",
		.summary =
			"Compare the findings of two recordings, or of their saved 'explain --json'.",
		.options = options,
		.session = &command.session,
		.operands = paths,
	};
	int status;

	if (!cli_parse(&syntax, argc, argv, &status))
		return status;
	return check_paths(&command, &error) ? compare(&command) : cli_fail(error);
}
