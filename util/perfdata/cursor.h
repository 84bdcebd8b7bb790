/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one way to read binary input. A read past the end gives zeros and sets ->overrun, which
 * stays set: read a whole structure, then check once.
 */
#pragma once

#include "util/base/base.h"

struct cursor {
	const u8 *at;
	size_t left;
	bool swap; /* the data has the other byte order */
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swap)
{
	return (struct cursor){ .at = data, .left = size, .swap = swap };
}

/* Passes @size bytes and returns their start, or NULL if they are not all there. */
static inline const u8 *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor->at;

	if (G_UNLIKELY(size > cursor->left)) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return start;
}

/* Passes @count items of @size bytes, and returns a cursor over just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, u64 count, u64 size)
{
	struct cursor slice = { .swap = cursor->swap };
	u64 total;

	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	slice.at = cursor_take(cursor, total);
	slice.overrun = cursor->overrun;
	slice.left = slice.overrun ? 0 : total;
	return slice;
}

static inline u8 cursor_u8(struct cursor *cursor)
{
	const u8 *at = cursor_take(cursor, 1);

	return at ? *at : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                           \
	static inline u##bits cursor_peek_u##bits(const struct cursor *cursor, u32 offset) \
	{                                                                                  \
		u##bits value;                                                             \
                                                                                           \
		if ((u64)offset + sizeof(value) > cursor->left)                            \
			return 0;                                                          \
		memcpy(&value, cursor->at + offset, sizeof(value));                        \
		return G_UNLIKELY(cursor->swap) ? __builtin_bswap##bits(value) : value;    \
	}                                                                                  \
                                                                                           \
	static inline u##bits cursor_u##bits(struct cursor *cursor)                        \
	{                                                                                  \
		u##bits value = cursor_peek_u##bits(cursor, 0);                            \
                                                                                           \
		cursor_take(cursor, sizeof(value));                                        \
		return value;                                                              \
	}
/*
 * cursor_u16(), cursor_u32() and cursor_u64() pass a number. cursor_peek_u16() and so on read one
 * at an offset without moving, and give 0 if it is not there.
 */
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* Passes a field of @size bytes and returns a copy of it up to its first NUL, not escaped. */
static inline char *cursor_text(struct cursor *cursor, u64 size)
{
	const u8 *at = cursor_take(cursor, size);

	return at ? g_strndup((const char *)at, strnlen((const char *)at, size)) : g_strdup("");
}
