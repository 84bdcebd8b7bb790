/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the recording that a script describes. */
#include <stdio.h>

#include "tests/generator/script.h"

static void append_standard_input(GString *script)
{
	char buffer[4096];
	size_t size;

	while ((size = fread(buffer, 1, sizeof(buffer), stdin)))
		g_string_append_len(script, buffer, (gssize)size);
}

int main(int argc, char **argv)
{
	g_autoptr(GString) script = g_string_new(NULL);

	if (argc < 2 || argv[1][0] == '-') {
		fputs("Usage: generate OUTPUT [LINE...]\n"
		      "The script is the LINEs; '-', or no LINE, stands for standard input.\n"
		      "Documentation/generator.md lists the commands.\n",
		      stderr);
		return 2;
	}
	if (argc == 2)
		append_standard_input(script);
	for (int i = 2; i < argc; i++) {
		if (strcmp(argv[i], "-"))
			g_string_append(script, argv[i]);
		else
			append_standard_input(script);
		g_string_append_c(script, '\n');
	}
	gen_write(argv[1], script->str);
	return 0;
}
