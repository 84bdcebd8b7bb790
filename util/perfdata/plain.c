/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/plain.h"

#include "util/perfdata/private.h"

#define NEEDED_FIELDS                                                             \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_DATA_SRC)

static struct plain_field optional(u32 start, u32 offset, u64 mask, u64 otherwise)
{
	return offset == NO_FIELD ? (struct plain_field){ .otherwise = otherwise }
				  : (struct plain_field){ start + offset, mask, 0 };
}

static struct plain_layout layout_of(const struct event *event)
{
	const struct sample_layout *fields = &event->layout;
	u32 head = RECORD_HEADER_SIZE, tail = head + fields->head_size;
	/* The upper half of a structured weight holds other latencies. */
	u64 weight = event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX;

	return (struct plain_layout){
		.size = tail + fields->tail_size,
		.ip = head + fields->ip,
		.thread = head + fields->thread,
		.time = head + fields->time,
		.addr = head + fields->addr,
		.cpu = head + fields->cpu,
		.data_source = tail + fields->data_source,
		.period = optional(head, fields->period, UINT64_MAX, event->attr.sample_period),
		.weight = optional(tail, fields->weight, weight, 0),
		.physical = optional(tail, fields->physical, UINT64_MAX, 0),
	};
}

static bool are_alike(const struct event_attr *a, const struct event_attr *b)
{
	return a->sample_type == b->sample_type &&
	       (a->sample_type & PERF_SAMPLE_PERIOD || a->sample_period == b->sample_period);
}

void plain_layout_find(struct recording *recording)
{
	const struct event *first = NULL;

	if (recording->swap || !recording->priv->timed || recording->sample_types & VARIABLE_FIELDS)
		return;
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		struct event *event = recording->events[i];

		if (!first && (event->attr.sample_type & NEEDED_FIELDS) == NEEDED_FIELDS)
			first = event;
		event->is_plain = first && are_alike(&event->attr, &first->attr);
	}
	if (first)
		recording->priv->plain = layout_of(first);
}

const struct plain_layout *plain_layout_of(const struct recording *recording)
{
	return &recording->priv->plain;
}

static ALWAYS_INLINE bool is_of_plain_event(const struct recording *recording, const u8 *record)
{
	const struct recording_private *priv = recording->priv;
	u64 id = priv->sample_id_word == NO_ID_FIELD
			 ? 0
			 : plain_u64(record,
				     RECORD_HEADER_SIZE + priv->sample_id_word * sizeof(u64));
	const struct event *event = id ? find_event_by_id(priv, id) : recording->events[0];

	return event && event->is_plain;
}

size_t block_take_plain(struct block *block, u64 source_bits, const u8 **restrict records,
			size_t room)
{
	const struct recording *recording = block->recording;
	const u32 source = recording->priv->plain.data_source;
	const u8 *at = block->records.at, *end = at + block->records.left;
	struct perf_event_header first, header;
	size_t count = 0;

	if (at == end || !recording->priv->plain.size)
		return 0;
	memcpy(&first, at, sizeof(first));
	if (first.size < recording->priv->plain.size)
		return 0;
	/* While they have one size, where the next starts need not wait for a load. */
	for (; at < end && count < room; at += first.size) {
		memcpy(&header, at, sizeof(header));
		if ((header.type ^ PERF_RECORD_SAMPLE) | (header.size ^ first.size))
			break;
		records[count] = at;
		count += !source_bits | !!(plain_u64(at, source) & source_bits);
	}
	for (size_t i = 0; i < count; i++) {
		if (G_UNLIKELY(!is_of_plain_event(recording, records[i]))) {
			at = records[i];
			count = i;
		}
	}
	cursor_take(&block->records, (size_t)(at - block->records.at));
	return count;
}
