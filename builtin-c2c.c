/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `perf-c2c report`: builds the cacheline histograms, and starts a front end on them. */
#include "builtin.h"
#include "c2c.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/data-columns.h"
#include "ui/export/documents.h"
#include "ui/stdio/print.h"
#include "util/program/callchain/stacks.h"
#include "util/program/symbols/dsos.h"

struct report {
	struct session_options session;
	struct c2c_options tables;
	struct callchain_options callchain;
	struct annotate_options annotate;
	unsigned int node_info, verbose;
	bool stdio, stats, function, json;
	bool full_symbols, no_source, data;
};

static bool parse_display(void *target, const char *value, GError **error)
{
	return c2c_display_parse(target, value, error);
}

static bool parse_coalesce(void *target, const char *value, GError **error)
{
	return c2c_coalesce_parse(target, value, error);
}

static bool parse_command_line(struct report *report, int argc, char **argv, int *status)
{
	const struct cli_option options[] = {
		{ 0, "stdio", OPTION_FLAG, &report->stdio,
		  .help = "print text (the default when stdout is not a terminal)" },
		{ 0, "stats", OPTION_FLAG, &report->stats,
		  .help = "print only the summary tables" },
		{ 0, "function", OPTION_FLAG, &report->function,
		  .help = "print the function view: reader, writer, cache line" },
		{ 0, "json", OPTION_FLAG, &report->json,
		  .help = "print the lines, their details and the function view as JSON" },
		{ 0, "data", OPTION_FLAG, &report->data,
		  .help = "add the names of the fields, and each line's verdict" },
		{ 'd', "display", OPTION_CALLBACK, &report->tables.display, "KIND",
		  .help = "rank lines by tot, lcl or rmt HITMs, or by peer snoops", parse_display },
		{ 'c', "coalesce", OPTION_CALLBACK, &report->tables.coalesce, "FIELDS",
		  .help = "keep a line's rows apart by pid,tid,iaddr,dso (default iaddr)",
		  parse_coalesce },
		{ 'N', "node-info", OPTION_COUNT, &report->node_info,
		  .help = "show each node's share; given twice, its CPUs" },
		{ 0, "show-all", OPTION_FLAG, &report->tables.show_all,
		  .help = "show every line, not only those with 0.1% of the contention" },
		{ 0, "full-symbols", OPTION_FLAG, &report->full_symbols,
		  .help = "do not cut long names" },
		{ 0, "no-source", OPTION_FLAG, &report->no_source,
		  .help = "leave out source lines" },
		{ 0, "double-cl", OPTION_FLAG, &report->tables.double_lines,
		  .help = "take two adjacent cache lines for one" },
		{ 'g', "call-graph", OPTION_CALLBACK, &report->callchain, "STYLE",
		  .help = "how to show call chains: " CALLCHAIN_SYNTAX, callchain_options_parse,
		  CALLCHAIN_DEFAULT },
		{ 0, "stitch-lbr", OPTION_FLAG, &report->callchain.stitch_lbr,
		  .help = "lengthen LBR call chains with those of earlier samples" },
		{ 'M', "disassembler-style", OPTION_TEXT, &report->annotate.style, "STYLE",
		  .help = "objdump's -M, such as intel, for the browser's disassembly" },
		{ 0, "objdump", OPTION_TEXT, &report->annotate.objdump, "PATH",
		  .help = "the objdump for the browser's disassembly" },
		{ 'v', "verbose", OPTION_COUNT, &report->verbose,
		  .help = "show the addresses of symbols, and the paths of objects" },
		{ 0 },
	};
	const struct cli_command command = {
		.usage = "report [OPTION...]",
		.summary =
			"Shows the contended cache lines of a recording, and the functions that fight over them.",
		.options = options,
		.session = &report->session,
	};

	c2c_coalesce_parse(&report->tables.coalesce, "iaddr", NULL);
	return cli_parse(&command, argc, argv, status);
}

static bool check_options(const struct report *report, GError **error)
{
	if (report->stats && (report->function || report->json))
		return fail_usage(error, "%s and --stats exclude each other; give one of them",
				  report->function ? "--function" : "--json");
	return !report->function || c2c_functions_check(&report->tables.coalesce, error);
}

