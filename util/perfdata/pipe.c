/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In pipe mode, what a file's header would hold comes as records among the others. */
#include "util/perfdata/private.h"
#include "util/perfdata/reader.h"

#define EVENT_UPDATE_NAME 2

static bool read_event(struct recording *recording, struct cursor *body, GError **error)
{
	struct event *event = event_add(recording, body, error);

	return event && event_add_ids(recording, event, *body, error);
}

static void update_event(struct recording *recording, struct cursor *body)
{
	u64 kind = cursor_u64(body);
	const struct event *event = recording_find_event(recording, cursor_u64(body));
	g_autofree char *name = cursor_text(body, body->left);

	if (kind == EVENT_UPDATE_NAME && event)
		event_set_name(recording->events[event->index], name);
}

static bool read_record(struct recording *recording, struct record *record, GError **error)
{
	u64 feature;

	switch (record->type) {
	case RECORD_HEADER_ATTR:
		return read_event(recording, &record->body, error);
	case RECORD_HEADER_FEATURE:
		feature = cursor_u64(&record->body);
		return !feature_is_used(feature) ||
		       feature_read(recording, feature, record->body, error);
	case RECORD_HEADER_TRACING_DATA:
		return feature_read(recording, FEATURE_TRACING_DATA, record->payload, error);
	case RECORD_HEADER_BUILD_ID:
		feature_add_build_id(recording, record->misc, &record->body);
		return true;
	case RECORD_EVENT_UPDATE:
		update_event(recording, &record->body);
		return true;
	default:
		return true;
	}
}

bool pipe_read_header_records(struct recording *recording, GError **error)
{
	AUTO(reader_free) struct reader *reader = reader_new(recording, READ_AS_STORED);
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	struct record record;
	struct block block;

	while (reader_next(reader, buffer, &block)) {
		while (block_next_other(&block, &record)) {
			if (!read_record(recording, &record, error))
				return false;
		}
	}
	return reader_finish(reader, error);
}
