/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shapes of expressions: what is done with a value. */
#include "util/advice/c/syntax.h"

#define CASTS "static_cast reinterpret_cast const_cast dynamic_cast"
/* In a row. A longer one is no real code, and must not use up the stack. */
#define MAX_CASTS 8

static bool ends_cast(const struct token *close, int depth)
{
	const struct token *open = token_is(close, ")") ? close->partner : NULL;
	const struct token *before = open ? c_before(open) : NULL;

	if (!open || depth > MAX_CASTS || !c_is_name(open + 1) || c_is_name(before) ||
	    token_is(before, "]") || (token_is(before, ">") && c_template_open(before)) ||
	    (token_is(before, ")") && !ends_cast(before, depth + 1) &&
	     !token_is(c_before(before->partner ?: before), "if for while")))
		return false;
	for (const struct token *token = open + 1; token < close; token = token_after(token))
		if (token->kind != TOKEN_WORD && !token_is(token, ":: < > (") &&
		    !(token_is(token, "* &") && token_is(token + 1, "* ) > ( const volatile")))
			return false;
	return true;
}

bool c_ends_cast(const struct token *close)
{
	return ends_cast(close, 0);
}

/* Whether a bracket after @token holds arguments, and a sign after it has two operands. */
static bool ends_value(const struct token *token)
{
	if (token_is(token, ")") && token->partner)
		return !c_ends_cast(token) && !token_is(c_before(token->partner), "if for while");
	return (c_is_name(token) && !token_is(token, "sizeof")) || token->kind == TOKEN_LITERAL ||
	       token_is(token, "]");
}

/* The name or the bracket that starts what ends at @last, as `name[1](2)` does. */
static const struct token *primary_start(const struct token *last)
{
	while (token_is(last, ") ]") && last->partner) {
		const struct token *before = c_before(last->partner);

		if (token_is(before, ">") && c_template_open(before))
			return c_before(c_template_open(before));
		if (!ends_value(before))
			return last->partner;
		last = before;
	}
	return token_is(last, ">") && c_template_open(last) ? c_before(c_template_open(last))
							    : last;
}

struct expression c_expression_of(const struct token *name)
{
	const struct token *first = name, *open = c_after(name);

	while (token_is(c_before(first), ". -> ::")) {
		const struct token *start = primary_start(c_before(c_before(first)));

		if (!c_is_name(start) && !token_is(start, "("))
			break;
		first = start;
	}
	if (c_template_close(open))
		open = c_after(c_template_close(open));
	return (struct expression){ first,
				    token_is(open, "(") && open->partner ? open->partner : name };
}

struct expression c_operand_around(struct expression expression)
{
	const struct token *token;

	while (token = c_before(expression.first),
	       token->kind != TOKEN_EDGE && !token_is(token, "( [ { } , ; = += -= return"))
		expression.first = token->partner ?: token;
	while (token = c_after(expression.last),
	       token->kind != TOKEN_EDGE && !token_is(token, ") ] { } , ; = += -="))
		expression.last = token->partner ?: token;
	return expression;
}

bool c_take_brackets(struct expression *expression)
{
	const struct token *open = c_before(expression->first), *head = c_before(open);

	if (!token_is(open, "(") || open->partner != c_after(expression->last) || c_is_name(head) ||
	    ends_value(head) || (token_is(head, ">") && c_template_open(head)))
		return false;
	*expression = (struct expression){ open, open->partner };
	return true;
}

static struct usage usage(enum usage_kind kind, const struct token *first, const struct token *last,
			  const struct token *subject)
{
	return (struct usage){ kind, { first, last }, subject, NULL, 0 };
}

static struct usage as_argument(const struct token *first)
{
	const struct token *open = first->parent, *callee = c_before(open);
	const struct token *angle = token_is(callee, ">") ? c_template_open(callee) : NULL;
	struct usage found = {
		USAGE_ARGUMENT, { open, open->partner }, angle ? c_before(angle) : callee, open, 0
	};

	if (found.subject->kind == TOKEN_EDGE ||
	    (!angle && !c_is_name(callee) && !ends_value(callee)))
		return usage(USAGE_UNKNOWN, first, first, NULL);
	if (token_is(found.subject, CASTS) && angle)
		return usage(USAGE_CAST, found.subject, open->partner, angle);
	found.whole.first = c_expression_of(found.subject).first;
	while (c_argument(open, found.index + 1) && c_argument(open, found.index + 1) <= first)
		found.index++;
	return found;
}

