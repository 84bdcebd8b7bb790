/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Source text as words, literals and signs, with its brackets matched. There is no grammar: the
 * debug information says what is declared, and the tokens only show where its text lies.
 */
#pragma once

#include "util/base/base.h"

/* What must be known of a language to tell its code from its comments and strings. */
struct lexicon {
	bool has_directives; /* lines that start with # */
	bool comments_nest;
	bool has_lifetimes; /* 'a is no character */
	/* The end of the string without escapes that starts at @text, or NULL if none does. */
	const char *(*skip_raw_string)(const char *text);
};

/* So a look at the neighbours of a token needs no check of the bounds. */
#define NR_EDGES 8

enum token_kind {
	TOKEN_EDGE, /* NR_EDGES stand before the first token, and as many after the last */
	TOKEN_WORD,
	TOKEN_LITERAL,
	TOKEN_SIGN,
};

struct token {
	const char *text; /* in the source; not terminated */
	u32 length, line;
	enum token_kind kind;
	const struct token *directive; /* the # that starts the one it is in, or NULL */
	const struct token *partner;   /* the other bracket of a pair, or NULL */
	const struct token *parent;    /* the bracket that is open around it, or NULL */
	const struct token *namesake;  /* the last word before it that is spelt alike, or NULL */
	const struct source *source;
};

/* The struct token of @text, which must outlive them. They must not be moved. */
GArray *tokens_read(const char *text, const struct lexicon *lexicon);

/* Whether @token, which may be NULL, is one of @choices, which have a space between them. */
bool token_is(const struct token *token, const char *choices);

static inline const char *token_end(const struct token *token)
{
	return token->text + token->length;
}

/* The token after @token, or after its partner if it opens a bracket. Stays at the edge. */
const struct token *token_after(const struct token *token);

/* The first of @choices from @token on, outside further brackets; or what closes the one around. */
const struct token *token_find(const struct token *token, const char *choices);

/* The first token of the line of @token. */
const struct token *token_first_of_line(const struct token *token);

/* The text from @first to @last. Free it. */
char *tokens_text(const struct token *first, const struct token *last);
