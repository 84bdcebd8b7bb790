/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cmocka, after the headers that it needs. A test runs in an empty folder of its own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "util/base/base.h"

#include <cmocka.h>
/* cmocka's fail() would hide ours; fail_msg() is made of it. */
#undef fail
#undef fail_msg
#define fail_msg(...)                      \
	do {                               \
		print_error(__VA_ARGS__);  \
		print_error("\n");         \
		_fail(__FILE__, __LINE__); \
	} while (0)

/* cmocka 2 deprecates it, and cmocka 1 lacks what replaces it. */
#undef assert_in_range
#define assert_in_range(value, least, most) \
	assert_true((u64)(value) - (least) <= (u64)(most) - (least))

/* Starts a test function. */
#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* Fills @bytes from text such as "48 8b 07", and returns their number. */
static inline G_GNUC_UNUSED size_t bytes_from_hex(const char *hex, u8 *bytes)
{
	g_auto(GStrv) words = g_strsplit(hex, " ", 0);
	size_t size = 0;

	for (; words[size]; size++)
		bytes[size] = g_ascii_strtoull(words[size], NULL, 16);
	return size;
}
