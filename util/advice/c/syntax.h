/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shapes of C and C++ that can be told from the tokens around a name: what is declared where,
 * and what is done with a value. A shape that fits nothing is reported as such, never guessed.
 */
#pragma once

#include "util/advice/edit/sources.h"

extern const struct lexicon c_lexicon;

/* The neighbours of @token. Code passes over directives, and a macro's body ends in edges. */
const struct token *c_before(const struct token *token);
const struct token *c_after(const struct token *token);
/* The token after @token and, if it opens a bracket, all that is in there. */
const struct token *c_skip(const struct token *token);

/* A word that may name something, unlike `return`. */
bool c_is_name(const struct token *token);

/* The first token of the statement that holds @token. */
const struct token *c_statement_start(const struct token *token);

/* The keyword of the struct, class or union whose body the brace @open starts; or NULL. */
const struct token *c_record_keyword(const struct token *open);

static inline bool c_is_in_record(const struct token *token)
{
	return token_is(token->parent, "{") && c_record_keyword(token->parent);
}

/* The body of a function or a block in it, unlike that of a struct, a namespace or extern "C". */
bool c_holds_code(const struct token *open);

/* The < that is open at @token, and the > that closes @open. NULL if they are no template's. */
const struct token *c_template_open(const struct token *token);
const struct token *c_template_close(const struct token *open);

/* Whether the bracket @close ends a cast, as in `(char *)`. */
bool c_ends_cast(const struct token *close);

/* Whether @name is being declared, as a variable, a member, a function or a parameter. */
bool c_is_declarator(const struct token *name);

/* The declarator of the local variable or parameter that @name is; else NULL. */
const struct token *c_find_local(const struct token *name);

/* The brace that starts the body after the parameters at @open; or NULL. */
const struct token *c_function_body(const struct token *open);

/* Whether @name is being defined as a macro, and the first token of what it stands for. */
bool c_defines_macro(const struct token *name);
const struct token *c_macro_body(const struct token *name);

/*
 * The bracket before the parameters of the function, lambda or macro that @name defines; or NULL.
 */
const struct token *c_parameters(const struct token *name);

/* The first token of the argument or parameter @index in the brackets at @open; or NULL. */
const struct token *c_argument(const struct token *open, int index);

/* The # that starts the arm of an #if in which @token lies, or NULL. */
const struct token *c_arm(const struct token *token);
/* The # of the #if that @arm belongs to. */
const struct token *c_first_arm(const struct token *arm);

struct expression {
	const struct token *first, *last;
};

/* @name with all that leads to it, as in `a.b[1]->name`, and with its arguments if it is called. */
struct expression c_expression_of(const struct token *name);

/* The whole argument, initializer or side of an assignment that @expression is a part of. */
struct expression c_operand_around(struct expression expression);

/* Takes in the brackets around *@expression, unless they are a call's. False if there are none. */
bool c_take_brackets(struct expression *expression);

enum usage_kind {
	USAGE_TESTED,	/* or compared, or thrown away */
	USAGE_SELECTED, /* .name or ->name */
	USAGE_TARGET,	/* a star before it */
	USAGE_ADDRESS,
	USAGE_STEPPED,	/* it is indexed, or added to; the subject is the sign */
	USAGE_CAST,	/* the subject is the bracket before the type */
	USAGE_ARGUMENT, /* the subject is the callee, which is a name unless it is computed */
	USAGE_STORED,	/* in the name that is the subject */
	USAGE_RETURNED, /* by the function or macro that is the subject */
	USAGE_YIELDED,	/* the same by a lambda or an operator, which has no name */
	USAGE_ASSIGNED, /* the subject starts what it gets */
	USAGE_LISTED,	/* in braces */
	USAGE_UNKNOWN,
};

/* What is done with a value next. */
struct usage {
	enum usage_kind kind;
	struct expression whole; /* the value with that done to it */
	const struct token *subject;
	const struct token *call; /* the bracket before the arguments; NULL after a bare sizeof */
	int index;		  /* of the argument */
};

struct usage c_usage_of(struct expression expression);
