/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/finder.h"

#include "util/perfdata/frame.h"
#include "util/perfdata/inflater.h"
#include "util/perfdata/private.h"

/* Small enough to stay in a core's cache between reading it and working on it. */
#define BLOCK_SIZE (256 << 10)
/* Room before a block for the start of a record that the block before it left. */
#define HEADROOM (64 << 10)
#define PERF_MESSAGE "[ perf record: "

static const struct part *part_at(const struct finder *finder, guint index)
{
	GArray *parts = finder->recording->priv->parts;

	return index < parts->len ? &g_array_index(parts, struct part, index) : NULL;
}

void finder_init(struct finder *finder, const struct recording *recording, enum reader_mode mode)
{
	const struct part *part;

	*finder = (struct finder){ recording, mode, .stored = g_byte_array_new() };
	finder->offset = part_at(finder, 0)->start;
	for (guint i = 0; (part = part_at(finder, i)); i++)
		finder->total += part->end - part->start;
}

void finder_clear(struct finder *finder)
{
	g_clear_pointer(&finder->inflater, inflater_free);
	g_byte_array_unref(finder->stored);
	g_clear_error(&finder->error);
	g_free(finder->damage);
}

/* Records have no marks to find the next one by, so any @damage ends their file. */
static void end_part(struct finder *finder, const char *damage)
{
	const struct part *part = part_at(finder, finder->part);

	if (damage && !finder->damage)
		finder->damage = g_strdup_printf("%s at byte %" PRIu64 " of %" PRIu64, damage,
						 finder->offset, part->end);
	g_clear_pointer(&finder->inflater, inflater_free);
	finder->done += part->end - finder->offset;
	part = part_at(finder, ++finder->part);
	finder->offset = part ? part->start : 0;
}

/* Where reading stops for a block that starts at @offset: a place that can be foreseen. */
static u64 end_of_block(u64 offset)
{
	return ((offset + HEADROOM) / BLOCK_SIZE + 1) * BLOCK_SIZE;
}

struct forecast finder_forecast(const struct finder *finder)
{
	const struct part *part = part_at(finder, finder->part);

	if (!part || finder->inflater)
		return (struct forecast){ .fd = -1 };
	return (struct forecast){ part->fd, end_of_block(finder->offset), part->end };
}

/*
 * The kernel copies fastest between addresses that agree in their low bits. On AMD's Zen it takes
 * five times as long if they differ by 16 bytes, which is where malloc() would put a buffer.
 */
u8 *room_to_read(GByteArray *buffer, u64 offset, size_t size)
{
	u8 *data = g_byte_array_set_size(buffer, (guint)(size + SMALLEST_PAGE))->data;

	return data + (offset - (uintptr_t)data) % SMALLEST_PAGE;
}

void finder_read_ahead(const struct recording *recording, struct forecast forecast,
		       size_t nr_skipped, struct attempt *attempt)
{
	forecast.end += nr_skipped * BLOCK_SIZE;
	if (forecast.fd < 0 || forecast.end > forecast.end_of_file)
		return;
	attempt->ahead = room_to_read(attempt->buffer, 0, HEADROOM + BLOCK_SIZE) + HEADROOM;
	if (input_read(recording, forecast.fd, forecast.end - BLOCK_SIZE, attempt->ahead,
		       BLOCK_SIZE, NULL))
		attempt->read = forecast;
}

/* The next @size bytes; NULL on failure. */
static const u8 *fetch(struct finder *finder, struct attempt *attempt, size_t size)
{
	int fd = part_at(finder, finder->part)->fd;
	u8 *start;

	if (attempt->read.fd == fd && attempt->read.end == finder->offset + size &&
	    size <= HEADROOM + BLOCK_SIZE) {
		start = attempt->ahead + BLOCK_SIZE - size;
		size -= MIN(size, BLOCK_SIZE);
	} else {
		start = room_to_read(attempt->buffer, finder->offset, size);
	}
	attempt->read.end = 0;
	return input_read(finder->recording, fd, finder->offset, start, size, &finder->error)
		       ? start
		       : NULL;
}

/* Reads at least one whole record, or returns an empty frame. */
static struct record_frame read_stored(struct finder *finder, struct attempt *attempt)
{
	u64 left = part_at(finder, finder->part)->end - finder->offset;
	struct record_frame frame = { .wanted = MIN(left, end_of_block(finder->offset) -
								  finder->offset) };

	while (left && !frame.size && !frame.damaged && frame.wanted <= left) {
		const u8 *bytes = fetch(finder, attempt, frame.wanted);

		if (!bytes)
			return frame;
		frame = frame_records(cursor_over(bytes, frame.wanted, finder->recording->swap));
	}
	finder->offset += frame.size;
	finder->done += frame.size;

	if (frame.size)
		return frame;
	if (left >= strlen(PERF_MESSAGE) &&
	    !memcmp(frame.start, PERF_MESSAGE, strlen(PERF_MESSAGE)))
		end_part(finder, "perf's own messages (from 2>&1)");
	else if (frame.damaged)
		end_part(finder, "a record of impossible size");
	else if (left || (finder->inflater && inflater_is_mid_record(finder->inflater)))
		end_part(finder, "a record that is cut short");
	else
		end_part(finder, NULL);
	return frame;
}

static void start_inflating(struct finder *finder, struct record_frame frame)
{
	struct block block;

	if (!finder->inflater)
		finder->inflater = inflater_new(finder->recording->swap);
	g_byte_array_set_size(finder->stored, 0);
	frame.start = g_byte_array_append(finder->stored, frame.start, (guint)frame.size)->data;
	block = block_of_frame(finder->recording, finder->nr_blocks, &frame);
	inflater_feed(finder->inflater, &block);
}

/* One step towards the next block: its frame, which may be empty. */
static struct record_frame advance(struct finder *finder, struct attempt *attempt)
{
	struct record_frame frame;

	if (finder->inflater && !inflater_is_idle(finder->inflater)) {
		const char *damage =
			inflater_read(finder->inflater, attempt->buffer, BLOCK_SIZE, &frame);

		if (damage)
			end_part(finder, damage);
		attempt->read.end = 0;
		attempt->place.fd = -1;
		return frame;
	}
	attempt->place.fd = part_at(finder, finder->part)->fd;
	attempt->place.offset = finder->offset;
	frame = read_stored(finder, attempt);
	if ((frame.has_compressed || (finder->inflater && frame.size)) &&
	    finder->mode == READ_DECOMPRESSED) {
		start_inflating(finder, frame);
		frame.size = 0;
	}
	return frame;
}

bool finder_next(struct finder *finder, struct attempt *attempt)
{
	struct record_frame frame = { 0 };

	while (!frame.size && !finder->error && part_at(finder, finder->part))
		frame = advance(finder, attempt);
	attempt->place.size = frame.size;
	attempt->block = block_of_frame(finder->recording, finder->nr_blocks++, &frame);
	return frame.size;
}
