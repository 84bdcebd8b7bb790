/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/column.h"

#include <math.h>

#include "util/text.h"

struct column *column_find(GArray *columns, const char *name)
{
	for (guint i = 0; i < columns->len; i++) {
		if (!strcmp(column_at(columns, i)->name, name))
			return column_at(columns, i);
	}
	return NULL;
}

/* Adds @count bytes to @text and returns their start, for less than GLib's calls cost. */
static inline char *extend(GString *text, size_t count)
{
	size_t start = text->len;

	if (start + count >= text->allocated_len)
		g_string_set_size(text, start + count);
	text->len = start + count;
	text->str[text->len] = '\0';
	return text->str + start;
}

/* Appends at least @min_digits digits. */
static inline void append_digits(GString *cell, u64 number, unsigned int base,
				 unsigned int min_digits)
{
	size_t count = 0;
	char *digits;

	for (u64 rest = number; rest; rest /= base)
		count++;
	count = MAX(count, min_digits);
	for (digits = extend(cell, count); count--; number /= base)
		digits[count] = "0123456789abcdef"[number % base];
}

void cell_number(GString *cell, u64 number)
{
	append_digits(cell, number, 10, 1);
}

void cell_hex(GString *cell, u64 number)
{
	g_string_append_c(cell, '0');
	g_string_append_c(cell, 'x');
	append_digits(cell, number, 16, 1);
}

void cell_fixed(GString *cell, double value, unsigned int decimals)
{
	u64 scale = 1, rounded;
	double scaled;

	for (unsigned int i = 0; i < decimals; i++)
		scale *= 10;
	scaled = value * (double)scale;
	/* Close to a tie, the scaling may have decided it: printf looks at the exact value. */
	if (!(scaled >= 0 && scaled < 1e9) || fabs(scaled - (double)(s64)scaled - 0.5) < 1e-6) {
		g_string_append_printf(cell, "%.*f", (int)decimals, value);
		return;
	}
	rounded = (u64)(s64)scaled + (scaled - (double)(s64)scaled > 0.5);
	cell_number(cell, rounded / scale);
	if (decimals) {
		g_string_append_c(cell, '.');
		append_digits(cell, rounded % scale, 10, decimals);
	}
}

void cell_percent(GString *cell, double value)
{
	cell_fixed(cell, value, 2);
	g_string_append_c(cell, '%');
}

static void repeat(GString *out, char c, size_t count)
{
	memset(extend(out, count), c, count);
}

void column_pad(GString *out, const char *text, size_t width, bool left)
{
	size_t length = strlen(text), used = text_width(text);
	size_t room = width > used ? width - used : 0;
	char *at = extend(out, length + room);

	memset(left ? at + length : at, ' ', room);
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): extend() has put the NUL */
	memcpy(left ? at : at + room, text, length);
}

void column_span_title(GString *out, const char *title, size_t width)
{
	size_t used = text_width(title) + 2;
	size_t before = width > used ? width / 2 - used / 2 : 0;

	repeat(out, '-', before);
	g_string_append_printf(out, " %s ", title);
	repeat(out, '-', width > used ? width - used - before : 0);
}