static void print_functions(FILE *out, const struct c2c_view *view, struct notes *notes)
{
	AUTO(c2c_functions_free) struct c2c_functions *functions = c2c_functions_new(view->hists);
	const struct function_view labelled = {
		.functions = functions,
		.label_line = view->analysis ? data_label_line : NULL,
		.label_context = (void *)view,
	};

	function_table_print(out, functions, &labelled, view->full_symbols);
	if (functions->note && view->hists->nr_lines) /* else a note says why already */
		notes_add(notes, "%s", functions->note);
}

static int print_text(const struct report *report, const struct c2c_view *view, struct notes *notes)
{
	FILE *out = cli_output_open();

	c2c_print_summary(out, view->hists);
	if (!report->stats)
		fputc('\n', out);
	if (report->function)
		print_functions(out, view, notes);
	else if (!report->stats)
		c2c_print_lines(out, view);
	return cli_output_close(out);
}

static int print_json(const struct c2c_view *view, const struct notes *notes)
{
	AUTO(c2c_functions_free) struct c2c_functions *functions = c2c_functions_new(view->hists);

	json_write_report(stdout, functions, view->analysis, notes);
	return cli_output_close(stdout);
}

static bool opens_browser(const struct report *report G_GNUC_UNUSED)
{
#ifdef HAVE_SLANG
	return !report->stdio && !report->stats && !report->function && !report->json &&
	       cli_can_browse();
#else
	return false;
#endif
}

static int show(const struct report *report, struct session *session, const struct c2c_hists *hists,
		struct analysis *analysis)
{
	const struct c2c_view view = {
		.hists = hists,
		.node_info = MIN(report->node_info, NODE_INFO_CPUS),
		.full_symbols = report->full_symbols,
		.show_source = !report->no_source,
		.verbose = report->verbose,
		.analysis = report->data ? analysis : NULL,
	};

	if (!analysis)
		recording_drop_unpacked(session->recording);
	if (report->json)
		return print_json(&view, session->notes);
#ifdef HAVE_SLANG
	if (opens_browser(report)) {
		const struct c2c_browser_args args = { view, report->annotate, analysis, session };
		g_autoptr(GError) error = NULL;

		return c2c_browse(&args, &error) ? STATUS_DONE : cli_fail(error);
	}
#endif
	return print_text(report, &view, session->notes);
}

static int report_on(const struct report *report, struct session *session, struct progress_bar *bar)
{
	bool shows_chains = !report->stats && !report->function && !report->json;
	g_autoptr(GError) error = NULL;
	/* A caller can tell which lock it passed, so naming data has a use for chains too. */
	AUTO(stacks_free)
	struct stacks *stacks =
		shows_chains || report->data ? stacks_new(session, &report->callchain) : NULL;
	struct contention *memory = NULL;
	AUTO(c2c_hists_free)
	struct c2c_hists *hists =
		c2c_hists_collect(session, stacks, &report->tables,
				  report->data || opens_browser(report) ? &memory : NULL, &error);
	AUTO(analysis_free) struct analysis *analysis = memory ? analysis_new(memory) : NULL;
	int status;

	cli_progress_end(bar);
	if (!hists)
		return cli_fail(error);
	if (!report->stats)
		dsos_note_missing(session->dsos, session->notes);
	status = show(report, session, hists, analysis);
	/* Source lines and call chains are looked up as they are shown. */
	if (!report->stats)
		dsos_note_missing(session->dsos, session->notes);
	cli_print_notes(session->notes);
	return status;
}

int cmd_report(int argc, char **argv)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	g_autoptr(GError) error = NULL;
	struct report report = { 0 };
	struct progress_bar bar;
	int status;

	if (!parse_command_line(&report, argc, argv, &status))
		return status;
	if (!check_options(&report, &error))
		return cli_fail(error);
	report.session.progress = cli_progress_start(&bar);
	session = session_open(&report.session, notes, &error);
	return session ? report_on(&report, session, &bar) : cli_fail(error);
}
