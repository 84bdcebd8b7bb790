/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/mentions.h"

#include "util/advice/edit/members.h"
#include "util/advice/plan/holders.h"
#include "util/program/symbols/die.h"

/* Go puts an & before a variable that it moved to the heap, and spells out unnamed types. */
static char *word_of(const struct holder *holder)
{
	return strchr(holder->name, '{') && holder_is_type(holder)
		       ? g_strdup("")
		       : bare_name(holder->name + (*holder->name == '&'));
}

/* Whether the last named function that starts before @token is one of those in @scope. */
static bool is_in_scope(const struct token *token, const char *scope, const char *keyword)
{
	g_autofree char *name = NULL;
	const struct token *function = NULL;

	for (; !function && token->kind != TOKEN_EDGE; token--) {
		if (token_is(token, keyword) && (token[1].kind == TOKEN_WORD ||
						 (!token->parent && token[-1].line != token->line)))
			function = token_is(token + 1, "(") ? token_after(token + 1) : token + 1;
	}
	name = function ? tokens_text(function, function) : NULL;
	return name && strstr(scope, name);
}

/* As errors.New() is, beside the New() of the struct's own package. */
static bool is_other_packages(const struct token *token, const struct holder *holder)
{
	g_autofree char *package =
		token_is(token - 1, ".") ? tokens_text(token - 2, token - 2) : NULL;

	return package && die_tag(&holder->die) == DW_TAG_subprogram && strchr(holder->name, '.') &&
	       !strstr(holder->name, ".(") && !strstr(holder->name, package);
}

static void add_mentions(struct type_mentions *mentions, GHashTable *known,
			 const struct holder *holder, const char *keyword)
{
	g_autofree char *word = word_of(holder);
	g_autoptr(GPtrArray) tokens = sources_find(mentions->files, word);

	for (guint i = 0; i < tokens->len; i++) {
		const struct token *token = tokens->pdata[i];

		if (g_hash_table_contains(known, token) || is_other_packages(token, holder) ||
		    (holder->scope &&
		     (token_is(token - 1, ".") || !is_in_scope(token, holder->scope, keyword))))
			continue;
		g_hash_table_add(known, (void *)token);
		g_ptr_array_add(holder_is_type(holder) ? mentions->types : mentions->values,
				(void *)token);
	}
}

/* The name of the function that has the type at @mention among its results; or NULL. */
static const struct token *find_producer(const struct token *mention, const char *keyword)
{
	const struct token *first = token_first_of_line(mention);
	const struct token *name = token_is(first + 1, "(") ? token_after(first + 1) : first + 1;

	return token_is(first, keyword) && !first->parent && name->kind == TOKEN_WORD &&
			       mention >= token_after(token_find(name, "(")) &&
			       mention < token_find(name, "{")
		       ? name
		       : NULL;
}

/* Go's debug information gives a function no type. errors.New() is not the module's New(). */
static void add_calls(struct type_mentions *mentions, GHashTable *known, const char *keyword)
{
	for (guint i = 0; i < mentions->types->len; i++) {
		const struct token *name = find_producer(mentions->types->pdata[i], keyword);
		g_autofree char *word = name ? tokens_text(name, name) : NULL;
		g_autoptr(GPtrArray) calls = name ? sources_find(mentions->files, word) : NULL;

		for (guint j = 0; calls && j < calls->len; j++) {
			const struct token *call = calls->pdata[j];

			if (!(token_is(call - 1, ".") && token_is(call - 2, "errors")) &&
			    g_hash_table_add(known, (void *)call))
				g_ptr_array_add(mentions->values, (void *)call);
		}
	}
}

/* The first token of what the statement around @mention assigns, or else @mention. */
static const struct token *start_of_assigned(const struct token *mention)
{
	const struct token *sign = token_find(token_first_of_line(mention), "= {");

	return token_is(sign, "=") && sign < mention ? sign + 1 : mention;
}

/*
 * The variable that is given the value at @mention, as in `copy := all[0]`, or one that is made of
 * the type there, as in `queue := make(chan Stats)`; or NULL.
 */
static const struct token *find_copy(const struct token *mention, bool is_type)
{
	const struct token *token = is_type ? start_of_assigned(mention) : mention;

	while (token_is(token - 1, ". ::") && token[-2].kind == TOKEN_WORD)
		token -= 2;
	while (token_is(token - 1, "& * mut range < -"))
		token--;
	if (!token_is(token - 1, "=") || token_is(after_value(mention), ". ::"))
		return NULL;
	token -= 2 + token_is(token - 2, ":");
	return token->kind == TOKEN_WORD && !token_is(token - 1, ".") && token->parent &&
			       token->parent->partner
		       ? token
		       : NULL;
}

/* The debug information lacks a copy that was optimized away. @list may grow meanwhile. */
static void add_copies(struct type_mentions *mentions, GHashTable *known, const GPtrArray *list)
{
	for (guint i = 0; i < list->len; i++) {
		const struct token *copy = find_copy(list->pdata[i], list == mentions->types);
		g_autofree char *word = copy ? tokens_text(copy, copy) : NULL;

		for (const struct token *token = copy ? source_last_mention(copy->source, word)
						      : NULL;
		     token != copy; token = token->namesake)
			if (token < copy->parent->partner && !token_is(token - 1, ".") &&
			    g_hash_table_add(known, (void *)token))
				g_ptr_array_add(mentions->values, (void *)token);
	}
}

bool type_mentions_find(struct type_mentions *mentions, struct sources *sources,
			const struct mentions_query *query, GError **error)
{
	g_autoptr(GArray) holders = holders_find(query->type, error);
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);

	if (!holders)
		return false;
	g_ptr_array_add(words, g_strdup(query->name));
	for (guint i = 0; i < holders->len; i++) {
		const struct holder *holder = &g_array_index(holders, struct holder, i);
		g_autofree char *word = word_of(holder);

		if (holder->scope &&
		    holder_growth(holder, query->type, query->growth) > MAX_STACK_GROWTH)
			return fail(error, "%s " STACK_REFUSAL, word, query->name);
		if (!holder->scope && *word &&
		    !g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
			g_ptr_array_add(words, g_steal_pointer(&word));
	}
	g_ptr_array_add(words, NULL);
	mentions->files =
		sources_read_folder(sources, query->folder, query->suffixes,
				    (const char *const *)words->pdata, query->lexicon, error);
	if (!mentions->files)
		return false;
	mentions->types = sources_find(mentions->files, query->name);
	mentions->values = g_ptr_array_new();
	for (guint i = 0; i < mentions->types->len; i++)
		g_hash_table_add(known, mentions->types->pdata[i]);
	for (guint i = 0; i < holders->len; i++)
		add_mentions(mentions, known, &g_array_index(holders, struct holder, i),
			     query->function_keyword);
	add_calls(mentions, known, query->function_keyword);
	add_copies(mentions, known, mentions->types);
	add_copies(mentions, known, mentions->values);
	return true;
}

void type_mentions_clear(struct type_mentions *mentions)
{
	g_clear_pointer(&mentions->files, g_ptr_array_unref);
	g_clear_pointer(&mentions->types, g_ptr_array_unref);
	g_clear_pointer(&mentions->values, g_ptr_array_unref);
}

const struct token *after_value(const struct token *name)
{
	const struct token *token = name + 1;

	while (token_is(token, "[ (") && token->line == token[-1].line)
		token = token_after(token);
	return token;
}
