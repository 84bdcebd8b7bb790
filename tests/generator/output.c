/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The containers. Records gather in a buffer for each CPU, so a recording is not in time order. */
#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#include "tests/generator/internal.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define PIPE_LAST_FEATURE 35
#define RECORD_FINISHED_INIT 82
#define NR_THREAD_FILES 3
/* Odd, so that inner records straddle the compressed ones. */
#define ZSTD_PIECE 30011

struct stream {
	FILE *file;
	ZSTD_CCtx *zstd;
};

struct gen_output {
	struct stream main, threads[NR_THREAD_FILES];
	struct bytes *buffers;
	u32 nr_buffers, nr_buffered;
	u64 data_offset;
	GRand *random;
};

static void stream_open(struct stream *stream, const struct gen *gen, const char *name)
{
	g_autofree char *path = g_build_filename(gen->path, name, NULL);

	stream->file = fopen(path, "we");
	if (!stream->file)
		die("%s: %s", path, g_strerror(errno));
	stream->zstd = gen->container.zstd ? ZSTD_createCCtx() : NULL;
}

static void stream_write(struct stream *stream, const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, stream->file) != 1)
		die("cannot write the recording: %s", g_strerror(errno));
}

static void stream_close(struct stream *stream)
{
	if (stream->file && fclose(stream->file))
		die("cannot write the recording: %s", g_strerror(errno));
	ZSTD_freeCCtx(stream->zstd);
}

static void write_compressed(const struct gen *gen, struct stream *stream, ZSTD_inBuffer piece)
{
	BYTES(out, gen->container.big_endian);
	bool padded = gen->container.zstd == 2;
	u8 room[2 * ZSTD_PIECE];
	ZSTD_outBuffer packed = { room, sizeof(room), 0 };

	if (ZSTD_compressStream2(stream->zstd, &packed, &piece, ZSTD_e_flush))
		die("cannot compress the records");
	begin_record(&out, padded ? RECORD_COMPRESSED2 : RECORD_COMPRESSED, 0);
	if (padded)
		put_u64(&out, packed.pos);
	put_data(&out, room, packed.pos);
	if (padded)
		put_zeros(&out, -out.size % 8);
	end_record(&out, 0);
	stream_write(stream, out.data, out.size);
}

static void write_records(const struct gen *gen, u32 cpu, const u8 *data, size_t size)
{
	struct gen_output *output = gen->output;
	struct stream *stream = gen->container.layout == GEN_DIRECTORY
					? &output->threads[cpu % NR_THREAD_FILES]
					: &output->main;

	if (!stream->zstd) {
		stream_write(stream, data, size);
		return;
	}
	for (size_t at = 0; at < size; at += ZSTD_PIECE)
		write_compressed(gen, stream,
				 (ZSTD_inBuffer){ data + at, MIN(ZSTD_PIECE, size - at), 0 });
}

/* Takes runs of records from CPUs at random; each CPU's own records stay in order. */
static void write_interleaved(const struct gen *gen)
{
	struct gen_output *output = gen->output;
	g_autofree size_t *written = g_new0(size_t, output->nr_buffers);

	while (output->nr_buffered) {
		u32 cpu = g_rand_int(output->random) % output->nr_buffers;
		u32 run = 1 + g_rand_int(output->random) % 40;
		const struct bytes *buffer = &output->buffers[cpu];
		size_t start = written[cpu];

		for (; run && written[cpu] < buffer->size; run--, output->nr_buffered--)
			written[cpu] += record_size_at(buffer, written[cpu]);
		if (written[cpu] > start)
			write_records(gen, cpu, buffer->data + start, written[cpu] - start);
	}
}

static void write_buffers(const struct gen *gen)
{
	struct gen_output *output = gen->output;

	if (output->random)
		write_interleaved(gen);
	for (u32 cpu = 0; cpu < output->nr_buffers; cpu++) {
		if (!output->random)
			write_records(gen, cpu, output->buffers[cpu].data,
				      output->buffers[cpu].size);
		output->buffers[cpu].size = 0;
	}
	output->nr_buffered = 0;
}

void output_direct(struct gen *gen, const struct bytes *records)
{
	write_buffers(gen);
	stream_write(&gen->output->main, records->data, records->size);
}

void gen_round(struct gen *gen)
{
	BYTES(out, gen->container.big_endian);

	gen_start(gen);
	if (gen->container.layout != GEN_DIRECTORY)
		end_record(&out, begin_record(&out, RECORD_FINISHED_ROUND, 0));
	output_direct(gen, &out);
}

struct bytes *output_buffer(struct gen *gen, u32 cpu)
{
	return &gen->output->buffers[cpu % gen->output->nr_buffers];
}

void output_added(struct gen *gen)
{
	if (++gen->output->nr_buffered >= gen->container.round_size)
		gen_round(gen);
}

static void put_feature_record(struct bytes *out, unsigned int number, const struct bytes *content)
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
	if (!is_tracing)
		end_record(out, start);
}

