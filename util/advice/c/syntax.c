/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shapes of declarations and directives. usage.c has those of expressions. */
#include "util/advice/c/syntax.h"

#define MAX_RAW_DELIMITER 16
#define ATTRIBUTES "__attribute__ alignas _Alignas _Atomic typeof __typeof__ __typeof decltype"

/* What lies beyond a directive. Like the ends of a file, it has more edges around it. */
static const struct token edges[2 * NR_EDGES];
static const struct token *const edge = &edges[NR_EDGES];

static const char *skip_raw_string(const char *text)
{
	const char *quote = text + strspn(text, "uUL8"), *end;
	g_autofree char *closing = NULL;
	size_t length;

	if (strncmp(quote, "R\"", 2) != 0)
		return NULL;
	length = strcspn(quote + 2, "( \n");
	if (length > MAX_RAW_DELIMITER || quote[2 + length] != '(')
		return NULL;
	closing = g_strdup_printf(")%.*s\"", (int)length, quote + 2);
	end = strstr(quote, closing);
	return end ? end + strlen(closing) : strchr(text, '\0');
}

const struct lexicon c_lexicon = { .has_directives = true, .skip_raw_string = skip_raw_string };

bool c_defines_macro(const struct token *name)
{
	return name->directive && name == name->directive + 2 && token_is(name - 1, "define");
}

static bool takes_parameters(const struct token *macro)
{
	return token_is(macro + 1, "(") && macro[1].text == token_end(macro) && macro[1].partner;
}

const struct token *c_macro_body(const struct token *name)
{
	const struct token *body = (takes_parameters(name) ? name[1].partner : name) + 1;

	return body->directive == name->directive ? body : edge;
}

const struct token *c_before(const struct token *token)
{
	const struct token *hash = token->directive;

	if (token->kind == TOKEN_EDGE || token == hash)
		return edge;
	if (hash)
		return token > hash + 2 && c_defines_macro(hash + 2) &&
				       token == c_macro_body(hash + 2)
			       ? edge
			       : token - 1;
	for (token--; token->directive; token--)
		;
	return token;
}

const struct token *c_after(const struct token *token)
{
	if (token->kind == TOKEN_EDGE)
		return token;
	if (token->directive)
		return token[1].directive == token->directive ? token + 1 : edge;
	for (token++; token->directive; token++)
		;
	return token;
}

const struct token *c_skip(const struct token *token)
{
	return c_after(token->partner && token->partner > token ? token->partner : token);
}

bool c_is_name(const struct token *token)
{
	return token->kind == TOKEN_WORD &&
	       !token_is(token, "return else do case goto delete new throw co_return");
}

const struct token *c_record_keyword(const struct token *open)
{
	for (const struct token *token = open - 1;
	     token->kind != TOKEN_EDGE && !token_is(token, "; { } = ("); token--) {
		/* `struct node *next(void) {` has its brackets last, and so has returned by now. */
		if (token_is(token, "struct class union enum"))
			return token_is(token - 1, "< ,") ? NULL : token;
		if (!token_is(token, ")") || !token->partner)
			continue;
		token = token->partner;
		if (!token_is(token - 1, "__attribute__ alignas") &&
		    !token_is(token - 2, "struct class union"))
			return NULL;
	}
	return NULL;
}

/* A type's body or an initializer goes on with the statement; a function's body ends one. */
static bool closes_part(const struct token *close)
{
	return close->partner && (!token_is(close, "}") || token_is(close + 1, ",") ||
				  c_record_keyword(close->partner));
}

const struct token *c_statement_start(const struct token *token)
{
	for (;;) {
		const struct token *before = token - 1;

		if (before->kind == TOKEN_EDGE || before->directive != token->directive ||
		    token_is(before, "; { ( [") ||
		    (token_is(before, ":") && token_is(before - 1, "public protected private")))
			return token;
		if (token_is(before, ") ] }") && !closes_part(before))
			return token;
		token = before->partner ?: before;
	}
}

static bool ends_template_search(const struct token *token)
{
	return token->kind == TOKEN_EDGE || token_is(token, "; { } = == != && || ? return");
}

const struct token *c_template_open(const struct token *token)
{
	for (int depth = 1;
	     token = c_before(token), !ends_template_search(token) && !token_is(token, "( [");) {
		depth += token_is(token, ">") - token_is(token, "<");
		if (!depth)
			return c_is_name(c_before(token)) ? token : NULL;
		token = token->partner ?: token;
	}
	return NULL;
}

const struct token *c_template_close(const struct token *open)
{
	int depth = 0;

	for (const struct token *token = open;
	     token_is(open, "<") && !ends_template_search(token) && !token_is(token, ") ]");
	     token = c_skip(token)) {
		depth += token_is(token, "<") - token_is(token, ">");
		if (!depth)
			return token;
	}
	return NULL;
}

const struct token *c_function_body(const struct token *open)
{
	const struct token *token = c_skip(open);
	bool initializes_members = false;

	for (; !token_is(token, "{") || (initializes_members && !token_is(c_before(token), ") }"));
	     token = c_skip(token)) {
		initializes_members |= token_is(token, ":");
		if (!(c_is_name(token) || token_is(token, "-> & && * :: < > : {") ||
		      (token_is(token, "(") && c_before(token)->kind == TOKEN_WORD) ||
		      (initializes_members && token_is(token, ","))))
			return NULL;
	}
	return token->partner ? token : NULL;
}

