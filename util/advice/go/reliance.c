/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What in a module would notice a blank field: literals without keys, fmt, and unsafe code. */
#include "util/advice/go/go.h"

#include "util/advice/edit/mentions.h"

/* These print, count or copy blank fields like any other. */
#define OBSERVERS "fmt log slog binary reflect unsafe syscall unix C"
/* So do these methods of loggers, tests and templates, whichever package they are of. */
#define PRINTERS \
	"Print Printf Println Log Logf Debug Info Warn Error Fatal Any Execute ExecuteTemplate"
/* Of types that are defined by types, as in `type All []Stats`. */
#define MAX_DEFINITIONS 4

/* The first token of the type that ends in @name, and how many slices, arrays and maps it has. */
static const struct token *type_start(const struct token *name, int *levels)
{
	const struct token *token =
		name - 2 * (token_is(name - 1, ".") && name[-2].kind == TOKEN_WORD);

	while (token_is(token - 1, "* ]") && token[-1].line == token->line) {
		*levels += token_is(token - 1, "]");
		token = token[-1].partner ?: token - 1;
		token -= token_is(token - 1, "map");
	}
	return token;
}

/* In a list of them, the literals leave out their type. */
static const struct token *find_unkeyed(const struct token *open, int levels)
{
	const struct token *found = NULL;

	if (!levels)
		return token_is(open + 1, "}") || token_is(open + 2, ":") ? NULL : open;
	for (const struct token *token = open + 1; !found && token->parent == open;
	     token = token_after(token))
		if (token_is(token, "{") && token_is(token - 1, "{ , :"))
			found = find_unkeyed(token, levels - 1);
	return found;
}

/* The name that is defined as the type that starts at @start, or NULL. */
static const struct token *defined_name(const struct token *start)
{
	const struct token *name = start - 1 - token_is(start - 1, "=");

	if (token_is(name, "]") && name->partner)
		name = name->partner - 1;
	if (name->kind != TOKEN_WORD)
		return NULL;
	return token_is(name - 1, "type") ||
			       (token_is(name->parent, "(") && token_is(name->parent - 1, "type"))
		       ? name
		       : NULL;
}

static bool check_literals(const GPtrArray *files, const char *name, int levels, int depth,
			   GError **error);

/* For the type from @first to @last, which is the struct under @levels of lists. */
static bool check_type(const GPtrArray *files, const char *name, const struct token *first,
		       const struct token *last, int levels, int depth, GError **error)
{
	const struct token *open = token_is(last + 1, "[") ? token_after(last + 1) : last + 1;
	const struct token *start = type_start(first, &levels), *unkeyed = NULL;
	const struct token *defined = token_is(first, "struct") ? NULL : defined_name(start);
	bool is_result = token_is(start - 1, ")") && start[-1].line == start->line;

	/* A map's key. */
	if (token_is(open, "]") && open->partner && token_is(open->partner - 1, "map"))
		unkeyed = token_is(token_find(open + 1, "{ ; = ,"), "{") &&
					  token_find(open + 1, "{")->line == open->line
				  ? find_unkeyed(token_find(open + 1, "{"), levels + 1)
				  : NULL;
	else if (token_is(open, "{") && open->line == open[-1].line && !is_result &&
		 (!token_is(start - 1, "range") || token_is(start, "[ map")))
		unkeyed = find_unkeyed(open, levels);
	if (unkeyed)
		return fail_at(error, unkeyed, "lists the fields of %s without their names", name);
	if (defined) {
		g_autofree char *word = tokens_text(defined, defined);

		return depth < MAX_DEFINITIONS
			       ? check_literals(files, word, levels, depth + 1, error)
			       : fail_at(error, defined, "defines too many types by %s", name);
	}
	return true;
}

/* A literal without keys must list every field, padding too. */
static bool check_literals(const GPtrArray *files, const char *name, int levels, int depth,
			   GError **error)
{
	g_autoptr(GPtrArray) mentions = sources_find(files, name);

	for (guint i = 0; i < mentions->len; i++)
		if (!check_type(files, name, mentions->pdata[i], mentions->pdata[i], levels, depth,
				error))
			return false;
	return true;
}

/* Whether the call at @open is given a format that prints any value, as a logger's is. */
static bool has_format(const struct token *open)
{
	for (const struct token *token = open + 1; token_is(open, "(") && token->parent == open;
	     token = token_after(token)) {
		g_autofree char *text = tokens_text(token, token);

		if (token->kind == TOKEN_LITERAL && matches_any(LIST("*%v*", "*%?v*"), text))
			return true;
	}
	return false;
}

/* As unsafe.Slice(&stats.hits, 2) and (*[2]int64)(unsafe.Pointer(&stats.hits)) do. */
static bool steps_from_field(const struct token *package, const struct token *call)
{
	const struct token *outer = package->parent;

	if (!token_is(package, "unsafe"))
		return false;
	if (token_is(call - 1, "Pointer") && token_is(call + 1, "&") && token_is(outer, "("))
		return token_is(outer - 1, "Add") ||
		       (outer[-1].partner && token_is(outer[-1].partner + 2, "["));
	return token_is(call - 1, "Offsetof") ||
	       (token_is(call - 1, "Slice") && token_is(call + 1, "&"));
}

static bool check_mention(const struct token *mention, bool is_type, const char *name,
			  GError **error)
{
	const struct token *after = after_value(mention), *call = mention->parent;
	const struct token *package =
		token_is(call, "(") && call->partner &&
				token_is(call - 1 - (call[-1].kind == TOKEN_WORD), ".")
			? call - 3
			: NULL;

	if (is_type && token_is(after, ")") && token_is(after + 1, "(") &&
	    token_is(after + 2, "unsafe"))
		return fail_at(error, mention, "lays %s over other memory", name);
	if (token_is(after, ", )") && call && has_format(call))
		return fail_at(error, mention, "prints %s, and so would print the padding", name);
	if (!package || (token_is(after, ".") && !steps_from_field(package, call)))
		return true;
	/* Its address alone, as in uintptr(unsafe.Pointer(p)) % 64. */
	if (token_is(call - 1, "Pointer") && token_is(call->partner + 1, ")") &&
	    token_is(call->partner + 2, "% & / >"))
		return true;
	if (token_is(package, OBSERVERS) || token_is(call - 1, PRINTERS))
		return fail_at(error, mention, "hands %s to a package that would see the padding",
			       name);
	return true;
}

static bool check_mentions(const GPtrArray *mentions, bool are_types, const char *name,
			   GError **error)
{
	for (guint i = 0; i < mentions->len; i++)
		if (!check_mention(mentions->pdata[i], are_types, name, error))
			return false;
	return true;
}

bool go_check_reliance(struct sources *sources, const struct type *type, const char *name,
		       const struct token *body, GError **error)
{
	g_autofree char *module = find_folder_with(body->source->path, "go.mod");
	g_autofree char *package = g_path_get_dirname(body->source->path);
	const struct mentions_query query = {
		type, name, module ?: package, language_go.suffixes, &go_lexicon, "func", 0
	};
	AUTO_TYPE_MENTIONS struct type_mentions mentions = { 0 };

	return type_mentions_find(&mentions, sources, &query, error) &&
	       check_type(mentions.files, name, body - 1, body->partner, 0, 0, error) &&
	       check_literals(mentions.files, name, 0, 0, error) &&
	       check_mentions(mentions.types, true, name, error) &&
	       check_mentions(mentions.values, false, name, error) &&
	       go_check_interfaces(sources, query.folder, mentions.values, name, error);
}
