/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A pointer to one member or element may be given a wider type, to reach the next one with it:
 *
 *   both = *(uint64_t *)&stats.low;
 *
 * Parting the two would break that. The trail does not say which pointer leads to which part, so
 * each type that one is given must be that of some part, or no wider than any.
 */
#include "util/advice/c/trail.h"

#include "util/advice/edit/members.h"

/* Bytes. The first entry that matches any word of the type decides. */
static u64 size_by_name(struct expression type)
{
	const struct {
		const char *const *words;
		u64 size;
	} sizes[] = {
		{ LIST("*128*", "*256*", "*512*"), UINT64_MAX },
		{ LIST("void", "*char", "*bool", "_Bool", "*int8_t", "u8", "s8", "byte"), 1 },
		{ LIST("*short", "*int16_t", "u16", "s16"), 2 },
		{ LIST("*long", "double", "*int64_t", "u64", "s64", "*size_t", "*intptr_t"), 8 },
		{ LIST("int", "atomic_*int", "unsigned", "float", "*int32_t", "u32", "s32"), 4 },
	};

	if (token_is(c_before(type.last), "*"))
		return sizeof(void *);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		for (const struct token *word = type.first; word < type.last; word++)
			if (token_matches(word, sizes[i].words))
				return sizes[i].size;
	}
	return UINT64_MAX;
}

/* Whether @type, whose last token is a star, spells @part's type or one of its typedefs. */
static bool names_part(struct expression type, const struct type *part)
{
	for (;; part = type_of(part->catalog, &part->die)) {
		g_autofree char *word = bare_name(type_spelling(part));

		for (const struct token *token = type.first; token < type.last; token++)
			if (token_is(token, word) && !token_is(token, "int"))
				return true;
		if (!part->tag || part->die.addr == part->definition.addr)
			return false;
	}
}

static bool fits_parts(const struct reliance *reliance, struct expression type)
{
	u64 size = size_by_name(type), smallest = UINT64_MAX - 1;

	for (const struct token *token = type.first; token < type.last; token++)
		if (token_is(token, "typeof __typeof__ __typeof decltype auto __auto_type") ||
		    trail_has(reliance, token, CARGO_TYPE))
			return true;
	for (guint i = 0; i < reliance->parts->len; i++) {
		const struct type *part = reliance->parts->pdata[i];

		if (names_part(type, part) && (size == UINT64_MAX || size <= part->size))
			return true;
		smallest = MIN(smallest, part->size);
	}
	return size <= smallest;
}

void parts_add(struct reliance *reliance, const struct type *part)
{
	if (!g_ptr_array_find(reliance->parts, part, NULL))
		g_ptr_array_add(reliance->parts, (void *)part);
}

void parts_add_member(struct reliance *reliance, const struct token *name)
{
	const struct type *type = reliance->effect.type;

	for (size_t i = 0; i < type->nr_members; i++)
		if (token_is(name, type->members[i].name)) {
			parts_add(reliance, type->members[i].type);
			return;
		}
	/* A macro's parameter or a reference may stand for any. */
	for (size_t i = 0; i < type->nr_members; i++)
		parts_add(reliance, type->members[i].type);
}

void parts_doubt_type(struct reliance *reliance, const struct token *end)
{
	struct expression type = { .last = c_before(end) };

	while (token_is(type.last, QUALIFIERS))
		type.last = c_before(type.last);
	if (!token_is(type.last, "* &"))
		return;
	type.first = token_is(end, ">") ? c_template_open(type.last) : NULL;
	type.first = type.first ?: c_statement_start(type.last);
	/* Of several parameters, the last one before @end. */
	for (const struct token *token = type.first; token < type.last; token = token_after(token))
		if (token_is(token, ",") && token_is(token->parent, "("))
			type.first = token;
	g_array_append_val(reliance->part_views, type);
}

void parts_settle(struct reliance *reliance)
{
	for (guint i = 0; i < reliance->part_views->len; i++) {
		struct expression type = g_array_index(reliance->part_views, struct expression, i);

		if (!fits_parts(reliance, type))
			trail_refuse(reliance, type.last, "takes a part of %s for a wider type");
	}
}