const struct token *c_parameters(const struct token *name)
{
	const struct token *open = c_after(name);

	if (c_defines_macro(name))
		return takes_parameters(name) ? open : NULL;
	if (token_is(open, "=") && token_is(c_after(open), "["))
		open = c_skip(c_after(open));
	return token_is(open, "(") && c_function_body(open) ? open : NULL;
}

const struct token *c_argument(const struct token *open, int index)
{
	const struct token *token = c_after(open);

	for (; index && token->parent == open; token = c_skip(c_template_close(token) ?: token))
		index -= token_is(token, ",");
	return !index && token->parent == open ? token : NULL;
}

static bool lists_macro_parameters(const struct token *open)
{
	return token_is(open, "(") && c_defines_macro(open - 1) && takes_parameters(open - 1);
}

static bool lists_declarations(const struct token *open)
{
	const struct token *head = c_before(open);

	if (token_is(head, "if while switch"))
		return false;
	return token_is(head, "for") || c_function_body(open) || c_is_declarator(head);
}

/* As in `long a, *name`. */
static bool continues_declaration(const struct token *comma)
{
	const struct token *first = c_statement_start(comma), *second = c_after(first);

	return c_is_name(first) && (c_is_name(second) || token_is(second, "* & {"));
}

/* Goes back over the type before @token to what precedes that. *@has_type if there is a word. */
static const struct token *skip_type(const struct token *token, bool *has_type)
{
	for (;; token = c_before(token)) {
		if (token_is(token, ">") && c_template_open(token))
			token = c_template_open(token);
		else if (token->partner && token->partner < token &&
			 (token_is(token, "}") ? c_record_keyword(token->partner) != NULL
					       : token_is(c_before(token->partner), ATTRIBUTES)))
			token = token->partner;
		else if (c_is_name(token))
			*has_type = true;
		else if (!token_is(token, "* & && ::"))
			return token;
	}
}

bool c_is_declarator(const struct token *name)
{
	const struct token *before = c_before(name), *open = name->parent;
	bool has_type = false;

	if (!c_is_name(name) || token_is(name, "operator") ||
	    token_is(before, "struct union class enum sizeof namespace"))
		return false;
	if (open && lists_macro_parameters(open))
		return true;
	/* A lambda's capture, as in [name = value]. */
	if (token_is(open, "["))
		return token_is(before, "[ , &") && token_is(c_after(name), "=");
	while (token_is(before, "::"))
		before = c_before(c_before(before));
	before = skip_type(before, &has_type);
	if (token_is(open, "("))
		return has_type && token_is(before, "( ,") && lists_declarations(open);
	if (!token_is(token_find(name, ";"), ";") && !c_parameters(name))
		return false;
	if (token_is(before, ","))
		return !has_type && continues_declaration(before);
	return has_type && (before->kind == TOKEN_EDGE || before->kind == TOKEN_LITERAL ||
			    token_is(before, "; { }") ||
			    token_is(c_before(before), "public protected private"));
}

bool c_holds_code(const struct token *open)
{
	return token_is(open, "{") && !c_record_keyword(open) &&
	       c_before(open)->kind != TOKEN_LITERAL &&
	       !token_is(token_find(c_statement_start(open), "namespace ( {"), "namespace");
}

/* Whether @declarator is a local that can be seen at @token, which does not come before it. */
static bool is_in_scope(const struct token *declarator, const struct token *token)
{
	const struct token *open = declarator->parent, *body;

	if (!open || !open->partner)
		return false;
	if (lists_macro_parameters(open))
		return token->directive == open->directive;
	if (!token_is(open, "("))
		return c_holds_code(open) && token < open->partner;
	body = c_function_body(open);
	return token < (body			    ? body->partner
			: token_is(open - 1, "for") ? token_find(open, ";")
						    : open->partner);
}

const struct token *c_find_local(const struct token *name)
{
	const struct token *limit = name->directive ?: c_statement_start(name);

	if (token_is(c_before(name), ". -> ::"))
		return NULL;
	for (const struct token *open = name->parent; open && !name->directive; open = open->parent)
		if (!token_is(open, "{") || c_holds_code(open))
			limit = c_statement_start(open);
	for (const struct token *token = name; token && token >= limit; token = token->namesake)
		if (is_in_scope(token, name) && c_is_declarator(token))
			return token_is(c_statement_start(token), "extern") &&
					       !token_is(token->parent, "(")
				       ? NULL
				       : token;
	return NULL;
}

const struct token *c_arm(const struct token *token)
{
	int depth = 0;

	for (token = (token->directive ?: token) - 1; token->kind != TOKEN_EDGE; token--) {
		if (token->directive != token)
			continue;
		if (!depth && token_is(token + 1, "if ifdef ifndef elif else"))
			return token;
		depth += token_is(token + 1, "endif") - token_is(token + 1, "if ifdef ifndef");
	}
	return NULL;
}

const struct token *c_first_arm(const struct token *arm)
{
	while (token_is(arm + 1, "elif else") && c_arm(arm))
		arm = c_arm(arm);
	return arm;
}
