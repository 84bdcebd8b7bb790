/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/column.h"

#include "util/text.h"

static void repeat(GString *out, char c, size_t count)
{
	size_t start = out->len;

	g_string_set_size(out, start + count);
	memset(out->str + start, c, count);
}

void column_pad(GString *out, const char *text, size_t width, bool left)
{
	size_t used = text_width(text);
	size_t room = width > used ? width - used : 0;

	if (!left)
		repeat(out, ' ', room);
	g_string_append(out, text);
	if (left)
		repeat(out, ' ', room);
}

void column_span_title(GString *out, const char *title, size_t width)
{
	size_t used = text_width(title) + 2;
	size_t before = width > used ? width / 2 - used / 2 : 0;

	repeat(out, '-', before);
	g_string_append_printf(out, " %s ", title);
	repeat(out, '-', width > used ? width - used - before : 0);
}
