/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A growing buffer that takes numbers in either byte order. */
#pragma once

#include "util/base/base.h"

struct bytes {
	u8 *data;
	size_t size, capacity;
	bool big_endian;
};

void bytes_clear(struct bytes *bytes);
/* Declares an empty buffer that is freed when it leaves scope. */
#define BYTES(name, order) \
	__attribute__((cleanup(bytes_clear))) struct bytes name = { .big_endian = (order) }
#define NATIVE_BYTES(name) BYTES(name, G_BYTE_ORDER == G_BIG_ENDIAN)

void put_data(struct bytes *bytes, const void *data, size_t size);
void put_zeros(struct bytes *bytes, size_t size);
/* The low @width bytes of @value. */
void put_number(struct bytes *bytes, u64 value, size_t width);
#define put_u16(bytes, value) put_number(bytes, value, 2)
#define put_u32(bytes, value) put_number(bytes, value, 4)
#define put_u64(bytes, value) put_number(bytes, value, 8)
/* @text and a NUL, padded to a multiple of @align. */
void put_text(struct bytes *bytes, const char *text, size_t align);
/* A string as header features hold it: its padded length, then the text. */
void put_string(struct bytes *bytes, const char *text);

/* Starts a record; end_record() takes the result, and fills in the record's size. */
size_t begin_record(struct bytes *bytes, u32 type, u16 misc);
/* False if the record is too large for that field. */
bool end_record(struct bytes *bytes, size_t start);
size_t record_size_at(const struct bytes *bytes, size_t start);

/* @value as a C bit field of @width bits, declared after @shift others, lies in its u64. */
u64 bit_field(const struct bytes *bytes, u64 value, unsigned int shift, unsigned int width);
