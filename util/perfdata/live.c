/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/live.h"

#include "util/perfdata/frame.h"
#include "util/perfdata/private.h"

struct recording *recording_of_events(const struct written_event *events, unsigned int count,
				      struct notes *notes, GError **error)
{
	AUTO(recording_close) struct recording *recording = recording_new("the recording", notes);

	recording->big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
	for (unsigned int i = 0; i < count; i++) {
		struct cursor attr = cursor_over(events[i].attr.data, events[i].attr.size, false);
		struct cursor ids = cursor_over(events[i].ids.data, events[i].ids.size, false);
		struct event *event = event_add(recording, &attr, error);

		if (!event || !event_add_ids(recording, event, ids, error))
			return NULL;
	}
	return events_finish(recording, error) ? g_steal_pointer(&recording) : NULL;
}

struct block block_of_records(const struct recording *recording, const u8 *data, size_t size)
{
	struct record_frame frame = frame_records(cursor_over(data, size, false));

	return (struct block){
		.recording = recording,
		.records = cursor_over(data, frame.size, false),
		.size = frame.size,
		.nr_samples = frame.nr_samples,
		.nr_others = frame.nr_others,
	};
}
