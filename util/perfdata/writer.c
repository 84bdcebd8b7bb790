/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/memory.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_WORDS (FEATURE_BITS / 64)
/* So many bytes fit one record even if zstd cannot shrink them. Inner records straddle pieces. */
#define ZSTD_PIECE 30011
/* perf decompresses each record into a buffer of this size, after the rest of the one before. */
#define ZSTD_BUFFER_SIZE 528384

struct writer {
	struct writer_options options;
	ZSTD_CCtx *zstd;
	struct bytes pending;
	u64 data_offset, data_size;
	u64 file_size;
};

static void put_section(struct bytes *out, u64 offset, u64 size)
{
	put_u64(out, offset);
	put_u64(out, size);
}

static bool put_feature_record(struct bytes *out, unsigned int number, const struct bytes *content)
{
	size_t padding = -content->size % 8;
	bool is_tracing = number == FEATURE_TRACING_DATA;
	size_t start = begin_record(
		out, is_tracing ? RECORD_HEADER_TRACING_DATA : RECORD_HEADER_FEATURE, 0);

	if (is_tracing) {
		put_u32(out, content->size + padding);
		put_u32(out, 0);
		end_record(out, start);
	} else {
		put_u64(out, number);
	}
	put_data(out, content->data, content->size);
	put_zeros(out, padding);
	return is_tracing || end_record(out, start);
}

static bool put_pipe_header(struct bytes *out, const struct writer_options *options)
{
	bool fits = true;

	put_u64(out, MAGIC);
	put_u64(out, PIPE_HEADER_SIZE);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		const struct written_event *event = &options->events[i];
		size_t start = begin_record(out, RECORD_HEADER_ATTR, 0);

		put_data(out, event->attr.data, event->attr.size);
		put_data(out, event->ids.data, event->ids.size);
		fits &= end_record(out, start);
	}
	for (unsigned int number = 0; number < FEATURE_BITS; number++) {
		BYTES(content, out->big_endian);

		if (options->put_feature(options->context, number, &content))
			fits &= put_feature_record(out, number, &content);
	}
	return fits;
}

static u64 attr_entry_size(const struct writer_options *options)
{
	return options->events[0].attr.size + SECTION_SIZE;
}

/* What stands between a file's header and its records: all ids, then all attributes. */
static void put_events(struct bytes *out, const struct writer_options *options)
{
	u64 offset = FILE_HEADER_SIZE;

	for (unsigned int i = 0; i < options->nr_events; i++)
		put_data(out, options->events[i].ids.data, options->events[i].ids.size);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		const struct written_event *event = &options->events[i];

		put_data(out, event->attr.data, event->attr.size);
		put_section(out, offset, event->ids.size);
		offset += event->ids.size;
	}
}

struct writer *writer_new(const struct writer_options *options, GError **error)
{
	struct writer *writer = g_new0(struct writer, 1);

	writer->options = *options;
	writer->pending.big_endian = options->big_endian;
	if (options->zstd_level) {
		writer->zstd = allocated(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, options->zstd_level);
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, options->zstd_checked);
	}
	if (options->layout == WRITER_PIPE && !put_pipe_header(&writer->pending, options)) {
		fail(error, "%s: the header is too large for a pipe's records; write to a file",
		     options->name);
		g_clear_pointer(&writer, writer_free);
	}
	return writer;
}

void writer_free(struct writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	bytes_clear(&writer->pending);
	g_free(writer);
}

static void add_compressed(struct writer *writer, ZSTD_inBuffer piece)
{
	struct bytes *out = &writer->pending;
	bool padded = writer->options.zstd_padded;
	u8 room[ZSTD_COMPRESSBOUND(ZSTD_PIECE)];
	ZSTD_outBuffer packed = { room, sizeof(room), 0 };
	size_t result =
		ZSTD_compressStream2(writer->zstd, &packed, &piece,
				     writer->options.zstd_checked ? ZSTD_e_end : ZSTD_e_flush);
	size_t start = begin_record(out, padded ? RECORD_COMPRESSED2 : RECORD_COMPRESSED, 0);

	if (result) /* with room for the worst case, only memory can be lacking */
		g_error("cannot compress: %s", ZSTD_getErrorName(result));
	if (padded)
		put_u64(out, packed.pos);
	put_data(out, room, packed.pos);
	if (padded)
		put_zeros(out, -(out->size - start) % 8);
	end_record(out, start);
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
	if (!writer->zstd)
		writer_add_plain(writer, records, size);
	for (size_t at = 0; writer->zstd && at < size; at += ZSTD_PIECE)
		add_compressed(writer, (ZSTD_inBuffer){ (const u8 *)records + at,
							MIN(ZSTD_PIECE, size - at), 0 });
}

void writer_add_plain(struct writer *writer, const void *records, size_t size)
{
	put_data(&writer->pending, records, size);
}

