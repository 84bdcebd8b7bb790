/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all JSON output has in common. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "util/base/base.h"

/* The value of "format". It rises only if a key goes or changes its meaning. */
#define JSON_FORMAT 1

/* More digits would show only rounding errors. */
#define JSON_DIGITS JSON_REAL_PRECISION(9)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A hex string, since JSON numbers lose kernel addresses. */
static inline json_t *json_address(u64 address)
{
	return json_sprintf("0x%" PRIx64, address);
}

static inline json_t *json_count(u64 count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

/* From 0 to 1; 0 if @whole is. */
static inline json_t *json_share(u64 part, u64 whole)
{
	return json_real(whole ? (double)part / (double)whole : 0);
}

/* null for NAN and infinity, which JSON lacks. */
static inline json_t *json_measure(double value)
{
	return json_real(value) ?: json_null();
}

/* null for NULL. @text is escaped already. */
static inline json_t *json_text(const char *text)
{
	return text ? json_string(text) : json_null();
}

/* Writes @value, indented, and a newline. Takes @value over. Errors show in ferror(@out). */
static inline void json_print(FILE *out, json_t *value)
{
	g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_DIGITS);

	fprintf(out, "%s\n", text);
	json_decref(value);
}

#define SAVE_AGAIN "save it again with 'perf-c2c explain --json'"

/*
 * The output of `explain --json` in @path, which is "-" for standard input, with every key that
 * this version writes. The error says what else is there.
 */
json_t *json_load_findings(const char *path, GError **error);
