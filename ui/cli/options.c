/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/cli/options.h"

#include <getopt.h>
#include <math.h>

#include "ui/cli/output.h"
#include "util/base/parallel.h"

/* getopt's codes for long names: two for each option, the second for its negation. */
#define FIRST_LONG_CODE 256
#define OPERAND_CODE 1 /* when its letters start with a "-" */
#define HELP_COLUMN 30

struct parser {
	GArray *options; /* struct cli_option */
	GArray *names;	 /* struct option */
	GString *letters;
	GStringChunk *negations;
};

static const struct cli_option *option_at(const struct parser *parser, guint index)
{
	return &g_array_index(parser->options, struct cli_option, index);
}

static void add_option(struct parser *parser, const struct cli_option *option)
{
	int code = FIRST_LONG_CODE + 2 * (int)parser->options->len;
	int argument = option->value_name ? required_argument : no_argument;
	struct option name;

	if (option->default_value)
		argument = optional_argument;
	name = (struct option){ option->name, argument, NULL, code };
	g_array_append_val(parser->names, name);
	g_array_append_vals(parser->options, option, 1);
	if (option->letter)
		g_string_append_printf(parser->letters, "%c%.*s", option->letter, argument, "::");

	if (option->kind == OPTION_FLAG ||
	    (option->kind == OPTION_CALLBACK && argument != required_argument)) {
		g_autofree char *negation = g_str_has_prefix(option->name, "no-")
						    ? g_strdup(option->name + 3)
						    : g_strconcat("no-", option->name, NULL);

		name = (struct option){ g_string_chunk_insert(parser->negations, negation),
					no_argument, NULL, code + 1 };
		g_array_append_val(parser->names, name);
	}
}

static bool parse_workers(void *target, const char *value, GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, 1, MAX_WORKERS, &number, NULL))
		return fail_usage(error, "'%s' is not a number from 1 to %d", value, MAX_WORKERS);
	*(unsigned int *)target = (unsigned int)number;
	return true;
}

static void add_session_options(struct parser *parser, struct session_options *session, bool input)
{
	const struct cli_option options[] = {
		{ 'i', "input", OPTION_TEXT, &session->input, "FILE",
		  .help = "the recording (default perf.data; - is standard input)" },
		{ 'f', "force", OPTION_FLAG, &session->force,
		  .help = "read a file that belongs to another user" },
		{ 'k', "vmlinux", OPTION_TEXT, &session->symbols.vmlinux, "FILE",
		  .help = "the kernel's image, for symbols and source lines" },
		{ 0, "kallsyms", OPTION_TEXT, &session->symbols.kallsyms, "FILE",
		  .help = "a copy of the recorded machine's /proc/kallsyms" },
		{ 0, "symfs", OPTION_TEXT, &session->symbols.symfs, "DIR",
		  .help = "look for the recorded files under DIR" },
		{ 0, "threads", OPTION_CALLBACK, &session->nr_workers, "N",
		  .help = "read with N threads (default: one for each CPU, up to 8)",
		  parse_workers },
	};

	for (size_t i = input ? 0 : 1; i < G_N_ELEMENTS(options); i++)
		add_option(parser, &options[i]);
}

static void print_help(const struct cli_command *command, const struct parser *parser)
{
	printf("Usage: perf-c2c %s\n\n%s\n\n", command->usage, command->summary);
	for (guint i = 0; i < parser->options->len; i++) {
		const struct cli_option *option = option_at(parser, i);
		int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

		width += printf("--%s", option->name);
		if (option->value_name)
			width +=
				printf(option->default_value ? " [%s]" : " %s", option->value_name);
		printf("%*s%s\n", MAX(HELP_COLUMN - width, 2), "", option->help);
	}
}

