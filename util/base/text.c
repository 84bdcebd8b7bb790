/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/text.h"

/* Direction overrides reorder what follows them on the screen, so they count as controls. */
static bool is_printable(gunichar c)
{
	return g_unichar_validate(c) && !g_unichar_iscntrl(c) && !(c >= 0x2028 && c <= 0x202e) &&
	       !(c >= 0x2066 && c <= 0x2069);
}

char *text_escape(const char *raw)
{
	GString *text = g_string_sized_new(strlen(raw));

	while (*raw) {
		if (g_ascii_isprint(*raw)) {
			g_string_append_c(text, *raw++);
		} else if (is_printable(g_utf8_get_char_validated(raw, -1))) {
			const char *next = g_utf8_next_char(raw);

			g_string_append_len(text, raw, next - raw);
			raw = next;
		} else {
			g_string_append_printf(text, "\\x%02x", (u8)*raw++);
		}
	}
	return g_string_free(text, false);
}

char *text_escape_vprintf(const char *format, va_list args)
{
	g_autofree char *raw = g_strdup_vprintf(format, args);

	return text_escape(raw);
}

static size_t character_width(const char *at)
{
	gunichar c;

	if ((u8)*at < 0x80)
		return 1;
	c = g_utf8_get_char(at);
	if (g_unichar_iszerowidth(c))
		return 0;
	return g_unichar_iswide(c) ? 2 : 1;
}

size_t text_width(const char *text)
{
	size_t length = strlen(text), width = 0;

	/* Nearly all is ASCII. */
	for (u64 word; width + sizeof(word) <= length; width += sizeof(word)) {
		memcpy(&word, text + width, sizeof(word));
		if (word & UINT64_C(0x8080808080808080))
			break;
	}
	while ((signed char)text[width] > 0)
		width++;
	for (text += width; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

size_t text_prefix(const char *text, size_t columns)
{
	const char *at = text;

	for (; columns && (signed char)*at > 0; at++) /* ASCII */
		columns--;
	for (; *at && character_width(at) <= columns; at = g_utf8_next_char(at))
		columns -= character_width(at);
	return (size_t)(at - text);
}

size_t text_mark_length(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return strncmp(text, mark, strlen(mark)) ? 0 : strlen(mark);
}

char *shell_word(const char *text)
{
	size_t plain = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./=@_");

	return plain && !text[plain] ? g_strdup(text) : g_shell_quote(text);
}

struct share_text share_text(double share)
{
	struct share_text result = { "under 0.1%" };

	if (share >= 0.00095 || share <= 0)
		g_snprintf(result.text, sizeof(result.text), "%.*f%%", share > 0 && share < 0.095,
			   100 * share);
	return result;
}

void say(GString *text, const char *format, ...)
{
	va_list args;

	if (text->len)
		g_string_append_c(text, ' ');
	va_start(args, format);
	g_string_append_vprintf(text, format, args);
	va_end(args);
}
