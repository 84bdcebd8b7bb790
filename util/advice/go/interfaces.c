/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A value that becomes an `any` has no type that could be followed further. It may be printed, and
 * fmt prints blank fields like any other. So the struct of such a value gets no padding.
 */
#include "util/advice/go/go.h"

#include "util/advice/edit/mentions.h"

struct search {
	struct sources *sources;
	const char *folder;
	const char *name;    /* of the struct */
	GHashTable *checked; /* the names of callees and of receivers */
};

static bool has_any(const struct token *first, const struct token *end)
{
	for (const struct token *token = first; token < end; token++)
		if (token_is(token, "any") ||
		    (token_is(token, "interface") && token_is(token + 2, "}")))
			return true;
	return false;
}

/* Whether the type that ends in @last is `any`, or a list or a map of it. */
static bool ends_in_any(const struct token *last)
{
	return has_any(token_is(last, "}") ? last - 2 : last, last + 1);
}

/* As in `events chan any` and `all := []any{}`. */
static bool is_declared_as_any(const struct token *name)
{
	const struct token *token = name + 1;

	while (token_is(token, ": = [ map chan < - make") ||
	       (token_is(token, "(") && token_is(token - 1, "make")))
		token = token_is(token, "[") ? token_after(token) : token + 1;
	return token->line == name->line && has_any(token, token + 1);
}

/* Whether @name starts the definition of a function that takes a value of any type. */
static bool takes_anything(const struct token *name)
{
	const struct token *end = token_after(token_find(name + 1, "("));

	if (!token_is(token_first_of_line(name), "func") || name->parent ||
	    !token_is(name + 1, "( ["))
		return false;
	for (const struct token *token = name; token < end; token++)
		if (token_is(token, "any interface"))
			return true;
	return false;
}

/* Whether the function around @token has such a result. */
static bool returns_anything(const struct token *token)
{
	for (const struct token *body = token->parent; body; body = body->parent) {
		const struct token *last = body - 1;

		if (token_is(body, "{") &&
		    (ends_in_any(last) ||
		     (token_is(last, ")") && last->partner && token_is(last->partner - 1, ")") &&
		      has_any(last->partner, last))))
			return true;
	}
	return false;
}

/* The token before the operand that ends in @value, as `=` is before `&server.stats`. */
static const struct token *before_operand(const struct token *value)
{
	const struct token *token = value - 1;

	while (token_is(token, "& * .") || token_is(token + 1, "."))
		token--;
	return token;
}

/* Whether the statement itself says that @value becomes an `any`. */
static bool is_converted(const struct token *value)
{
	const struct token *sign = before_operand(value), *first = token_first_of_line(value);

	if (token_is(first, "return") && first->parent == value->parent)
		return returns_anything(value);
	if (token_is(sign, "= ("))
		return ends_in_any(sign - 1);
	return token_is(sign, "{ , :") && token_is(value->parent, "{") &&
	       ends_in_any(value->parent - 1);
}

/* The variable, field, list or channel that gets @value; or NULL. */
static const struct token *find_receiver(const struct token *value)
{
	const struct token *sign = before_operand(value), *last;

	if (token_is(sign, "= :"))
		last = sign - 1;
	else if (token_is(sign, "-") && token_is(sign - 1, "<"))
		last = sign - 2;
	else if (token_is(sign, ",") && token_is(value->parent, "(") &&
		 token_is(value->parent - 1, "append"))
		last = token_find(value->parent + 1, ",") - 1;
	else
		return NULL;
	while (token_is(last, "]") && last->partner)
		last = last->partner - 1;
	return last->kind == TOKEN_WORD ? last : NULL;
}

/* Names are not resolved: any declaration of the receiver's name in the module counts. */
static bool is_received_as_any(const struct search *search, const struct token *value)
{
	const struct token *receiver = find_receiver(value);
	g_autofree char *word = receiver ? tokens_text(receiver, receiver) : NULL;
	g_autofree char *declaration = word ? g_strconcat(word, " ", NULL) : NULL;
	g_autoptr(GPtrArray) files = NULL;
	g_autoptr(GPtrArray) mentions = NULL;

	if (!word || !g_hash_table_add(search->checked, g_strdup(declaration)))
		return false;
	files = sources_read_folder(search->sources, search->folder, language_go.suffixes,
				    LIST(declaration), &go_lexicon, NULL);
	/* A name that too many files have is most likely a local one. */
	if (!files) {
		files = g_ptr_array_new();
		g_ptr_array_add(files, (void *)value->source);
	}
	mentions = sources_find(files, word);
	for (guint i = 0; i < mentions->len; i++)
		if (is_declared_as_any(mentions->pdata[i]))
			return true;
	return false;
}

static bool check_callee(const struct search *search, const struct token *value, GError **error)
{
	const struct token *call = value->parent;
	bool is_argument = token_is(after_value(value), ", )") && token_is(call, "(") &&
			   call[-1].kind == TOKEN_WORD;
	g_autofree char *callee = is_argument ? tokens_text(call - 1, call - 1) : NULL;
	g_autofree char *function = NULL, *method = NULL;
	g_autoptr(GPtrArray) files = NULL;
	g_autoptr(GPtrArray) mentions = NULL;

	if (!callee || !g_hash_table_add(search->checked, g_strdup(callee)))
		return true;
	function = g_strconcat("func ", callee, NULL);
	method = g_strconcat(") ", callee, "(", NULL);
	files = sources_read_folder(search->sources, search->folder, language_go.suffixes,
				    LIST(function, method), &go_lexicon, error);
	mentions = files ? sources_find(files, callee) : NULL;
	for (guint i = 0; mentions && i < mentions->len; i++)
		if (takes_anything(mentions->pdata[i]))
			return fail_at(error, value,
				       "hands %s to %s(), which may print the padding",
				       search->name, callee);
	return files;
}

bool go_check_interfaces(struct sources *sources, const char *folder, const GPtrArray *values,
			 const char *name, GError **error)
{
	g_autoptr(GHashTable) checked =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct search search = { sources, folder, name, checked };

	for (guint i = 0; i < values->len; i++) {
		const struct token *value = values->pdata[i], *after = after_value(value);
		bool is_whole = after->line != value->line || token_is(after, ", ) } ;");

		if (is_whole && (is_converted(value) || is_received_as_any(&search, value)))
			return fail_at(error, value,
				       "keeps %s in an interface, which may print the padding",
				       name);
		if (!check_callee(&search, value, error))
			return false;
	}
	return true;
}
