/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/frame.h"
#include "util/perfdata/private.h"

/* Two kinds of record are followed by data that their own size does not count. */
static u64 payload_size(struct record_header header, const u8 *start, bool swap)
{
	struct cursor record = cursor_over(start, header.size, swap);

	if (header.type == RECORD_AUXTRACE)
		return cursor_peek_u64(&record, RECORD_HEADER_SIZE);
	if (header.type == RECORD_HEADER_TRACING_DATA)
		return ((u64)cursor_peek_u32(&record, RECORD_HEADER_SIZE) + 7) & ~UINT64_C(7);
	return 0;
}

/* Passes the next samples that have @size: where the next one starts need not wait for a load. */
static inline u32 pass_alike(struct cursor *bytes, u16 size)
{
	u32 count = 0;

	for (; bytes->left >= size; count++) {
		struct record_header header = record_peek_header(bytes);

		if ((header.type ^ PERF_RECORD_SAMPLE) | (header.size ^ size))
			break;
		cursor_take(bytes, size);
	}
	return count;
}

struct record_frame frame_records(struct cursor bytes)
{
	struct record_frame frame = { .start = bytes.at };
	size_t total = bytes.left;

	for (;; frame.size = total - bytes.left) {
		struct record_header header = record_peek_header(&bytes);
		const u8 *start;
		u64 payload;

		if (G_UNLIKELY(header.size < RECORD_HEADER_SIZE || header.size > bytes.left)) {
			frame.damaged = header.size < RECORD_HEADER_SIZE &&
					bytes.left >= RECORD_HEADER_SIZE;
			frame.wanted = MAX(header.size, RECORD_HEADER_SIZE);
			return frame;
		}
		start = cursor_take(&bytes, header.size);
		if (G_LIKELY(header.type == PERF_RECORD_SAMPLE)) {
			frame.nr_samples += 1 + pass_alike(&bytes, header.size);
			continue;
		}

		payload = payload_size(header, start, bytes.swap);
		if (payload > MAX_PAYLOAD_SIZE || !cursor_take(&bytes, payload)) {
			frame.damaged = payload > MAX_PAYLOAD_SIZE;
			frame.wanted = header.size + payload;
			return frame;
		}
		frame.nr_others++;
		frame.has_compressed |=
			header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED2;
	}
}

struct block block_of_frame(const struct recording *recording, u32 index,
			    const struct record_frame *frame)
{
	return (struct block){
		.recording = recording,
		.records = cursor_over(frame->start, frame->size, recording->swap),
		.size = frame->size,
		.index = index,
		.nr_samples = frame->nr_samples,
		.nr_others = frame->nr_others,
	};
}

bool block_next_record(struct block *block, struct record *record)
{
	struct cursor *records = &block->records;
	struct record_header header = record_peek_header(records);
	const u8 *start;

	if (!records->left)
		return false;
	record->position = block_position(block);
	record->type = header.type;
	record->misc = header.misc;
	start = cursor_take(records, header.size);
	record->body = cursor_over(start + RECORD_HEADER_SIZE, header.size - RECORD_HEADER_SIZE,
				   records->swap);
	record->payload = cursor_slice(records, 1, payload_size(header, start, records->swap));
	return true;
}

bool block_next_other(struct block *block, struct record *record)
{
	struct cursor *records = &block->records;
	struct record_header header;

	if (!block->nr_others)
		return false;
	while ((header = record_peek_header(records)).type == PERF_RECORD_SAMPLE)
		cursor_take(records, header.size);
	block->nr_others--;
	return block_next_record(block, record);
}