/* @value is NULL for a negation. */
static bool store(const struct cli_option *option, const char *value, GError **error)
{
	guint64 number;
	double real;
	char *end;

	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)option->target = value;
		return true;
	case OPTION_COUNT:
		++*(unsigned int *)option->target;
		return true;
	case OPTION_TEXT:
		*(const char **)option->target = value;
		return true;
	case OPTION_NUMBER:
		if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT, &number, NULL))
			return fail_usage(error, "'%s' is not a whole number", value);
		*(unsigned int *)option->target = (unsigned int)number;
		return true;
	case OPTION_REAL:
		real = g_ascii_strtod(value, &end);
		if (end == value || *end || !isfinite(real) || real < 0)
			return fail_usage(error, "'%s' is not a number such as 0 or 2.5", value);
		*(double *)option->target = real;
		return true;
	case OPTION_CALLBACK:
		break;
	}
	return option->parse(option->target, value, error);
}

static const struct cli_option *option_for_code(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG_CODE)
		return option_at(parser, (guint)(code - FIRST_LONG_CODE) / 2);
	for (guint i = 0; code && i < parser->options->len; i++) {
		if (option_at(parser, i)->letter == code)
			return option_at(parser, i);
	}
	return NULL;
}

static bool reject(const struct parser *parser, int code, const char *word, GError **error)
{
	const struct cli_option *option = option_for_code(parser, optopt);

	if (option && code == ':')
		return fail_usage(error, "--%s needs a value, %s", option->name,
				  option->value_name);
	if (option)
		return fail_usage(error, "'%s' takes no value", word);
	if (optopt)
		return fail_usage(error, "unknown option '-%c'", optopt);
	return fail_usage(error, "unknown or ambiguous option '%s'", word);
}

static bool take_operand(const struct cli_command *command, char *word, GError **error)
{
	if (!command->operands)
		return fail_usage(error, "unexpected argument '%s'%s", word,
				  command->session ? " (a recording goes after -i)" : "");
	g_ptr_array_add(command->operands, word);
	return true;
}

static bool parse_words(const struct cli_command *command, const struct parser *parser, int argc,
			char **argv, GError **error)
{
	const struct option *names = (const struct option *)parser->names->data;
	int code;

	optind = 0;
	while ((code = getopt_long(argc, argv, parser->letters->str, names, NULL)) != -1) {
		const struct cli_option *option = option_for_code(parser, code);
		const char *value = optarg ?: "";

		if (code == OPERAND_CODE && !take_operand(command, optarg, error))
			return false;
		if (code == OPERAND_CODE)
			continue;
		if (!option)
			return reject(parser, code, argv[optind - 1], error);
		if (code >= FIRST_LONG_CODE && code % 2)
			value = NULL;
		else if (option->default_value && !optarg)
			value = optind < argc && argv[optind][0] != '-' ? argv[optind++]
									: option->default_value;
		if (!store(option, value, error)) {
			g_prefix_error(error, "--%s: ", option->name);
			return false;
		}
	}
	for (int i = optind; i < argc; i++) {
		if (!take_operand(command, argv[i], error))
			return false;
	}
	return true;
}

bool cli_parse(const struct cli_command *command, int argc, char **argv, int *status)
{
	g_autoptr(GArray) options = g_array_new(false, false, sizeof(struct cli_option));
	g_autoptr(GArray) names = g_array_new(true, false, sizeof(struct option));
	g_autoptr(GString) letters = g_string_new("-:");
	g_autoptr(GStringChunk) negations = g_string_chunk_new(256);
	g_autoptr(GError) error = NULL;
	struct parser parser = { options, names, letters, negations };
	bool help = false;

	for (const struct cli_option *option = command->options; option->name; option++)
		add_option(&parser, option);
	if (command->session)
		add_session_options(&parser, command->session, !command->operands);
	add_option(&parser, &(struct cli_option){ 'h', "help", OPTION_FLAG, &help,
						  .help = "show this text" });

	if (!parse_words(command, &parser, argc, argv, &error) && !help) {
		cli_message("%s; see 'perf-c2c %.*s --help'", error->message,
			    (int)strcspn(command->usage, " "), command->usage);
		*status = STATUS_USAGE;
		return false;
	}
	if (help) {
		print_help(command, &parser);
		*status = cli_output_close(stdout);
	}
	return !help;
}
