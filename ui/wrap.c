/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/wrap.h"

#include "util/base/text.h"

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
