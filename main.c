/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks the command. */
#include "builtin.h"
#include "ui/cli/fatal.h"
#include "ui/cli/output.h"
#include "util/base/memory.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "fix", cmd_fix, "find false sharing, and print a patch that is proved to gain" },
	{ "record", cmd_record, "record a program's memory accesses" },
	{ "report", cmd_report,
	  "show contended cache lines, and the functions that fight over them" },
	{ "explain", cmd_explain, "name the contended data, and say what to change" },
	{ "diff", cmd_diff, "compare the speed or the findings before and after a change" },
	{ "profile", cmd_profile, "show where the samples of any recording fall" },
	{ "check", cmd_check, "say what this machine can record, and try a known false sharing" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: perf-c2c [-v] COMMAND [OPTION...]\n\nCommands:\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'perf-c2c COMMAND --help' lists a command's options.\n", out);
}

/* Like perf, takes three letters or more for the whole name. */
static const struct command *find_command(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (strlen(word) >= 3 && g_str_has_prefix(commands[i].name, word))
			return &commands[i];
	}
	return NULL;
}

static bool is_word(const char *word, const char *letter, const char *name)
{
	return !strcmp(word, letter) || !strcmp(word, name);
}

static int run_command(int argc, char **argv)
{
	const struct command *command;

	/* `perf c2c -v report` is `perf c2c report -v`. */
	if (argc > 2 && (g_str_has_prefix(argv[1], "-v") || !strcmp(argv[1], "--verbose"))) {
		char *verbose = argv[1];

		argv[1] = argv[2];
		argv[2] = verbose;
	}
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	if (is_word(argv[1], "-h", "--help") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return cli_output_close(stdout);
	}
	if (is_word(argv[1], "version", "--version")) {
		puts("perf-c2c " VERSION);
		return cli_output_close(stdout);
	}

	command = find_command(argv[1]);
	if (!command) {
		cli_message("'%s' is not a command; see 'perf-c2c --help'", argv[1]);
		return STATUS_USAGE;
	}
	return command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	memory_tune();
	fatal_catch_failures();
	if (argc && !strcmp(basename(argv[0]), "perf"))
		return cmd_perf(argc, argv, run_command);
	return run_command(argc, argv);
}
