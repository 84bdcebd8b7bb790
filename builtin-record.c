/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `record`: becomes `perf record`, with the events that this machine offers. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli/options.h"
#include "ui/cli/output.h"
#include "util/record/plan.h"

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
		{ 'v', "verbose", OPTION_COUNT, &request->verbose,
		  .help = "show the perf command, and make perf verbose" },
		{ 0 }
	};
	const struct cli_command command = {
		.usage = "record [OPTION...] [--] [PERF-RECORD-OPTION...] [COMMAND [ARGUMENT...]]",
		.summary =
			"Records memory accesses in perf.data: with the CPU's memory sampling, or else with a timer.\n"
			"Other options go to perf record, such as -o FILE, -p PID, -a, -g, -F RATE and -z.",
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
	for (enum memory_event event = 0; event < NR_MEMORY_EVENTS; event++) {
		g_autoptr(GPtrArray) selectors =
			sampler_selectors(host->sampler, BIT(event), request->latency);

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

/* Returns only on failure: perf takes over the process, its signals and its exit status. */
static bool record(const struct record_request *request, struct record_host host, GError **error)
{
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autofree char *perf = perf_find(error);
	g_autoptr(GPtrArray) words = NULL;

	if (!perf)
		return false;
	host.perf = perf;
	words = record_plan(request, &host, notes, error);
	if (!words)
		return false;
	if (!request->names_output && output_is_a_pipe())
		notes_add(
			notes,
			"standard output is a pipe, so perf writes the recording there; -o perf.data names a file");
	if (!request->quiet)
		cli_print_notes(notes);
	if (request->verbose) {
		g_autofree char *line = g_strjoinv(" ", (char **)words->pdata);

		cli_message("calling: %s", line);
	}
	return perf_exec(perf, (char **)words->pdata, error);
}

int cmd_record(int argc, char **argv)
{
	AUTO(record_request_free) struct record_request *request = record_request_new(argc, argv);
	AUTO(sampler_free) struct sampler *sampler = NULL;
	g_autoptr(GError) error = NULL;
	struct record_host host;
	struct utsname system;
	int status;

	if (!parse_own_options(request, &status))
		return status;
	uname(&system);
	sampler = sampler_find(getenv("SYSFS_PATH") ?: "/sys", system.machine);
	host = (struct record_host){
		.machine = system.machine,
		.sampler = sampler,
		.buildid_dir = getenv("PERF_BUILDID_DIR"),
		.may_sample = perf_may_sample,
	};
	if (g_ptr_array_find_with_equal_func(request->events, "list", g_str_equal, NULL))
		return list_events(request, &host);
	record(request, host, &error);
	return cli_fail(error);
}
