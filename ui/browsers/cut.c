/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/cut.h"

#include "util/base/text.h"

#define ELLIPSIS "\u2026"
#define MIN_WIDTH_WITH_TAIL 9

void cut_end(GString *text, int width)
{
	if ((int)text_width(text->str) <= width)
		return;
	g_string_truncate(text, text_prefix(text->str, MAX(width - 1, 0)));
	g_string_append(text, ELLIPSIS);
}

void cut_middle(GString *text, int width)
{
	int excess = (int)text_width(text->str) - width;
	size_t head;

	if (excess <= 0 || width < MIN_WIDTH_WITH_TAIL) {
		cut_end(text, width);
		return;
	}
	head = text_prefix(text->str, width * 2 / 3);
	/* One column more for the ellipsis, and another if a wide character is in the way. */
	g_string_erase(text, (gssize)head, (gssize)text_prefix(text->str + head, excess + 1));
	if ((int)text_width(text->str) >= width)
		g_string_erase(text, (gssize)head, (gssize)text_prefix(text->str + head, 2));
	g_string_insert(text, (gssize)head, ELLIPSIS);
}
