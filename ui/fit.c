/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/fit.h"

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

/* The length of the first line of @text, which is not empty unless @text is. */
static size_t line_length(const char *text, size_t width)
{
	size_t fits = text_prefix(text, MAX(width, 2));
	size_t length = fits;

	if (!text[fits])
		return fits;
	while (length && text[length] != ' ')
		length--;
	return length ?: fits;
}

GPtrArray *wrap_text(const char *text, size_t width)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	while (*text) {
		const char *end = strchrnul(text, '\n');
		g_autofree char *paragraph = g_strndup(text, end - text);
		const char *rest = paragraph;

		do {
			size_t length = line_length(rest, width);

			g_ptr_array_add(lines, g_strndup(rest, length));
			rest += length + strspn(rest + length, " ");
		} while (*rest);
		text = *end ? end + 1 : end;
	}
	return lines;
}
