/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/unpack.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "util/base/memory.h"
#include "util/perfdata/cursor.h"

#define MAX_DEFLATE_RATIO 1032 /* the most that the format can reach */
#define CHUNK_SIZE ((size_t)64 * 1024)

static bool append_unpacked(GByteArray *out, const u8 *chunk, size_t size)
{
	if (out->len + size > MAX_SYMBOL_FILE_SIZE)
		return false;
	g_byte_array_append(out, chunk, size);
	return true;
}

static GBytes *unpack_xz(const void *data, size_t size)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret result = lzma_stream_decoder(&stream, MAX_SYMBOL_FILE_SIZE, 0);
	u8 chunk[CHUNK_SIZE];

	while (result == LZMA_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = lzma_code(&stream, LZMA_FINISH);
		if (!append_unpacked(out, chunk, stream.next_out - chunk))
			result = LZMA_MEMLIMIT_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

typedef enum libdeflate_result inflate_function(struct libdeflate_decompressor *inflater,
						const void *in, size_t in_size, void *out,
						size_t out_size, size_t *actual);

static GBytes *inflate_to_size(inflate_function *inflate, const void *data, size_t size,
			       u64 plain_size)
{
	struct libdeflate_decompressor *inflater;
	g_autofree void *plain = NULL;
	bool done;

	if (!plain_size || plain_size > MIN(MAX_SYMBOL_FILE_SIZE, (u64)size * MAX_DEFLATE_RATIO))
		return NULL;
	inflater = allocated(libdeflate_alloc_decompressor());
	plain = allocate_large(1, plain_size);
	done = inflate(inflater, data, size, plain, plain_size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return done ? g_bytes_new_take(g_steal_pointer(&plain), plain_size) : NULL;
}

/* Its last four bytes give the plain size. */
static GBytes *unpack_gzip(const void *data, size_t size)
{
	struct cursor all = cursor_over(data, size, G_BYTE_ORDER == G_BIG_ENDIAN);

	return inflate_to_size(libdeflate_gzip_decompress, data, size,
			       cursor_peek_u32(&all, (u32)(size - sizeof(u32))));
}

GBytes *unpack_zlib(const void *data, size_t size, u64 plain_size)
{
	return inflate_to_size(libdeflate_zlib_decompress, data, size, plain_size);
}

static GBytes *unpack_zstd(const void *data, size_t size)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	ZSTD_DStream *stream = allocated(ZSTD_createDStream());
	ZSTD_inBuffer input = { .src = data, .size = size };
	u8 chunk[CHUNK_SIZE];
	size_t pending;
	bool ok;

	do {
		ZSTD_outBuffer output = { .dst = chunk, .size = sizeof(chunk) };

		pending = ZSTD_decompressStream(stream, &output, &input);
		ok = !ZSTD_isError(pending) && append_unpacked(out, chunk, output.pos) &&
		     (output.pos || !pending || input.pos < size);
	} while (ok && (pending || input.pos < size));
	ZSTD_freeDStream(stream);
	return ok ? g_byte_array_free_to_bytes(g_steal_pointer(&out)) : NULL;
}

GBytes *unpack(const void *data, size_t size)
{
	static const struct {
		char magic[2];
		GBytes *(*unpack)(const void *data, size_t size);
	} formats[] = {
		{ { '\xfd', '7' }, unpack_xz },
		{ { '\x1f', '\x8b' }, unpack_gzip },
		{ { '\x28', '\xb5' }, unpack_zstd },
	};

	if (size < sizeof(formats[0].magic) || size > MAX_SYMBOL_FILE_SIZE)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!memcmp(data, formats[i].magic, sizeof(formats[i].magic)))
			return formats[i].unpack(data, size);
	}
	return NULL;
}
