/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `perf-c2c profile`: the overhead, branch and block views of `perf report`. */
#include "builtin.h"
#include "ui/browsers/profile.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/export/documents.h"
#include "ui/stdio/print.h"
#include "util/program/symbols/dsos.h"

#define CHAIN_THRESHOLD 0.5

struct request {
	struct session_options session;
	struct profile_options profile;
	struct profile_text_options text;
	struct callchain_options callchain;
	const char *call_graph; /* parsed last, since its defaults follow other options */
	bool stdio, json, no_children;
};

static bool parse_choice(void *target, const char *value, GError **error G_GNUC_UNUSED)
{
	*(enum choice *)target = value ? CHOICE_YES : CHOICE_NO;
	return true;
}

static bool keep_call_graph(void *target, const char *value, GError **error G_GNUC_UNUSED)
{
	*(const char **)target = value ?: "none";
	return true;
}

static bool parse_command_line(struct request *request, int argc, char **argv, int *status)
{
	struct profile_options *profile = &request->profile;
	const struct cli_option options[] = {
		{ 0, "stdio", OPTION_FLAG, &request->stdio,
		  .help = "print text (the default when stdout is not a terminal)" },
		{ 0, "json", OPTION_FLAG, &request->json, .help = "print JSON" },
		{ 's', "sort", OPTION_TEXT, &profile->sort, "KEYS",
		  .help = "keep rows apart by comm,pid,tid,tgid,cpu,dso,symbol,srcline,..." },
		{ 'H', "hierarchy", OPTION_FLAG, &profile->hierarchy,
		  .help = "nest the rows, a level for each key" },
		{ 0, "percent-limit", OPTION_REAL, &profile->percent_limit, "PERCENT",
		  .help = "hide rows with less overhead" },
		{ 'n', "show-nr-samples", OPTION_FLAG, &request->text.figures.samples,
		  .help = "show the number of samples" },
		{ 0, "show-total-period", OPTION_FLAG, &request->text.figures.period,
		  .help = "show the sum of their periods" },
		{ 0, "group", OPTION_CALLBACK, &profile->group,
		  .help = "show events side by side; --no-group gives each a table", parse_choice },
		{ 'b', "branch-stack", OPTION_CALLBACK, &profile->branches,
		  .help = "count branches, if recorded; --no-branch-stack counts samples",
		  parse_choice },
		{ 0, "branch-history", OPTION_FLAG, &profile->branch_history,
		  .help = "show the branches that led to each row, as call chains" },
		{ 0, "total-cycles", OPTION_FLAG, &profile->total_cycles,
		  .help = "show the cycles of each program block" },
		{ 0, "no-children", OPTION_FLAG, &request->no_children,
		  .help = "do not add a function's callees to its overhead" },
		{ 'g', "call-graph", OPTION_CALLBACK, &request->call_graph, "STYLE",
		  .help = "how to show call chains: " CALLCHAIN_SYNTAX, keep_call_graph,
		  CALLCHAIN_DEFAULT },
		{ 0, "stitch-lbr", OPTION_FLAG, &request->callchain.stitch_lbr,
		  .help = "lengthen LBR call chains with those of earlier samples" },
		{ 'q', "quiet", OPTION_FLAG, &request->text.quiet,
		  .help = "print no headings and no notes" },
		{ 0 },
	};
	const struct cli_command command = {
		.usage = "profile [OPTION...]",
		.summary = "Shows where the samples of any recording fall, as 'perf report' does.",
		.options = options,
		.session = &request->session,
	};

	return cli_parse(&command, argc, argv, status);
}

static bool complete_options(struct request *request, GError **error)
{
	struct profile_options *profile = &request->profile;

	if (profile->total_cycles && (profile->sort || profile->hierarchy ||
				      profile->branch_history || profile->branches == CHOICE_NO))
		return fail_usage(
			error,
			"--total-cycles is a table of its own: leave out --sort, --hierarchy, --branch-history and --no-branch-stack");
	request->text.empty_ipc =
		profile->sort ? strstr(profile->sort, "symbol") != NULL : profile->branch_history;
	profile->children = !request->no_children;
	profile->callchain = &request->callchain;
	request->callchain.omit_trunk_start = g_str_has_prefix(profile->sort ?: "", "sym");
	request->callchain.callers_first = profile->children;
	request->callchain.threshold = profile->percent_limit ?: CHAIN_THRESHOLD;
	return !request->call_graph ||
	       callchain_options_parse(&request->callchain, request->call_graph, error);
}

static int show(const struct request *request, const struct profile *profile)
{
	FILE *out;

	if (request->json) {
		json_write_profile(stdout, profile);
		return cli_output_close(stdout);
	}
#ifdef HAVE_SLANG
	if (!request->stdio && cli_can_browse() && profile->tables->len) {
		g_autoptr(GError) error = NULL;

		return profile_browse(profile, request->text.figures, &error) ? STATUS_DONE
									      : cli_fail(error);
	}
#endif
	out = cli_output_open();
	profile_print(out, profile, &request->text);
	return cli_output_close(out);
}

static int profile_session(const struct request *request, struct session *session,
			   struct progress_bar *bar)
{
	g_autoptr(GError) error = NULL;
	AUTO(profile_free)
	struct profile *profile = profile_new(session, &request->profile, &error);
	int status;

	cli_progress_end(bar);
	if (!profile)
		return cli_fail(error);
	if (profile->order.inputs & (READS_CODE | READS_SOURCE))
		dsos_note_missing(session->dsos, session->notes);
	status = show(request, profile);
	/* Call chains are looked up as they are shown. */
	if (profile->order.inputs & (READS_CODE | READS_SOURCE))
		dsos_note_missing(session->dsos, session->notes);
	if (!request->text.quiet)
		cli_print_notes(session->notes);
	return status;
}

int cmd_profile(int argc, char **argv)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	g_autoptr(GError) error = NULL;
	struct request request = { 0 };
	struct progress_bar bar;
	int status;

	if (!parse_command_line(&request, argc, argv, &status))
		return status;
	if (!complete_options(&request, &error))
		return cli_fail(error);
	request.session.progress = cli_progress_start(&bar);
	session = session_open(&request.session, notes, &error);
	return session ? profile_session(&request, session, &bar) : cli_fail(error);
}
