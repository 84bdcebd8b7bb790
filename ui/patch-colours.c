/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/patch-colours.h"

enum patch_line patch_line_kind(const char *line)
{
	if (g_str_has_prefix(line, "--- ") || g_str_has_prefix(line, "+++ ") || *line == '@')
		return PATCH_HEADER;
	if (*line == '-')
		return PATCH_REMOVED;
	return *line == '+' ? PATCH_ADDED : PATCH_CONTEXT;
}

void patch_colour_row(GString *row, enum patch_line kind)
{
	static const char *const codes[] = {
		[PATCH_HEADER] = "\033[36m",
		[PATCH_REMOVED] = "\033[31m",
		[PATCH_ADDED] = "\033[32m",
	};

	if (codes[kind])
		g_string_append(g_string_prepend(row, codes[kind]), "\033[m");
}

void patch_print(FILE *out, const char *diff, bool colour)
{
	g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
	g_autoptr(GString) row = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		patch_colour_row(g_string_assign(row, *line),
				 colour ? patch_line_kind(*line) : PATCH_CONTEXT);
		fprintf(out, "%s%s", row->str, line[1] ? "\n" : "");
	}
}
