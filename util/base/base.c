/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two ways in which util/ speaks to the user: errors and notes. */
#include "util/base/notes.h"
#include "util/base/text.h"

static bool set_error(GError **error, enum c2c_error code, const char *format, va_list args)
	G_GNUC_PRINTF(3, 0);

static bool set_error(GError **error, enum c2c_error code, const char *format, va_list args)
{
	g_propagate_error(error, g_error_new_valist(C2C_ERROR, (int)code, format, args));
	return false;
}

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_error(error, C2C_ERROR_FAILED, format, args);
	va_end(args);
	return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_error(error, C2C_ERROR_USAGE, format, args);
	va_end(args);
	return false;
}

struct notes *notes_new(void)
{
	struct notes *notes = g_new0(struct notes, 1);

	notes->lines = g_ptr_array_new_with_free_func(g_free);
	return notes;
}

void notes_free(struct notes *notes)
{
	g_ptr_array_unref(notes->lines);
	g_free(notes);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = text_escape_vprintf(format, args);
	va_end(args);

	if (!g_ptr_array_find_with_equal_func(notes->lines, line, g_str_equal, NULL))
		g_ptr_array_add(notes->lines, g_steal_pointer(&line));
}

const char *intern_string(const char *text)
{
	static GStringChunk *strings;
	static GMutex lock;

	g_mutex_lock(&lock);
	strings = strings ?: g_string_chunk_new(4096);
	text = text ? g_string_chunk_insert_const(strings, text) : NULL;
	g_mutex_unlock(&lock);
	return text;
}
