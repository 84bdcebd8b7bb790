/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/json-schema.h"

#include "util/base/text.h"

#define MEMBER(type, object, offset) (*(type *)((char *)(object) + (offset)))

/* NOLINTBEGIN(misc-no-recursion): as deep as the tables nest, whatever the input */

static json_t *write_value(const struct schema *schema, const void *value)
{
	switch (schema->kind) {
	case SCHEMA_COUNT:
		return json_count(*(const u64 *)value);
	case SCHEMA_ADDRESS:
		return json_address(*(const u64 *)value);
	case SCHEMA_REAL:
	case SCHEMA_SHARE:
		return json_real(*(const double *)value);
	case SCHEMA_MEASURE:
		return json_measure(*(const double *)value);
	case SCHEMA_OPTIONAL_OBJECT:
		return *(void *const *)value ? schema_write(schema->members, *(void *const *)value)
					     : json_null();
	case SCHEMA_FLAG:
		return json_boolean(*(const bool *)value);
	case SCHEMA_WORD:
		return json_string(schema->words[*(const unsigned int *)value]);
	case SCHEMA_OBJECT:
		return schema_write(schema->members, value);
	default:
		return json_text(*(const char *const *)value);
	}
}

static json_t *write_list(const struct schema *schema, const void *object)
{
	const char *items = MEMBER(const char *, object, schema->offset);
	json_t *list = json_array();

	for (size_t i = 0; i < MEMBER(size_t, object, schema->count_offset); i++)
		json_array_append_new(list, write_value(schema, items + i * schema->item_size));
	return list;
}

json_t *schema_write(const struct schema *members, const void *object)
{
	json_t *value = json_object();

	for (const struct schema *schema = members; schema->key; schema++)
		json_object_set_new_nocheck(
			value, schema->key,
			schema->item_size
				? write_list(schema, object)
				: write_value(schema, (const char *)object + schema->offset));
	return value;
}

struct reader {
	struct findings *owner;
	GString *path; /* of the value in hand */
	GError **error;
};

static bool refuse(struct reader *reader, const char *expected)
{
	return fail(reader->error, "%s is not %s", reader->path->str, expected);
}

static bool read_address(struct reader *reader, json_t *value, u64 *address)
{
	const char *text = json_string_value(value);
	guint64 number;

	if (!text || !g_str_has_prefix(text, "0x") ||
	    !g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, &number, NULL))
		return refuse(reader, "an address such as \"0x4040\"");
	*address = number;
	return true;
}

static bool read_word(struct reader *reader, json_t *value, const char *const *words,
		      unsigned int *number)
{
	g_autofree char *choices = NULL;
	g_autofree char *expected = NULL;

	for (*number = 0; words[*number]; ++*number) {
		if (!g_strcmp0(json_string_value(value), words[*number]))
			return true;
	}
	choices = g_strjoinv(", ", (char **)words);
	expected = g_strconcat("one of ", choices, NULL);
	return refuse(reader, expected);
}

/* A file may have been edited, so its strings are escaped again. That leaves ours as they are. */
static bool read_text(struct reader *reader, json_t *value, enum schema_kind kind,
		      const char **text)
{
	if (json_is_null(value) && kind != SCHEMA_TEXT)
		return true;
	if (!json_is_string(value))
		return refuse(reader, kind == SCHEMA_TEXT ? "a string" : "a string or null");
	*text = kind == SCHEMA_CODE ? findings_escape_code(reader->owner, json_string_value(value))
				    : findings_escape(reader->owner, json_string_value(value));
	return true;
}

static bool read_object(struct reader *reader, const struct schema *members, json_t *value,
			void *object);

static bool read_value(struct reader *reader, const struct schema *schema, json_t *value,
		       void *target)
{
	double number = json_is_number(value) ? json_number_value(value) : -1;

	switch (schema->kind) {
	case SCHEMA_COUNT:
		*(u64 *)target = (u64)json_integer_value(value);
		return (json_is_integer(value) && number >= 0) || refuse(reader, "a count");
	case SCHEMA_ADDRESS:
		return read_address(reader, value, target);
	case SCHEMA_REAL:
		*(double *)target = number;
		return number >= 0 || refuse(reader, "a number of 0 or more");
	case SCHEMA_SHARE:
		*(double *)target = number;
		return (number >= 0 && number <= 1) || refuse(reader, "a number from 0 to 1");
	case SCHEMA_MEASURE:
		*(double *)target = number >= 0 ? number : NAN;
		return number >= 0 || json_is_null(value) ||
		       refuse(reader, "a number of 0 or more, or null");
	case SCHEMA_OPTIONAL_OBJECT:
		if (json_is_null(value))
			return true;
		*(void **)target = findings_alloc(reader->owner, 1, schema->object_size);
		return read_object(reader, schema->members, value, *(void **)target);
	case SCHEMA_FLAG:
		*(bool *)target = json_is_true(value);
		return json_is_boolean(value) || refuse(reader, "true or false");
	case SCHEMA_WORD:
		return read_word(reader, value, schema->words, target);
	case SCHEMA_OBJECT:
		return read_object(reader, schema->members, value, target);
	default:
		return read_text(reader, value, schema->kind, target);
	}
}

static bool read_list(struct reader *reader, const struct schema *schema, json_t *list,
		      void *object)
{
	size_t count = json_array_size(list), path_length = reader->path->len;
	char *items = findings_alloc(reader->owner, count, schema->item_size);

	if (!json_is_array(list))
		return refuse(reader, "a list");
	MEMBER(void *, object, schema->offset) = items;
	MEMBER(size_t, object, schema->count_offset) = count;
	for (size_t i = 0; i < count; i++) {
		g_string_append_printf(g_string_truncate(reader->path, path_length), "[%zu]", i);
		if (!read_value(reader, schema, json_array_get(list, i),
				items + i * schema->item_size))
			return false;
	}
	return true;
}

static bool read_object(struct reader *reader, const struct schema *members, json_t *value,
			void *object)
{
	size_t path_length = reader->path->len;

	if (!json_is_object(value))
		return refuse(reader, "an object");
	for (const struct schema *schema = members; schema->key; schema++) {
		json_t *member = json_object_get(value, schema->key);

		g_string_append_printf(g_string_truncate(reader->path, path_length), "%s%s",
				       path_length ? "." : "", schema->key);
		if (!member)
			return fail(reader->error, "%s is missing", reader->path->str);
		if (!(schema->item_size ? read_list(reader, schema, member, object)
					: read_value(reader, schema, member,
						     (char *)object + schema->offset)))
			return false;
	}
	return true;
}

/* NOLINTEND(misc-no-recursion) */

bool schema_read(const struct schema *members, void *object, json_t *value, struct findings *owner,
		 GError **error)
{
	g_autoptr(GString) path = g_string_new(NULL);
	struct reader reader = { owner, path, error };

	return read_object(&reader, members, value, object);
}
