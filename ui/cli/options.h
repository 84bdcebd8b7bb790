/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Command lines: one table for each command drives both parsing and --help. */
#pragma once

#include "util/program/session.h"

enum option_kind {
	OPTION_FLAG,	 /* bool; --no-NAME, or --NAME for a "no-NAME", clears it */
	OPTION_COUNT,	 /* unsigned int, raised by each use */
	OPTION_TEXT,	 /* const char * */
	OPTION_NUMBER,	 /* unsigned int */
	OPTION_REAL,	 /* double, not negative */
	OPTION_CALLBACK, /* parse() */
};

struct cli_option {
	char letter; /* or 0 */
	const char *name;
	enum option_kind kind;
	void *target;
	const char *value_name; /* for --help, as in "FILE"; NULL if it takes no value */
	const char *help;
	/* OPTION_CALLBACK. @value is NULL for --no-NAME, and "" if the option takes none. */
	bool (*parse)(void *target, const char *value, GError **error);
	/* If set, the value may be left out: the next word is taken unless it starts with '-'. */
	const char *default_value;
};

struct cli_command {
	const char *usage; /* "report [OPTION...]" */
	const char *summary;
	const struct cli_option *options; /* ends with an entry without a name */
	/* If set, adds -f, -k, --symfs, --kallsyms and --threads; and -i if no operands. */
	struct session_options *session;
	/* Receives them (const char *) as they come, between the options. NULL if it takes none. */
	GPtrArray *operands;
};

/*
 * Parses @argv, whose first word is the command's name. False if the command has nothing more to
 * do, after --help or a message on wrong usage: it then returns *@status.
 */
bool cli_parse(const struct cli_command *command, int argc, char **argv, int *status);
