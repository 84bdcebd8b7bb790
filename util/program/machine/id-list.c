/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/machine/id-list.h"

static bool take_number(const char **text, u64 *number)
{
	char *end;

	if (!g_ascii_isdigit(**text))
		return false;
	*number = g_ascii_strtoull(*text, &end, 10);
	*text = end;
	return true;
}

bool id_list_parse(const char *text, bool *members, u32 count)
{
	/* The kernel writes rising ranges. Holding a list to that bounds the work. */
	for (u64 lowest = 0; *text && !g_ascii_isspace(*text);) {
		u64 first, last;

		if (!take_number(&text, &first) || first < lowest)
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, &last) || last < first)
				return false;
		}
		for (u64 id = first; id <= last && id < count; id++)
			members[id] = true;
		lowest = last;
		text += *text == ',';
	}
	return true;
}

int id_compare(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

void id_list_append(GString *text, const u32 *ids, size_t count)
{
	for (size_t first = 0, last; first < count; first = last + 1) {
		last = first;
		while (last + 1 < count && ids[last + 1] == ids[last] + 1)
			last++;
		g_string_append_printf(text, first ? ",%u" : "%u", ids[first]);
		if (last > first)
			g_string_append_printf(text, "-%u", ids[last]);
	}
}
