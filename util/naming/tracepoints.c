/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/tracepoints.h"

#define MAGIC "\027\010\104tracing"

static const char *take_string(struct cursor *cursor)
{
	return (const char *)cursor_take(cursor,
					 strnlen((const char *)cursor->at, cursor->left) + 1);
}

/* Each format is a size and a text. They go to @tep unless that is NULL. */
static void take_formats(struct cursor *cursor, struct tep_handle *tep, const char *system)
{
	for (u32 count = cursor_u32(cursor); count && !cursor->overrun; count--) {
		g_autofree char *text = cursor_text(cursor, cursor_u64(cursor));
		const char *print_format = tep ? strstr(text, "print fmt:") : NULL;
		g_autofree char *fields = NULL;

		if (!print_format)
			continue;
		/* Only the fields are needed, and print formats hold C that may not parse. */
		fields = g_strdup_printf("%.*sprint fmt: \"\"\n", (int)(print_format - text), text);
		tep_parse_event(tep, fields, strlen(fields), system);
	}
}

struct tep_handle *tracepoints_read(GBytes *tracing_data, const char *system)
{
	struct cursor cursor = cursor_over(g_bytes_get_data(tracing_data, NULL),
					   g_bytes_get_size(tracing_data), false);
	const u8 *magic = cursor_take(&cursor, strlen(MAGIC));
	AUTO(tep_free) struct tep_handle *tep = tep_alloc();
	bool big_endian;

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)))
		return NULL;
	take_string(&cursor); /* the version */
	big_endian = cursor_u8(&cursor);
	cursor.swap = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, cursor_u8(&cursor));
	cursor_u32(&cursor); /* the page size */
	for (int i = 0; i < 2; i++) {
		take_string(&cursor); /* "header_page", "header_event" */
		cursor_take(&cursor, cursor_u64(&cursor));
	}
	take_formats(&cursor, NULL, "ftrace");
	for (u32 count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
		const char *name = take_string(&cursor);

		take_formats(&cursor, name && !strcmp(name, system) ? tep : NULL, system);
	}
	return cursor.overrun ? NULL : g_steal_pointer(&tep);
}