void writer_end_round(struct writer *writer)
{
	end_record(&writer->pending, begin_record(&writer->pending, RECORD_FINISHED_ROUND, 0));
}

size_t writer_pending(const struct writer *writer)
{
	return writer->pending.size;
}

u64 writer_written(const struct writer *writer)
{
	return writer->data_size;
}

/* Only a file is written at @offset; all else is a stream. */
static bool write_at(struct writer *writer, u64 offset, const u8 *data, size_t size)
{
	int fd = writer->options.fd;

	while (size) {
		ssize_t done = writer->options.layout == WRITER_FILE
				       ? pwrite(fd, data, size, (off_t)offset)
				       : write(fd, data, size);

		if (done < 0)
			return false;
		data += done;
		offset += done;
		size -= done;
	}
	return true;
}

static bool write_header(struct writer *writer, u64 data_size, const u64 *features)
{
	const struct writer_options *options = &writer->options;
	u64 attrs_size = options->nr_events * attr_entry_size(options);
	BYTES(out, options->big_endian);

	put_u64(&out, MAGIC);
	put_u64(&out, FILE_HEADER_SIZE);
	put_u64(&out, attr_entry_size(options));
	put_section(&out, writer->data_offset - attrs_size, attrs_size);
	put_section(&out, writer->data_offset, data_size);
	put_section(&out, 0, 0);
	for (unsigned int i = 0; i < FEATURE_WORDS; i++)
		put_u64(&out, features ? features[i] : 0);
	return write_at(writer, 0, out.data, out.size);
}

/* Puts the table of sections and then the sections, for a place at @offset; fills in @present. */
static void put_features(struct bytes *out, const struct writer_options *options, u64 offset,
			 u64 *present)
{
	BYTES(contents, out->big_endian);
	size_t sizes[FEATURE_BITS], count = 0;

	for (unsigned int number = 0; number < FEATURE_BITS; number++) {
		BYTES(content, out->big_endian);

		if (!options->put_feature(options->context, number, &content))
			continue;
		present[number / 64] |= BIT(number % 64);
		sizes[count++] = content.size;
		put_data(&contents, content.data, content.size);
	}
	offset += count * SECTION_SIZE;
	for (size_t i = 0; i < count; offset += sizes[i++])
		put_section(out, offset, sizes[i]);
	put_data(out, contents.data, contents.size);
}

static bool start_file(struct writer *writer)
{
	BYTES(events, writer->options.big_endian);

	put_events(&events, &writer->options);
	writer->file_size = writer->data_offset = FILE_HEADER_SIZE + events.size;
	return write_at(writer, FILE_HEADER_SIZE, events.data, events.size);
}

/*
 * The features must follow the records, so new records take their place. The part that makes the
 * file grow goes first, since it is what a full disk refuses. While the old features are
 * overwritten, the header says that there are none.
 */
static bool commit_file(struct writer *writer)
{
	struct bytes *out = &writer->pending;
	u64 features[FEATURE_WORDS] = { 0 }, data_size = writer->data_size + out->size, start;
	size_t overlap;

	if (!writer->data_offset && !start_file(writer))
		return false;
	start = writer->data_offset + writer->data_size;
	put_features(out, &writer->options, start + out->size, features);
	overlap = MIN(out->size, writer->file_size - start);
	writer->file_size = MAX(writer->file_size, start + out->size);
	return write_at(writer, start + overlap, out->data + overlap, out->size - overlap) &&
	       write_header(writer, writer->data_size, NULL) &&
	       write_at(writer, start, out->data, overlap) &&
	       write_header(writer, data_size, features);
}

bool writer_commit(struct writer *writer, GError **error)
{
	size_t size = writer->pending.size;

	if (writer->options.layout == WRITER_FILE
		    ? !commit_file(writer)
		    : !write_at(writer, 0, writer->pending.data, size))
		return fail(error, "cannot write %s: %s", writer->options.name, g_strerror(errno));
	writer->data_size += size;
	writer->pending.size = 0;
	return true;
}

void put_event_descriptions(struct bytes *out, const struct writer_options *options)
{
	put_u32(out, options->nr_events);
	put_u32(out, options->events[0].attr.size);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		const struct written_event *event = &options->events[i];

		put_data(out, event->attr.data, event->attr.size);
		put_u32(out, event->ids.size / sizeof(u64));
		put_string(out, event->name);
		put_data(out, event->ids.data, event->ids.size);
	}
}

void put_compression(struct bytes *out, const struct writer_options *options)
{
	put_u32(out, 0); /* the version */
	put_u32(out, 1); /* zstd */
	put_u32(out, options->zstd_level);
	put_u32(out, 4); /* the ratio, which is only for show */
	put_u32(out, ZSTD_BUFFER_SIZE);
}
