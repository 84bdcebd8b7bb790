/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/html-parts.h"
#include "util/base/text.h"

/* Some C++ names have tens of kilobytes, which would use up the page. */
#define LONGEST_ARGUMENTS 400

static void cut_long_templates(char **markup)
{
	char *out = strstr(*markup, "&lt;"), *open = NULL;
	int depth = 0;

	for (const char *at = out; at && (*out = *at); at++, out++) {
		if (g_str_has_prefix(at, "&lt;") && !depth++)
			open = out + strlen("&lt;");
		if (g_str_has_prefix(at, "&gt;") && depth && !--depth &&
		    out - open > LONGEST_ARGUMENTS) {
			out = mempcpy(open, "...", strlen("..."));
			*out = *at;
		}
	}
}

void html_add(struct page *page, const char *format, ...)
{
	g_autofree char *markup = NULL;
	va_list args;

	va_start(args, format);
	markup = g_markup_vprintf_escaped(format, args);
	va_end(args);
	cut_long_templates(&markup);
	g_string_append(page->out, markup);
}

void html_count(struct page *page, u64 number)
{
	size_t start = page->out->len;

	g_string_append_printf(page->out, "%" PRIu64, number);
	for (size_t end = page->out->len; end > start + 3; end -= 3)
		g_string_insert_c(page->out, (gssize)end - 3, ',');
}

void html_counted(struct page *page, u64 count, const char *noun)
{
	html_count(page, count);
	html_add(page, " %s%s", noun, plural(count));
}

void html_left_out(struct page *page, u64 count, const char *noun)
{
	if (!count)
		return;
	html_add(page, "<p class=\"left-out\">Left out: ");
	html_count(page, count);
	html_add(page, " more %s%s.</p>\n", noun, plural(count));
}

bool html_outgrew(struct page *page, size_t start, size_t limit)
{
	if (page->out->len <= limit)
		return false;
	g_string_truncate(page->out, start);
	return true;
}

const char *html_contended_title(const struct page *page)
{
	return evidence_kind(page->findings->evidence)->contended_title;
}

void html_field_mark(struct page *page, size_t index)
{
	const size_t nr_letters = 26;

	g_string_append_c(page->out, (char)('A' + index % nr_letters));
	if (index >= nr_letters)
		html_add(page, "%zu", index / nr_letters);
}
