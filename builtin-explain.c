/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `explain`: ranked findings, as text, as JSON or as a page. */
#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "ui/export/documents.h"
#include "ui/export/save.h"
#include "ui/patch-colours.h"
#include "ui/stdio/print.h"
#include "util/advice/analysis.h"
#include "util/advice/edit/patch.h"
#include "util/perfdata/input-file.h"

#define TEXT_FINDINGS 10
#define LIMIT_UNSET UINT_MAX

struct explain_options {
	struct session_options session;
	unsigned int limit;
	const char *html, *pprof;
	GArray *chosen; /* unsigned int: the numbers after --patch */
	bool json, patch, full, double_lines;
};

static bool parse_patch(void *target, const char *value, GError **error)
{
	struct explain_options *options = target;
	g_auto(GStrv) numbers = g_strsplit(value ?: "", ",", -1);

	options->patch = value;
	for (char **text = numbers; *text; text++) {
		guint64 number;

		if (!g_ascii_string_to_unsigned(*text, 10, 1, G_MAXUINT, &number, NULL))
			return fail_usage(error, "'%s' is not a list of findings such as 1,3",
					  value);
		g_array_append_val(options->chosen, ((unsigned int){ (unsigned int)number }));
	}
	return true;
}

/* 0 if --patch has no numbers. */
static size_t last_chosen(const struct explain_options *options)
{
	size_t last = 0;

	for (guint i = 0; i < options->chosen->len; i++)
		last = MAX(last, g_array_index(options->chosen, unsigned int, i));
	return last;
}

static bool is_chosen(const struct explain_options *options, size_t number)
{
	for (guint i = 0; i < options->chosen->len; i++)
		if (g_array_index(options->chosen, unsigned int, i) == number)
			return true;
	return !options->chosen->len;
}

static size_t limit_of(const struct explain_options *options)
{
	if (options->limit == LIMIT_UNSET && last_chosen(options) > MAX_FINDINGS)
		return last_chosen(options);
	if (options->limit == LIMIT_UNSET)
		return options->pprof					  ? SIZE_MAX
		       : options->json || options->html || options->patch ? MAX_FINDINGS
									  : TEXT_FINDINGS;
	return options->limit ?: SIZE_MAX;
}

static unsigned int extras_of(const struct explain_options *options)
{
	return WITH_PATCHES | (options->pprof ? WITH_CHAINS : 0) |
	       (options->json || options->html ? WITH_WAITS : 0);
}

static void print_patch(const struct explain_options *options, const struct findings *findings)
{
	AUTO(patch_free) struct patch *patch = patch_new(NULL);
	g_autofree char *diff = NULL;

	for (size_t i = 0; i < findings->nr_findings; i++) {
		const struct finding *finding = &findings->findings[i];

		if (!is_chosen(options, i + 1))
			continue;
		if (finding->strength == STRENGTH_HINT && !options->chosen->len)
			cli_message("finding %zu (%s) is only a hint, and is left out", i + 1,
				    finding->title);
		else if (finding->edits && !patch_merge(patch, finding->edits))
			cli_message(
				"finding %zu (%s) is left out, as an earlier one changes the same text",
				i + 1, finding->title);
		else if (!finding->patch || finding->verdict == VERDICT_MIXED)
			cli_message("finding %zu (%s): %s", i + 1, finding->title, finding->advice);
	}
	if (!findings->nr_findings)
		cli_message("there is no finding, and so no patch");
	if (!patch_is_local(patch))
		cli_message(
			"the source lies outside the current folder, so the patch applies in /; run this in the source's folder to have it apply there");
	diff = patch_diff(patch);
	patch_print(stdout, diff, cli_shows_colour(stdout));
}

/* @hists is for the page's function hierarchy, and may be NULL. */
static int show(const struct explain_options *options, const struct findings *findings,
		const struct c2c_hists *hists)
{
	g_autoptr(GError) error = NULL;
	FILE *out = stdout;

	if (last_chosen(options) > findings->nr_findings) {
		fail_usage(&error,
			   "--patch: there is no finding %zu; 'perf-c2c explain' numbers %zu",
			   last_chosen(options), findings->nr_findings);
		return cli_fail(error);
	}
	for (size_t i = 0; i < findings->nr_notes; i++)
		cli_message("%s", findings->notes[i]);
	if (options->html && !html_write_page(options->html, findings, hists, &error))
		return cli_fail(error);
	if (options->pprof && !pprof_write(options->pprof, findings, &error))
		return cli_fail(error);
	if (options->patch) {
		print_patch(options, findings);
	} else if (options->json) {
		json_write_findings(out, findings);
	} else if (!options->html && !options->pprof) {
		out = cli_output_open();
		explain_print(out, findings, options->full, cli_shows_colour(out));
	}
	return cli_output_close(out);
}

