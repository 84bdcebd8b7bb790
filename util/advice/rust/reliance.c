/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What in a workspace would notice another layout of a struct, or another field in it. */
#include "util/advice/rust/rust.h"

/* These see a value as bytes. */
#define OBSERVERS \
	"transmute transmute_copy size_of size_of_val align_of offset_of from_raw_parts from_raw_parts_mut cast c_void bytes_of from_bytes cast_slice"
/* A field of zeros changes nothing that these do. */
#define BLIND_DERIVES "Default Clone Copy PartialEq Eq PartialOrd Ord"

const struct token *rust_with_visibility(const struct token *token)
{
	const struct token *before = (token_is(token - 1, ")") ? token[-1].partner : NULL) ?: token;

	return token_is(before - 1, "pub") ? before - 1 : token;
}

const struct token *rust_with_attributes(const struct token *token)
{
	while (token_is(token - 1, "]") && token[-1].partner &&
	       token_is(token[-1].partner - 1, "#"))
		token = token[-1].partner - 1;
	return token;
}

bool rust_has_attribute(const struct token *item, const char *attribute, const char *choices)
{
	for (const struct token *token = rust_with_attributes(item); token < item; token++)
		if (token_is(token, choices) && token->parent &&
		    token_is(token->parent - 1, attribute) && token_is(token->parent - 2, "["))
			return true;
	return false;
}

static const struct token *statement_start(const struct token *token)
{
	while (token[-1].kind != TOKEN_EDGE && !token_is(token - 1, "; { }"))
		token--;
	return token;
}

/* The first of @words in the statement or the signature that holds @token; or NULL. */
static const struct token *find_beside(const struct token *token, const char *words)
{
	for (token = statement_start(token); token->kind != TOKEN_EDGE && !token_is(token, "; { }");
	     token++)
		if (token_is(token, words))
			return token;
	return NULL;
}

/* `as *const u8` is such a cast, but not `as *const _ as usize`, which gives just an address. */
static bool casts_pointer(const struct token *token)
{
	for (token = statement_start(token); token->kind != TOKEN_EDGE && !token_is(token, "; { }");
	     token++)
		if (token_is(token, "as") && token_is(token + 1, "*") &&
		    token[2].kind == TOKEN_WORD && token[3].kind == TOKEN_WORD &&
		    !(token_is(token + 4, "as") && token_is(token + 5, "usize")))
			return true;
	return false;
}

static bool check_type_mention(const struct token *mention, const char *name, GError **error)
{
	const struct token *block = mention->parent, *head;

	while (block && !token_is(block, "{"))
		block = block->parent;
	head = block ? statement_start(block) : NULL;
	if (find_beside(mention, "extern") ||
	    (block && find_beside(block - 1, "extern") && !find_beside(block - 1, "fn")))
		return fail_at(error, mention,
			       "shares %s with foreign code, which keeps the old layout", name);
	if (head && token_is(token_find(head, "union {"), "union") &&
	    token_find(head, "union")[1].kind == TOKEN_WORD)
		return fail_at(error, mention, "overlays %s in a union", name);
	if (find_beside(mention, "packed") ||
	    (block && find_beside(block - 1, "packed") && find_beside(block - 1, "repr")))
		return fail_at(error, mention, "packs %s, so its layout may be a format", name);
	return true;
}

bool rust_check_layout_is_free(const struct type_mentions *mentions, const struct token *item,
			       const char *name, GError **error)
{
	/* No code can know the layout that the compiler chooses, but for its size. */
	bool is_known = rust_has_attribute(item, "repr", "C");

	if (rust_has_attribute(item, "derive", "Pod FromBytes AsBytes IntoBytes"))
		return fail_at(error, item, "lets %s be seen as bytes", name);
	for (guint i = 0; i < mentions->types->len + mentions->values->len; i++) {
		bool is_type = i < mentions->types->len;
		const struct token *mention =
			is_type ? mentions->types->pdata[i]
				: mentions->values->pdata[i - mentions->types->len];
		const struct token *after = after_value(mention);

		if (is_type && !check_type_mention(mention, name, error))
			return false;
		/* A raw pointer to a field can be stepped to the next, in a known order. */
		if (token_is(after, ".") && !token_is(after + 1, "as_ptr as_mut_ptr cast") &&
		    !(is_known && token_is(after + 2, "as") && token_is(after + 3, "*")))
			continue;
		if (find_beside(mention, OBSERVERS) ||
		    (is_known &&
		     (casts_pointer(mention) || find_beside(mention, "no_mangle export_name"))))
			return fail_at(error, mention, "relies on the size or the bytes of %s",
				       name);
	}
	return true;
}

static bool check_derives(const struct token *item, const char *name, bool uses_debug,
			  GError **error)
{
	for (const struct token *token = rust_with_attributes(item); token < item; token++)
		if (token->kind == TOKEN_WORD && token->parent &&
		    token_is(token->parent - 1, "derive") && !token_is(token, BLIND_DERIVES) &&
		    (uses_debug || !token_is(token, "Debug")))
			return fail_at(error, token,
				       "derives %.*s for %s, which would show a field of padding",
				       (int)token->length, token->text, name);
	return true;
}

bool rust_check_fields_are_free(const struct type_mentions *mentions, const struct token *item,
				const char *name, bool uses_debug, GError **error)
{
	g_autoptr(GPtrArray) own = sources_find(mentions->files, name);

	for (guint i = 0; i < own->len; i++) {
		const struct token *mention = own->pdata[i], *parent = mention->parent;
		const struct token *first = token_find(statement_start(mention), "type use ; =");

		if (token_is(mention - 1, "struct") && rust_with_visibility(mention - 1) != item)
			return fail_at(error, mention, "defines another struct %s", name);
		if (token_is(mention + 1, "as") ||
		    (token_is(first, "type") && token_is(mention - 1, "= ::")))
			return fail_at(error, mention,
				       "gives %s another name, by which it may be made", name);
		if (parent && token_is(parent - 1, "!") && token_is(mention - 1, "( ,") &&
		    token_is(mention + 1, ", )"))
			return fail_at(error, mention, "hands %s to a macro, which may make one",
				       name);
	}
	return check_derives(item, name, uses_debug, error);
}
