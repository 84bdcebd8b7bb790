/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file uses: integer names, errors and scoped cleanup. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define MILLISECOND UINT64_C(1000000) /* in nanoseconds */

#define BIT(n) (UINT64_C(1) << (n))

/* Every machine that perf runs on has pages of this size, or of a multiple. */
#define SMALLEST_PAGE UINT64_C(4096)

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* GCC takes a function that only prefetches for one without effect, and drops the calls to it. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline u64 count_bits(u64 bits)
{
	return (u64)__builtin_popcountll(bits);
}

/* 0 if @whole is. */
static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/*
 * Scoped cleanup. After DEFINE_AUTO(struct foo, foo_free), a variable declared as
 * `AUTO(foo_free) struct foo *foo` is freed when it leaves scope, unless it is NULL.
 */
#define DEFINE_AUTO(type, release)                                       \
	static inline G_GNUC_UNUSED void release##_at_exit(type **owner) \
	{                                                                \
		if (*owner)                                              \
			release(*owner);                                 \
	}
#define AUTO(release) __attribute__((cleanup(release##_at_exit)))

/*
 * The one lasting copy of @text, or NULL for NULL. g_intern_string() abandons its table each time
 * that grows, which a leak check cannot tell from a leak of ours.
 */
const char *intern_string(const char *text);

#define C2C_ERROR g_quark_from_static_string("perf-c2c")

enum c2c_error {
	C2C_ERROR_FAILED,    /* the input or the system failed */
	C2C_ERROR_USAGE,     /* a wrong flag or value */
	C2C_ERROR_CANCELLED, /* the user stopped a long load */
};

/* Set @error to one line that names the cause and what to do. Both return false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