static void put_pipe_header(struct bytes *out, const struct gen *gen)
{
	put_u64(out, MAGIC);
	put_u64(out, PIPE_HEADER_SIZE);
	for (guint i = 0; i < gen->events->len; i++) {
		size_t start = begin_record(out, RECORD_HEADER_ATTR, 0);

		put_attr(out, gen, event_at(gen, i));
		put_ids(out, gen, event_at(gen, i));
		end_record(out, start);
	}
	for (unsigned int number = 0; number < FEATURE_BITS; number++) {
		BYTES(content, out->big_endian);

		if (put_feature(&content, gen, number) || number == PIPE_LAST_FEATURE)
			put_feature_record(out, number, &content);
	}
}

static void put_section(struct bytes *out, u64 offset, u64 size)
{
	put_u64(out, offset);
	put_u64(out, size);
}

static void put_file_header(struct bytes *out, const struct gen *gen, u64 data_size,
			    const u64 *features)
{
	u64 ids_size = sizeof(u64) * ids_per_event(gen);
	u64 entry_size = gen->container.attr_size + SECTION_SIZE;
	u64 count = gen->events->len;

	put_u64(out, MAGIC);
	put_u64(out, FILE_HEADER_SIZE);
	put_u64(out, entry_size);
	put_section(out, FILE_HEADER_SIZE + count * ids_size, count * entry_size);
	put_section(out, FILE_HEADER_SIZE + count * (ids_size + entry_size), data_size);
	put_section(out, 0, 0);
	for (unsigned int i = 0; i < FEATURE_BITS / 64; i++)
		put_u64(out, features[i]);
	for (guint i = 0; i < count; i++)
		put_ids(out, gen, event_at(gen, i));
	for (guint i = 0; i < count; i++) {
		put_attr(out, gen, event_at(gen, i));
		put_section(out, FILE_HEADER_SIZE + i * ids_size, ids_size);
	}
}

/* Puts the table of sections and then the sections, for a place at @offset; fills in @present. */
static void put_features(struct bytes *out, const struct gen *gen, u64 offset, u64 *present)
{
	BYTES(contents, out->big_endian);
	size_t sizes[FEATURE_BITS], count = 0;

	for (unsigned int number = 0; number < FEATURE_BITS; number++) {
		BYTES(content, out->big_endian);

		if (!put_feature(&content, gen, number))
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

static void finish_file(const struct gen *gen)
{
	BYTES(sections, gen->container.big_endian);
	BYTES(header, gen->container.big_endian);
	struct stream *stream = &gen->output->main;
	u64 features[FEATURE_BITS / 64] = { 0 };
	u64 end = ftello(stream->file);

	put_features(&sections, gen, end, features);
	if (gen->container.killed)
		end = gen->output->data_offset;
	else
		stream_write(stream, sections.data, sections.size);
	put_file_header(&header, gen, end - gen->output->data_offset, features);
	if (fseeko(stream->file, 0, SEEK_SET))
		die("%s: %s", gen->path, g_strerror(errno));
	stream_write(stream, header.data, header.size);
}

static void open_directory(const struct gen *gen)
{
	g_mkdir_with_parents(gen->path, 0755);
	stream_open(&gen->output->main, gen, "data");
	for (unsigned int i = 0; i < NR_THREAD_FILES; i++) {
		g_autofree char *name = g_strdup_printf("data.%u", i);

		stream_open(&gen->output->threads[i], gen, name);
	}
}

void output_open(struct gen *gen)
{
	struct gen_output *output = gen->output = g_new0(struct gen_output, 1);
	const u64 no_features[FEATURE_BITS / 64] = { 0 };
	BYTES(header, gen->container.big_endian);

	output->nr_buffers = ids_per_event(gen);
	output->buffers = g_new0(struct bytes, output->nr_buffers);
	for (u32 i = 0; i < output->nr_buffers; i++)
		output->buffers[i].big_endian = gen->container.big_endian;
	if (gen->container.interleave)
		output->random = g_rand_new_with_seed(gen->container.interleave);

	if (gen->container.layout == GEN_DIRECTORY)
		open_directory(gen);
	else
		stream_open(&output->main, gen, NULL);
	if (gen->container.layout == GEN_PIPE)
		put_pipe_header(&header, gen);
	else
		put_file_header(&header, gen, 0, no_features);
	output->data_offset = header.size;
	/* Else the main file would have no data, like a killed recorder's. */
	if (gen->container.layout == GEN_DIRECTORY)
		end_record(&header, begin_record(&header, RECORD_FINISHED_INIT, 0));
	stream_write(&output->main, header.data, header.size);
}

void output_close(struct gen *gen)
{
	struct gen_output *output = gen->output;

	gen_round(gen);
	if (gen->container.layout != GEN_PIPE)
		finish_file(gen);
	stream_close(&output->main);
	for (unsigned int i = 0; i < NR_THREAD_FILES; i++)
		stream_close(&output->threads[i]);
	for (u32 i = 0; i < output->nr_buffers; i++)
		bytes_clear(&output->buffers[i]);
	g_clear_pointer(&output->random, g_rand_free);
	g_free(output->buffers);
	g_free(output);
}