static int explain_saved(const struct explain_options *options)
{
	g_autoptr(GError) error = NULL;
	AUTO(findings_free)
	struct findings *findings = json_read_findings(options->session.input, &error);

	if (findings && (options->patch || options->pprof))
		fail_usage(&error, "%s needs the recording itself, not saved findings",
			   options->patch ? "--patch" : "--pprof");
	if (error)
		return cli_fail(error);
	findings_cut(findings, limit_of(options));
	return show(options, findings, NULL);
}

static int give_up(struct notes *notes, const GError *error)
{
	cli_print_notes(notes);
	return cli_fail(error);
}

static int explain_session(const struct explain_options *options, struct session *session,
			   struct progress_bar *bar)
{
	g_autoptr(GError) error = NULL;
	AUTO(analysis_free)
	struct analysis *analysis = analysis_of_session(session, options->double_lines, &error);
	AUTO(findings_free) struct findings *findings = NULL;
	AUTO(c2c_hists_free) struct c2c_hists *hists = NULL;

	cli_progress_end(bar);
	if (!analysis)
		return give_up(session->notes, error);
	findings = analysis_findings(analysis, limit_of(options), extras_of(options));
	if (options->html)
		hists = c2c_hists_new(analysis_contention(analysis));
	return show(options, findings, hists);
}

static int explain_recording(struct explain_options *options)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(session_close) struct session *session = NULL;
	g_autoptr(GError) error = NULL;
	struct progress_bar bar;

	options->session.progress = cli_progress_start(&bar);
	session = session_open(&options->session, notes, &error);
	return session ? explain_session(options, session, &bar) : give_up(notes, error);
}

/* Before the long work. */
static bool check_outputs(const struct explain_options *options, GError **error)
{
	const char *takers[] = { options->json ? "--json" : NULL, options->patch ? "--patch" : NULL,
				 !g_strcmp0(options->html, "-") ? "--html -" : NULL,
				 !g_strcmp0(options->pprof, "-") ? "--pprof -" : NULL };
	const char *first = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(takers); i++) {
		if (first && takers[i])
			return fail_usage(
				error,
				"%s and %s both need standard output; give one of them, or name a file",
				first, takers[i]);
		first = first ?: takers[i];
	}
	return (!options->html || save_check(options->html, &html_page, error)) &&
	       (!options->pprof || save_check(options->pprof, &pprof_profile, error));
}

int cmd_explain(int argc, char **argv)
{
	g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(unsigned int));
	struct explain_options options = { .limit = LIMIT_UNSET, .chosen = chosen };
	const struct cli_option table[] = {
		{ 'n', "limit", OPTION_NUMBER, &options.limit, "N",
		  .help = "show the N most costly findings; 0 for all (default: 10 in text, else 50)" },
		{ 0, "full", OPTION_FLAG, &options.full,
		  .help = "cut nothing to fit a finding on a screen" },
		{ 0, "json", OPTION_FLAG, &options.json, .help = "print JSON" },
		{ 0, "html", OPTION_TEXT, &options.html, "FILE",
		  .help = "write a page to share; - for standard output" },
		{ 0, "patch", OPTION_CALLBACK, &options, "N,...",
		  .help = "print the fix of all or these findings, for 'git apply' or 'patch -p1'",
		  parse_patch, "" },
		{ 0, "pprof", OPTION_TEXT, &options.pprof, "FILE",
		  .help = "write the contention by call chain, for pprof" },
		{ 0, "double-cl", OPTION_FLAG, &options.double_lines,
		  .help = "treat each pair of cache lines as one" },
		{ 0 },
	};
	const struct cli_command command = {
		.usage = "explain [OPTION...]",
		.summary =
			"Name the contended data, tell false sharing from true, and say what to change.",
		.options = table,
		.session = &options.session,
	};
	enum file_kind kind = FILE_RECORDING;
	g_autoptr(GError) error = NULL;
	int status;

	if (!cli_parse(&command, argc, argv, &status))
		return status;
	if (!check_outputs(&options, &error) ||
	    (options.session.input && !input_file_peek(options.session.input, &kind, &error)))
		return cli_fail(error);
	return kind == FILE_JSON ? explain_saved(&options) : explain_recording(&options);
}
