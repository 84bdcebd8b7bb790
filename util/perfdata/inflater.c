/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/inflater.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "util/base/memory.h"

#define STEP_SIZE (1 << 17)
#define FREE_OUTPUT (64 << 20) /* before MAX_COMPRESSION_RATIO applies */

struct inflater {
	ZSTD_DStream *stream;
	bool swap;
	struct block stored; /* the records that are still to come */
	ZSTD_inBuffer input; /* the compressed record at hand */
	bool busy;	     /* it may give more */
	GByteArray *partial; /* the start of an inner record */
	u64 bytes_in, bytes_out;
};

struct inflater *inflater_new(bool swap)
{
	struct inflater *inflater = g_new0(struct inflater, 1);

	inflater->stream = allocated(ZSTD_createDStream());
	inflater->swap = swap;
	inflater->partial = g_byte_array_new();
	return inflater;
}

void inflater_free(struct inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	g_byte_array_unref(inflater->partial);
	g_free(inflater);
}

void inflater_feed(struct inflater *inflater, const struct block *block)
{
	inflater->stored = *block;
	inflater->bytes_in += block->size;
}

bool inflater_is_idle(const struct inflater *inflater)
{
	return !inflater->busy && !inflater->stored.records.left;
}

bool inflater_is_mid_record(const struct inflater *inflater)
{
	return inflater->partial->len;
}

/* No checksum covers the header of a compressed record, and another type would just be skipped. */
static bool hides_a_frame(struct cursor body)
{
	body.swap = G_BYTE_ORDER == G_BIG_ENDIAN;
	return cursor_u32(&body) == ZSTD_MAGICNUMBER;
}

/* Returns what is wrong with it, or NULL. */
static const char *take_record(struct inflater *inflater, GByteArray *out, struct record_frame *sum)
{
	const u8 *start = inflater->stored.records.at;
	struct record record;

	block_next_record(&inflater->stored, &record);
	if (record.type == RECORD_COMPRESSED2) {
		u64 unpadded = cursor_u64(&record.body);

		record.body.left = MIN(record.body.left, unpadded);
	} else if (record.type != RECORD_COMPRESSED) {
		if (hides_a_frame(record.body))
			return "compressed data in a record of another type";
		g_byte_array_append(out, start, (guint)(inflater->stored.records.at - start));
		++*(record.type == PERF_RECORD_SAMPLE ? &sum->nr_samples : &sum->nr_others);
		return NULL;
	}
	inflater->input = (ZSTD_inBuffer){ record.body.at, record.body.left, 0 };
	inflater->busy = record.body.left;
	return NULL;
}

static const char *inflate_step(struct inflater *inflater, GByteArray *out,
				struct record_frame *sum)
{
	GByteArray *partial = inflater->partial;
	guint start = out->len;
	ZSTD_outBuffer output;
	struct record_frame frame;
	size_t result;

	g_byte_array_append(out, partial->data, partial->len);
	g_byte_array_set_size(out, out->len + STEP_SIZE);
	output = (ZSTD_outBuffer){ out->data + start, partial->len + STEP_SIZE, partial->len };
	result = ZSTD_decompressStream(inflater->stream, &output, &inflater->input);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		allocated(NULL);
	if (ZSTD_isError(result))
		output.pos = partial->len; /* what it gave may be what fails the checksum */
	inflater->busy = inflater->input.pos < inflater->input.size || output.pos == output.size;

	frame = frame_records(cursor_over(output.dst, output.pos, inflater->swap));
	g_byte_array_set_size(partial, 0);
	g_byte_array_append(partial, out->data + start + frame.size,
			    (guint)(output.pos - frame.size));
	g_byte_array_set_size(out, start + (guint)frame.size);
	inflater->bytes_out += frame.size;
	sum->nr_samples += frame.nr_samples;
	sum->nr_others += frame.nr_others;

	if (ZSTD_isError(result))
		return "compressed data that zstd rejects";
	/* Only the kernel's records are compressed, and none of those has a payload. */
	if (frame.damaged || frame.wanted > UINT16_MAX)
		return "a compressed record of impossible size";
	if (inflater->bytes_out > FREE_OUTPUT + MAX_COMPRESSION_RATIO * inflater->bytes_in)
		return "data that is compressed past the limit of " G_STRINGIFY(
			MAX_COMPRESSION_RATIO) " to 1";
	return NULL;
}

const char *inflater_read(struct inflater *inflater, GByteArray *out, size_t size,
			  struct record_frame *frame)
{
	const char *damage = NULL;

	*frame = (struct record_frame){ 0 };
	g_byte_array_set_size(out, 0);
	while (!damage && out->len < size && !inflater_is_idle(inflater))
		damage = (inflater->busy ? inflate_step : take_record)(inflater, out, frame);
	frame->start = out->data;
	frame->size = out->len;
	return damage;
}
