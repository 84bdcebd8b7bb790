/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/data/frame.h"
#include "util/data/source.h"

/* Two kinds of record are followed by data that their own size does not count. */
static u64 payload_size(u32 type, struct cursor body)
{
	if (type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	if (type == RECORD_HEADER_TRACING_DATA)
		return ((u64)cursor_u32(&body) + 7) & ~UINT64_C(7);
	return 0;
}

struct frame frame_records(struct cursor bytes)
{
	struct frame frame = { 0 };
	size_t total = bytes.left;

	for (;; frame.size = total - bytes.left) {
		u32 type = cursor_u32(&bytes);
		struct cursor body;
		u64 payload;
		u16 size;

		cursor_u16(&bytes);
		size = cursor_u16(&bytes);
		frame.damaged = !bytes.overrun && size < RECORD_HEADER_SIZE;
		frame.wanted = MAX(size, RECORD_HEADER_SIZE);
		body = cursor_slice(&bytes, 1, (u64)size - RECORD_HEADER_SIZE);
		if (bytes.overrun)
			return frame;
		if (G_LIKELY(type == PERF_RECORD_SAMPLE)) {
			frame.nr_samples++;
			continue;
		}

		payload = payload_size(type, body);
		frame.damaged = payload > MAX_PAYLOAD_SIZE;
		frame.wanted += payload;
		if (!cursor_take(&bytes, payload))
			return frame;
		frame.nr_others++;
		frame.has_compressed |= type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
	}
}

bool block_next_record(struct block *block, struct record *record)
{
	struct cursor *records = &block->records;

	if (!records->left)
		return false;
	record->position = (u64)block->index << 32 | (block->size - records->left);
	record->type = cursor_u32(records);
	record->misc = cursor_u16(records);
	record->body = cursor_slice(records, 1, (u64)cursor_u16(records) - RECORD_HEADER_SIZE);
	record->payload = cursor_slice(records, 1, payload_size(record->type, record->body));
	return true;
}
