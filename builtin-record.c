/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `record`: runs our own recorder, or `perf record` for the hardware's samples. */
#include <signal.h>
#include <stdlib.h>

#include <sys/stat.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "util/base/text.h"
#include "util/record/calibration/calibration.h"
#include "util/record/plan.h"
#include "util/record/recorder/recorder.h"
#include "util/record/signals.h"
#include "util/record/waits/beside-perf.h"

/* As from perf: it tells a command that could not be run from one that failed. */
#define STATUS_NOT_RUN 255

static bool add_event(void *events, const char *value, GError **error)
{
	if (!*value)
		return fail_usage(error, "the name is empty");
	g_ptr_array_add(events, (char *)value);
	return true;
}

static bool parse_own_options(struct record_request *request, int *status)
{
	const struct cli_option options[] = {
		{ 'e', "event", OPTION_CALLBACK, request->events, "EVENT",
		  .help = "record only these events; '-e list' names them", add_event },
		{ 'l', "ldlat", OPTION_NUMBER, &request->latency, "CYCLES",
		  .help = "sample only loads that take this long" },
		{ 'u', "all-user", OPTION_FLAG, &request->all_user,
		  .help = "sample only user code" },
		{ 'k', "all-kernel", OPTION_FLAG, &request->all_kernel,
		  .help = "sample only the kernel" },
		{ 0, "timer", OPTION_FLAG, &request->timer,
		  .help = "record timer samples, whatever the CPU offers" },
		{ 0, "hardware", OPTION_FLAG, &request->hardware,
		  .help = "fail rather than record timer samples" },
		{ 0, "cost", OPTION_FLAG, &request->cost,
		  .help = "measure what a fix would gain; it slows the program" },
		{ 0, "alloc", OPTION_FLAG, &request->alloc,
		  .help = "note where the command allocates its contended objects" },
		{ 0, "no-watch", OPTION_FLAG, &request->no_watch,
		  .help = "with timer samples, leave the debug registers alone" },
		{ 0, "no-waits", OPTION_FLAG, &request->no_waits,
		  .help = "do not note where threads sleep" },
		{ 'v', "verbose", OPTION_COUNT, &request->verbose,
		  .help = "where perf records, show its command and make it verbose" },
		{ 0 }
	};
	const struct cli_command command = {
		.usage = "record [OPTION...] [--] [PERF-RECORD-OPTION...] [COMMAND [ARGUMENT...]]",
		.summary =
			"Records memory accesses in perf.data: with the CPU's memory sampling, or else with a timer.\n"
			"It takes perf record's options, such as -o FILE, -p PID, -t TID, -a, -C CPUS, -g, -F RATE and -z.",
		.options = options,
	};

	return cli_parse(&command, (int)request->own_words->len - 1,
			 (char **)request->own_words->pdata, status);
}

/* perf's layout, in which scripts look for "available". */
static void print_event(const char *name, const char *selector, bool verbose)
{
	printf("%-13s%-*s: available\n", name, verbose ? 25 : 0, verbose ? selector : "");
}

static int list_events(const struct record_request *request, const struct record_host *host)
{
	const struct sampling sampling = { request->latency, .physical = true };

	for (enum memory_event event = 0; event < NR_MEMORY_EVENTS; event++) {
		g_autoptr(GPtrArray) selectors =
			sampler_selectors(host->sampler, BIT(event), &sampling);

		if (selectors->len)
			print_event(sampler_event_name(host->sampler, event), selectors->pdata[0],
				    request->verbose);
	}
	if (record_timer_works(host))
		print_event(TIMER_EVENT, TIMER_SELECTOR, request->verbose);
	return cli_output_close(stdout);
}

static bool output_is_a_pipe(void)
{
	struct stat output;

	return !fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode);
}

/* perf replaces an earlier recording with a file of mode 0600, but writes into an empty file. */
static void keep_empty_file_private(const char *path)
{
	struct stat file;

	if (!stat(path, &file) && S_ISREG(file.st_mode) && !file.st_size)
		chmod(path, 0600);
}

static void keep_notes(G_GNUC_UNUSED struct notes *notes)
{
}

static int end_like(const struct recorder_outcome *outcome)
{
	if (!outcome->signal)
		return outcome->status;
	signals_die_of(outcome->signal);
	return 128 + outcome->signal;
}

static int run_recorder(const struct record_request *request,
			const struct recorder_options *options, char **argv, struct notes *notes)
{
	g_autoptr(GError) error = NULL;
	struct attached_calibration calibration;
	struct recorder_outcome outcome;
	struct recorder_setup setup = {
		.request = request,
		.options = options,
		.arguments = argv,
		.calibration = calibration_get(options, &calibration) ? &calibration : NULL,
		.notes = notes,
		.show_notes = request->quiet ? keep_notes : cli_print_notes,
	};
	bool done = recorder_run(&setup, &outcome, &error);

	setup.show_notes(notes);
	if (!done) {
		int status = cli_fail(error);

		return outcome.not_run ? STATUS_NOT_RUN : status;
	}
	if (!request->quiet)
		cli_message("Captured and wrote %.3f MB %s (%" PRIu64 " sample%s)",
			    (double)outcome.size / (1 << 20), outcome.output ?: "-",
			    outcome.nr_samples, plural(outcome.nr_samples));
	return end_like(&outcome);
}

/* Unless waits can be noted beside it, perf takes over the process, its signals and its status. */
static int run_perf(const struct record_request *request, char **words, struct notes *notes)
{
	AUTO(recorder_options_free)
	struct recorder_options *options = recorder_options_new(request, NULL);
	struct recorder_setup setup = { .request = request, .options = options, .notes = notes };
	g_autoptr(GError) error = NULL;
	struct recorder_outcome outcome;

	if (!options || !waits_can_join_perf(request, options)) {
		if (!request->no_waits && !request->quiet)
			cli_message(
				"waits for locks are not recorded: that takes a file to write to, no -C, and no option that only perf has");
		perf_exec(words[0], words, &error);
		return cli_fail(error);
	}
	if (!waits_run_perf(&setup, words, &outcome, &error))
		return cli_fail(error);
	if (!request->quiet)
		cli_print_notes(notes);
	return end_like(&outcome);
}

static int record(const struct record_request *request, const struct record_host *host, char **argv)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	AUTO(record_plan_free) struct record_plan *plan = NULL;
	g_autoptr(GError) error = NULL;

	plan = record_plan_new(request, host, notes, &error);
	if (!plan)
		return cli_fail(error);
	if (!request->output && output_is_a_pipe())
		notes_add(
			notes,
			"standard output is a pipe, so the recording is written there; -o perf.data names a file");
	if (!request->quiet)
		cli_print_notes(notes);
	if (plan->options)
		return run_recorder(request, plan->options, argv, notes);
	if (request->verbose) {
		g_autofree char *line = g_strjoinv(" ", (char **)plan->words->pdata);

		cli_message("calling: %s", line);
	}
	keep_empty_file_private(request->output ?: "perf.data");
	return run_perf(request, (char **)plan->words->pdata, notes);
}

int cmd_record(int argc, char **argv)
{
	AUTO(record_request_free) struct record_request *request = record_request_new(argc, argv);
	AUTO(record_host_free) struct record_host *host = NULL;
	int status;

	if (!parse_own_options(request, &status))
		return status;
	host = record_host_find();
	if (g_ptr_array_find_with_equal_func(request->events, "list", g_str_equal, NULL))
		return list_events(request, host);
	return record(request, host, argv);
}
