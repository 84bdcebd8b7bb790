/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/attachments.h"

#include "util/base/text.h"

/* The upper half of an update's type, which reads " c2c" in a dump. The lower is the kind. */
#define ATTACHMENT_MARK UINT32_C(0x63326320)

void put_attachment(struct bytes *out, u64 event_id, const struct attachment *attachment)
{
	size_t start = begin_record(out, RECORD_EVENT_UPDATE, 0), size = attachment->data.left;

	g_assert(size <= MAX_ATTACHMENT_SIZE);
	put_u64(out, (u64)ATTACHMENT_MARK << 32 | attachment->kind);
	put_u64(out, event_id);
	put_u32(out, attachment->pid);
	put_u32(out, attachment->tid);
	put_u64(out, attachment->time);
	put_u64(out, size);
	put_data(out, attachment->data.at, size);
	put_zeros(out, -size % 8);
	end_record(out, start);
}

bool take_attachment(struct cursor body, struct attachment *attachment)
{
	u64 type = cursor_u64(&body), size;

	cursor_u64(&body); /* the event's id */
	attachment->kind = (u32)type;
	attachment->pid = (s32)cursor_u32(&body);
	attachment->tid = (s32)cursor_u32(&body);
	attachment->time = cursor_u64(&body);
	size = cursor_u64(&body);
	attachment->data = cursor_slice(&body, 1, size);
	return type >> 32 == ATTACHMENT_MARK && attachment->kind < NR_ATTACHMENT_KINDS &&
	       !body.overrun;
}

void put_name(struct bytes *out, const char *name)
{
	size_t length = strnlen(name, MAX_ATTACHED_NAME);

	put_u16(out, length);
	put_data(out, name, length);
}

char *take_name(struct cursor *data)
{
	u16 length = cursor_u16(data);

	return cursor_text(data, length);
}

const char *take_interned_name(struct cursor *data)
{
	g_autofree char *raw = take_name(data), *escaped = text_escape(raw ?: "");

	return intern_string(escaped);
}

void put_code(struct bytes *out, const struct attached_code *code)
{
	put_u32(out, code->id);
	put_u32(out, code->size);
	put_u64(out, code->address);
	put_name(out, code->name);
	put_name(out, code->brief);
	put_u64(out, code->start);
	put_data(out, code->bytes.at, code->bytes.left);
}

bool take_code(struct cursor *data, struct attached_code *code)
{
	code->id = cursor_u32(data);
	code->size = cursor_u32(data);
	code->address = cursor_u64(data);
	code->name = take_name(data);
	code->brief = take_name(data);
	code->start = cursor_u64(data);
	code->bytes = *data;
	return !data->overrun && code->address < BIT(63) && code->start < BIT(63);
}

void put_file_code(struct bytes *out, const struct attached_file_code *code, const char *path)
{
	put_name(out, path);
	put_u16(out, code->build_id.size);
	put_data(out, code->build_id.bytes, code->build_id.size);
	put_u64(out, code->inode);
	put_u64(out, code->block);
	put_u64(out, code->start);
	put_data(out, code->bytes.at, code->bytes.left);
}

bool take_file_code(struct cursor *data, struct attached_file_code *code, char **path)
{
	const u8 *id;
	u16 size;

	*path = take_name(data);
	size = cursor_u16(data);
	id = cursor_take(data, size);
	code->build_id.size = id ? MIN(size, MAX_BUILD_ID_SIZE) : 0;
	if (id)
		memcpy(code->build_id.bytes, id, code->build_id.size);
	code->inode = cursor_u64(data);
	code->block = cursor_u64(data);
	code->start = cursor_u64(data);
	code->bytes = *data;
	return !data->overrun && code->start < BIT(63);
}

void put_calibration(struct bytes *out, const struct attached_calibration *calibration)
{
	put_u64(out, calibration->is_together);
	put_u64(out, calibration->nr_samples);
	put_u64(out, calibration->nr_after_branch);
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++) {
		for (size_t skid = 0; skid < NR_MEASURED_SKIDS; skid++)
			put_u64(out, calibration->nr_landed[kind][skid]);
	}
}

bool take_calibration(struct cursor data, struct attached_calibration *calibration)
{
	u64 sum;

	calibration->is_together = cursor_u64(&data);
	calibration->nr_samples = cursor_u64(&data);
	sum = calibration->nr_after_branch = cursor_u64(&data);
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++) {
		for (size_t skid = 0; skid < NR_MEASURED_SKIDS; skid++) {
			calibration->nr_landed[kind][skid] = cursor_u64(&data);
			if (!g_uint64_checked_add(&sum, sum, calibration->nr_landed[kind][skid]))
				return false;
		}
	}
	return !data.overrun && sum <= calibration->nr_samples;
}

void put_burst(struct bytes *out, const struct attached_burst *burst)
{
	put_u64(out, burst->end);
	put_u64(out, burst->line);
	put_u64(out, burst->words);
	put_u64(out, burst->length);
	put_u64(out, burst->is_partial);
}

struct attached_burst take_burst(const struct attachment *attachment)
{
	struct cursor data = attachment->data;
	struct attached_burst burst;

	burst.end = cursor_u64(&data);
	burst.line = cursor_u64(&data);
	burst.words = cursor_u64(&data);
	burst.length = cursor_u64(&data) ?: burst.end - attachment->time;
	burst.is_partial = cursor_u64(&data);
	return burst;
}
