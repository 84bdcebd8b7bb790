/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program under the name perf: `perf c2c` is ours, and all else goes to the next perf. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli/output.h"
#include "util/record/perf.h"

/* What perf's options before the command mean to us. */
struct perf_options {
	const char *buildid_dir;
	bool no_pager;
};

/* The index of the first word that is not one of the options with which perf runs a command. */
static int skip_options(int argc, char **argv, struct perf_options *options)
{
	static const char *const with_value[] = { "--buildid-dir", "--debugfs-dir", "--debug",
						  "--debug-file", NULL };
	int i;

	for (i = 1; i < argc - 1; i++) {
		const char *word = argv[i];

		if (!strcmp(word, "--buildid-dir"))
			options->buildid_dir = argv[i + 1];
		if (g_strv_contains(with_value, word))
			i++;
		else if (!strcmp(word, "--no-pager"))
			options->no_pager = true;
		else if (!strcmp(word, "-p") || !strcmp(word, "--paginate"))
			options->no_pager = false;
		else if (!g_str_has_prefix(word, "--exec-path=") &&
			 !g_str_has_prefix(word, "--debugfs-dir="))
			break;
	}
	return i;
}

/* Starts over under our own name, with the variables that perf gives to its plugins. */
static void run_ourselves(char **argv, const struct perf_options *options, GError **error)
{
	static char name[] = "perf-c2c";
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);

	if (!self)
		return;
	if (options->buildid_dir)
		setenv("PERF_BUILDID_DIR", options->buildid_dir, true);
	if (options->no_pager)
		setenv("PERF_PAGER", "cat", true);
	argv[0] = name;
	execv(self, argv);
	fail(error, "cannot run %s: %s", self, g_strerror(errno));
}

int cmd_perf(int argc, char **argv)
{
	struct perf_options options = { 0 };
	int command = skip_options(argc, argv, &options);
	g_autoptr(GError) error = NULL;
	g_autofree char *perf = NULL;

	if (command < argc && !strcmp(argv[command], "c2c")) {
		run_ourselves(argv + command, &options, &error);
		return cli_fail(error);
	}
	perf = perf_find(&error);
	if (perf)
		perf_exec(perf, argv, &error);
	return cli_fail(error);
}
