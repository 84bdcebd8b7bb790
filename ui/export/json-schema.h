/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Structs to JSON and back, by one table for each struct, so that the two ways cannot disagree. */
#pragma once

#include "ui/export/json.h"
#include "util/advice/findings.h"

enum schema_kind {
	SCHEMA_COUNT,	      /* u64 */
	SCHEMA_ADDRESS,	      /* u64 */
	SCHEMA_REAL,	      /* double, not negative */
	SCHEMA_SHARE,	      /* double, 0 to 1 */
	SCHEMA_MEASURE,	      /* double, not negative; NAN is null */
	SCHEMA_FLAG,	      /* bool */
	SCHEMA_WORD,	      /* an enum */
	SCHEMA_TEXT,	      /* const char * */
	SCHEMA_OPTIONAL_TEXT, /* the same, or NULL */
	SCHEMA_CODE,	      /* the same, with tabs and newlines */
	SCHEMA_OBJECT,
	SCHEMA_OPTIONAL_OBJECT, /* a pointer to one, or NULL */
};

/* One member of a struct. A table of these ends with an entry without a key. */
struct schema {
	const char *key;
	enum schema_kind kind;
	size_t offset;
	/* For a list, the member is a pointer to items of this size; else it is 0. */
	size_t item_size;
	size_t count_offset;	      /* of the list's size_t */
	const char *const *words;     /* SCHEMA_WORD */
	const struct schema *members; /* of an object */
	size_t object_size;	      /* SCHEMA_OPTIONAL_OBJECT */
};

json_t *schema_write(const struct schema *members, const void *object);

/*
 * Fills @object with memory from @owner. Keys that @members lack are passed over. The error gives
 * the path of the value that is wrong, such as findings[2].share.
 */
bool schema_read(const struct schema *members, void *object, json_t *value, struct findings *owner,
		 GError **error);