/* The name of the function whose body holds @token; NULL in a lambda. */
static const struct token *function_around(const struct token *token)
{
	for (const struct token *open = token->parent; open; open = open->parent) {
		const struct token *parameters = token_find(c_statement_start(open), "( [ {");

		if (token_is(parameters, "["))
			return NULL;
		while (token_is(parameters, "(") && token_is(c_before(parameters), "__attribute__"))
			parameters = token_find(token_after(parameters), "( {");
		if (token_is(parameters, "(") && c_function_body(parameters) == open &&
		    c_is_declarator(c_before(parameters)))
			return c_before(parameters);
	}
	return NULL;
}

/* Where nothing is done to the value but that it is handed on. */
static struct usage as_whole(const struct token *first, const struct token *last)
{
	const struct token *before = c_before(first), *after = c_after(last), *name;

	if (token_is(after, "="))
		return usage(USAGE_ASSIGNED, first, last, c_after(after));
	if (after->kind != TOKEN_EDGE && !token_is(after, "; , ) ] }"))
		return usage(USAGE_UNKNOWN, first, last, NULL);
	if (token_is(before, "=")) {
		name = primary_start(c_before(before));
		return usage(c_is_name(name) ? USAGE_STORED : USAGE_UNKNOWN, first, last, name);
	}
	if (token_is(before, "return")) {
		name = function_around(first);
		return usage(name ? USAGE_RETURNED : USAGE_YIELDED, first, last, name);
	}
	if (before->kind == TOKEN_EDGE && first->directive && c_defines_macro(first->directive + 2))
		return usage(USAGE_RETURNED, first, last, first->directive + 2);
	if (token_is(before, "( ,") && token_is(first->parent, "(") && first->parent->partner)
		return as_argument(first);
	if (token_is(before, "{ ,") && token_is(after, ", }") && token_is(first->parent, "{"))
		return usage(USAGE_LISTED, first, last, NULL);
	return usage(token_is(before, "; { } [ , ) else do delete ]") ? USAGE_TESTED
								      : USAGE_UNKNOWN,
		     first, last, NULL);
}

/* For a value that no sign binds to as tightly as a star or an index would. */
static struct usage as_operand(struct expression value)
{
	const struct token *before = c_before(value.first), *after = c_after(value.last);
	struct expression whole = c_operand_around(value);

	if (token_is(before, "+ - += -=") || token_is(after, "+ - += -="))
		return (struct usage){ USAGE_STEPPED, whole,
				       token_is(before, "+ - += -=") ? before : after, NULL, 0 };
	if (token_is(before, "== != < > <= >= && || !") ||
	    token_is(after, "== != < > <= >= && || ? % &") ||
	    (token_is(before, ":") && token_is(c_before(value.first->parent ?: before), "for")))
		return usage(USAGE_TESTED, value.first, value.last, NULL);
	/* An arm of ?: is the value of the whole. */
	if (token_is(before, "? :"))
		return c_take_brackets(&whole) ? c_usage_of(whole)
					       : as_whole(whole.first, whole.last);
	return as_whole(value.first, value.last);
}

struct usage c_usage_of(struct expression expression)
{
	const struct token *first, *last, *before, *after;

	while (c_take_brackets(&expression))
		;
	first = expression.first;
	last = expression.last;
	before = c_before(first);
	after = c_after(last);
	if (token_is(after, ". ->"))
		return usage(USAGE_SELECTED, first, last, c_after(after));
	if (token_is(after, "[ ++ --"))
		return usage(USAGE_STEPPED, first, after->partner ?: after, after);
	if (token_is(before, "++ --"))
		return usage(USAGE_STEPPED, before, last, before);
	if (token_is(before, "sizeof"))
		return usage(USAGE_ARGUMENT, before, last, before);
	if (c_ends_cast(before))
		return usage(USAGE_CAST, before->partner, last, before->partner);
	if (token_is(before, "* &") && !ends_value(c_before(before)))
		return usage(token_is(before, "*") ? USAGE_TARGET : USAGE_ADDRESS, before, last,
			     before);
	return as_operand(expression);
}
