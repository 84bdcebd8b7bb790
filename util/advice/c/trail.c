/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/c/trail.h"

void trail_refuse(struct reliance *reliance, const struct token *token, const char *format)
{
	g_autoptr(GString) clause = g_string_new(format);

	g_string_replace(clause, "%s", reliance->effect.name, 1);
	if (!reliance->refusal)
		fail_at(&reliance->refusal,
			token->source ? token : source_tokens(reliance->files->pdata[0]), "%s",
			clause->str);
}

bool trail_has(const struct reliance *reliance, const struct token *token, enum cargo cargo)
{
	return g_hash_table_contains(reliance->marked[cargo], token);
}

void trail_mark(struct reliance *reliance, const struct token *token, enum cargo cargo)
{
	if (g_hash_table_add(reliance->marked[cargo], (void *)token))
		g_queue_push_tail(&reliance->waiting[cargo], (void *)token);
}

void trail_doubt(struct reliance *reliance, struct doubt_to_settle doubt)
{
	g_array_append_val(reliance->doubts, doubt);
}

GPtrArray *trail_mentions(const struct reliance *reliance, const struct token *name)
{
	g_autofree char *word = tokens_text(name, name);

	return sources_find(reliance->files, word);
}

const struct token *trail_macro(const struct reliance *reliance, const struct token *name)
{
	g_autoptr(GPtrArray) mentions = trail_mentions(reliance, name);

	for (guint i = mentions->len; i--;)
		if (c_defines_macro(mentions->pdata[i]))
			return mentions->pdata[i];
	return NULL;
}

static bool is_member(const struct token *name)
{
	return token_is(c_before(name), ". ->") || (c_is_in_record(name) && c_is_declarator(name));
}

/* A struct and a variable may have one name. `-> Stats {` gives a function's type. */
static bool can_carry(const struct token *mention, enum cargo cargo)
{
	return cargo == CARGO_TYPE
		       ? !token_is(c_before(mention), ". ->") || token_is(c_after(mention), "{")
		       : !token_is(c_before(mention), "struct union class enum");
}

void trail_follow_word(struct reliance *reliance, const char *word, enum cargo cargo)
{
	g_autoptr(GPtrArray) mentions = sources_find(reliance->files, word);

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *mention = mentions->pdata[i];

		if (can_carry(mention, cargo) && !trail_has(reliance, mention, cargo) &&
		    (token_is(c_before(mention), "struct") || !c_find_local(mention)))
			trail_mark(reliance, mention, cargo);
	}
}

static void follow_local(struct reliance *reliance, const struct token *local, enum cargo cargo)
{
	g_autofree char *word = tokens_text(local, local);
	const struct token *mention = source_last_mention(local->source, word);

	trail_mark(reliance, local, cargo);
	for (; mention && mention > local; mention = mention->namesake)
		if (can_carry(mention, cargo) && c_find_local(mention) == local)
			trail_mark(reliance, mention, cargo);
}

void trail_follow(struct reliance *reliance, const struct token *name, enum cargo cargo)
{
	const struct token *local = token_is(c_before(name), "struct") ? NULL : c_find_local(name);
	g_autoptr(GPtrArray) mentions = NULL;

	if (trail_has(reliance, name, cargo))
		return;
	if (local) {
		follow_local(reliance, local, cargo);
		return;
	}
	mentions = trail_mentions(reliance, name);
	for (guint i = 0; i < mentions->len; i++) {
		const struct token *mention = mentions->pdata[i];

		/* A method of C++ names a member without a dot. */
		if (can_carry(mention, cargo) &&
		    (reliance->is_cxx || is_member(mention) == is_member(name)) &&
		    (token_is(c_before(mention), "struct") || !c_find_local(mention)))
			trail_mark(reliance, mention, cargo);
	}
}

/* The name of the parameter that starts at @first. NULL if it has none, and so is not used. */
static const struct token *parameter_name(const struct token *first)
{
	const struct token *name = NULL;

	for (const struct token *token = first;
	     token->parent == first->parent && !token_is(token, ", =");
	     token = token_after(c_template_close(token) ?: token))
		if (c_is_name(token) && !token_is(token, "__attribute__"))
			name = token;
	return name;
}

static bool takes_any_number(const struct token *open)
{
	return token_is(token_find(open + 1, ".."), "..");
}

/* What a macro takes in its three dots has another name in its body. */
static void follow_rest(struct reliance *reliance, const struct token *macro, enum cargo cargo)
{
	for (const struct token *token = c_macro_body(macro); token->kind != TOKEN_EDGE;
	     token = c_after(token))
		if (token_is(token, "__VA_ARGS__"))
			trail_mark(reliance, token, cargo);
}

bool trail_follow_parameter(struct reliance *reliance, const struct token *callee, int index,
			    enum cargo cargo, bool only_macros)
{
	g_autoptr(GPtrArray) mentions = trail_mentions(reliance, callee);
	bool is_defined = false;

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *definition = mentions->pdata[i],
				   *open = c_parameters(definition);
		const struct token *first = open ? c_argument(open, index) : NULL;
		const struct token *name = first ? parameter_name(first) : NULL;
		bool is_macro = c_defines_macro(definition);

		if (!open || (only_macros && !is_macro))
			continue;
		if (name)
			trail_follow(reliance, name,
				     cargo == CARGO_SIZE && !is_macro ? CARGO_PASSED_SIZE : cargo);
		else if (is_macro && takes_any_number(open))
			follow_rest(reliance, definition, cargo);
		is_defined |= name || is_macro;
	}
	return is_defined;
}
