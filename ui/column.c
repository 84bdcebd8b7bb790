/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/column.h"

#include <math.h>

#include "util/base/text.h"

#define BLANKS_AT_ONCE 16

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

static inline size_t count_digits(u64 number, unsigned int base)
{
	size_t count = 1;

	for (; number >= base; number /= base)
		count++;
	return count;
}

static inline void put_digits(char *digits, size_t count, u64 number, unsigned int base)
{
	for (; count--; number /= base)
		digits[count] = "0123456789abcdef"[number % base];
}

void cell_number(GString *cell, u64 number)
{
	size_t count = count_digits(number, 10);

	put_digits(extend(cell, count), count, number, 10);
}

void cell_hex(GString *cell, u64 number)
{
	size_t count = count_digits(number, 16);
	char *text = extend(cell, count + 2);

	text[0] = '0';
	text[1] = 'x';
	put_digits(text + 2, count, number, 16);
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
		put_digits(extend(cell, decimals), decimals, rounded % scale, 10);
	}
}

void cell_percent(GString *cell, double value)
{
	cell_fixed(cell, value, 2);
	g_string_append_c(cell, '%');
}

void text_repeat(GString *out, char c, size_t count)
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

void column_format_count(const struct column *column, const void *row, const void *context,
			 GString *cell)
{
	cell_number(cell, (u64)column->value(column, row, context));
}

/* Writes a little past @count, for which the caller has made room. */
static inline void put_blanks(char *at, size_t count)
{
	for (size_t done = 0; done < count; done += BLANKS_AT_ONCE)
		memset(at + done, ' ', BLANKS_AT_ONCE);
}

/* Adds @room blanks and @length bytes more, and returns where those go. */
static inline char *extend_after_blanks(GString *out, size_t room, size_t length)
{
	char *at = extend(out, room + length + BLANKS_AT_ONCE);

	put_blanks(at, room);
	out->len -= BLANKS_AT_ONCE;
	out->str[out->len] = '\0';
	return at + room;
}

void column_append(GString *out, const struct column *column, size_t width, const void *row,
		   const void *context, GString *cell)
{
	size_t used;

	/* Most cells of a long table are counts. */
	if (column->format == column_format_count && !(column->flags & COLUMN_LEFT)) {
		u64 number = (u64)column->value(column, row, context);

		used = count_digits(number, 10);
		put_digits(extend_after_blanks(out, COLUMN_GAP + MAX(width, used) - used, used),
			   used, number, 10);
		return;
	}
	used = text_width(column_cell(column, row, context, cell));
	width = MAX(width, used) - used;
	memcpy(extend_after_blanks(out, COLUMN_GAP + (column->flags & COLUMN_LEFT ? 0 : width),
				   cell->len),
	       cell->str, cell->len);
	if (column->flags & COLUMN_LEFT)
		extend_after_blanks(out, width, 0);
}

void column_span_title(GString *out, const char *title, size_t width)
{
	size_t used = text_width(title) + 2;
	size_t before = width > used ? width / 2 - used / 2 : 0;

	text_repeat(out, '-', before);
	g_string_append_printf(out, " %s ", title);
	text_repeat(out, '-', width > used ? width - used - before : 0);
}
