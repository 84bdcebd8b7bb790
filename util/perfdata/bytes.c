/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/bytes.h"

#define RECORD_SIZE_OFFSET 6

void bytes_clear(struct bytes *bytes)
{
	g_clear_pointer(&bytes->data, g_free);
	bytes->size = bytes->capacity = 0;
}

static u8 *extend(struct bytes *bytes, size_t size)
{
	if (!bytes->data || size > bytes->capacity - bytes->size) {
		bytes->capacity = 2 * (bytes->size + size) + 64;
		bytes->data = g_realloc(bytes->data, bytes->capacity);
	}
	bytes->size += size;
	return bytes->data + bytes->size - size;
}

void put_data(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(extend(bytes, size), data, size);
}

void put_zeros(struct bytes *bytes, size_t size)
{
	memset(extend(bytes, size), 0, size);
}

static void store(u8 *at, u64 value, size_t width, bool big_endian)
{
	u64 ordered = big_endian ? GUINT64_TO_BE(value << (64 - 8 * width)) : GUINT64_TO_LE(value);

	memcpy(at, &ordered, width);
}

void put_number(struct bytes *bytes, u64 value, size_t width)
{
	store(extend(bytes, width), value, width, bytes->big_endian);
}

static size_t padded_length(const char *text, size_t align)
{
	return (strlen(text) / align + 1) * align;
}

void put_text(struct bytes *bytes, const char *text, size_t align)
{
	put_data(bytes, text, strlen(text));
	put_zeros(bytes, padded_length(text, align) - strlen(text));
}

void put_string(struct bytes *bytes, const char *text)
{
	put_u32(bytes, padded_length(text, 64));
	put_text(bytes, text, 64);
}

size_t begin_record(struct bytes *bytes, u32 type, u16 misc)
{
	size_t start = bytes->size;

	put_u32(bytes, type);
	put_u16(bytes, misc);
	put_u16(bytes, 0);
	return start;
}

bool end_record(struct bytes *bytes, size_t start)
{
	size_t size = bytes->size - start;

	store(bytes->data + start + RECORD_SIZE_OFFSET, size, 2, bytes->big_endian);
	return size <= UINT16_MAX;
}

size_t record_size_at(const struct bytes *bytes, size_t start)
{
	const u8 *at = bytes->data + start + RECORD_SIZE_OFFSET;

	return bytes->big_endian ? at[0] << 8 | at[1] : at[1] << 8 | at[0];
}

u64 bit_field(const struct bytes *bytes, u64 value, unsigned int shift, unsigned int width)
{
	return (value & (BIT(width) - 1)) << (bytes->big_endian ? 64 - shift - width : shift);
}
