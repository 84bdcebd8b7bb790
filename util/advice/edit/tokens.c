/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/tokens.h"

#include "util/base/text.h"

struct reader {
	const struct lexicon *lexicon;
	const char *at;
	u32 line;
	bool starts_line, in_directive;
};

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *skip_block_comment(const char *text, bool nests)
{
	int depth = 1;

	for (text += 2; *text && depth; text++) {
		if (text[0] == '*' && text[1] == '/')
			depth--;
		else if (nests && text[0] == '/' && text[1] == '*')
			depth++;
		else
			continue;
		text++;
	}
	return text;
}

/* A lone quote, as in the prose under #if 0, ends with its line. */
static const char *skip_quoted(const char *text, bool spans_lines)
{
	char quote = *text++;

	for (; *text && *text != quote && (spans_lines || *text != '\n'); text++)
		text += text[0] == '\\' && text[1];
	return text + (*text == quote);
}

static bool is_lifetime(const char *text)
{
	const char *end = text + 1;

	while (is_word_byte(*end))
		end++;
	return end > text + 1 && *end != '\'';
}

static const char *skip_token(const struct lexicon *lexicon, const char *text,
			      enum token_kind *kind)
{
	static const char *const pairs[] = { "::", "->", "=>", "==", "!=", "<=", ">=",
					     "&&", "||", "++", "--", "+=", "-=", ".." };
	const char *end = lexicon->skip_raw_string(text);

	*kind = TOKEN_LITERAL;
	if (end)
		return end;
	if (*text == '"' || (*text == '\'' && !(lexicon->has_lifetimes && is_lifetime(text))))
		return skip_quoted(text, *text == '"' && !lexicon->has_directives);
	if (is_word_byte(*text)) {
		bool is_number = g_ascii_isdigit(*text);

		*kind = is_number ? TOKEN_LITERAL : TOKEN_WORD;
		while (is_word_byte(*text) || (is_number && *text == '\'' && is_word_byte(text[1])))
			text++;
		return text;
	}
	*kind = TOKEN_SIGN;
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (!strncmp(text, pairs[i], 2))
			return text + 2;
	return text + 1;
}

static void advance(struct reader *reader, const char *to)
{
	for (; reader->at < to; reader->at++)
		reader->line += *reader->at == '\n';
}

static void skip_blanks(struct reader *reader)
{
	for (;;) {
		const char *at = reader->at;

		if (*at == '\n') {
			reader->starts_line = true;
			reader->in_directive = false;
		}
		if (g_ascii_isspace(*at))
			at++;
		else if (!strncmp(at, "\\\n", 2) || !strncmp(at, "\\\r\n", 3))
			at = strchr(at, '\n') + 1;
		else if (!strncmp(at, "//", 2))
			at = strchrnul(at, '\n');
		else if (!strncmp(at, "/*", 2))
			at = skip_block_comment(at, reader->lexicon->comments_nest);
		else
			return;
		advance(reader, at);
	}
}

/* A directive's brackets pair among themselves. The arms of an #if may leave some unpaired. */
static void match_brackets(struct token *tokens)
{
	const struct token *open[2] = { NULL, NULL };

	for (struct token *token = tokens + NR_EDGES; token->kind != TOKEN_EDGE; token++) {
		const struct token **top = &open[!!token->directive];

		if (token->directive == token)
			open[true] = NULL;
		if (token_is(token, ") ] }") && *top &&
		    strchr("()[]{}", *(*top)->text)[1] == *token->text) {
			token->partner = *top;
			tokens[*top - tokens].partner = token;
			*top = (*top)->parent;
		}
		token->parent = *top;
		if (token_is(token, "( [ {"))
			*top = token;
	}
}

/* While the array grows, and so moves, a token's directive is one of these marks. */
static const struct token starts_directive, continues_directive;

static void link_directives(struct token *tokens)
{
	for (struct token *token = tokens + NR_EDGES; token->kind != TOKEN_EDGE; token++)
		if (token->directive)
			token->directive =
				token->directive == &starts_directive ? token : token[-1].directive;
}

static void add_edges(GArray *tokens, struct token edge)
{
	for (int i = 0; i < NR_EDGES; i++)
		g_array_append_val(tokens, edge);
}

GArray *tokens_read(const char *text, const struct lexicon *lexicon)
{
	GArray *tokens = g_array_new(false, false, sizeof(struct token));
	struct reader reader = { lexicon, text + text_mark_length(text), 1, true, false };
	struct token token = { .text = text };

	add_edges(tokens, token);
	for (skip_blanks(&reader); *reader.at; skip_blanks(&reader)) {
		token = (struct token){ reader.at, .line = reader.line };
		if (reader.in_directive)
			token.directive = &continues_directive;
		else if (lexicon->has_directives && reader.starts_line && *reader.at == '#')
			token.directive = &starts_directive;
		reader.in_directive = token.directive;
		reader.starts_line = false;
		advance(&reader, skip_token(lexicon, reader.at, &token.kind));
		token.length = reader.at - token.text;
		g_array_append_val(tokens, token);
	}
	add_edges(tokens, (struct token){ .text = reader.at, .line = UINT32_MAX });
	link_directives((struct token *)tokens->data);
	match_brackets((struct token *)tokens->data);
	return tokens;
}

bool token_is(const struct token *token, const char *choices)
{
	while (token && token->length && choices && *choices) {
		size_t length = strcspn(choices, " ");

		if (length == token->length && !memcmp(choices, token->text, length))
			return true;
		choices += length + (choices[length] == ' ');
	}
	return false;
}

const struct token *token_after(const struct token *token)
{
	if (token->kind == TOKEN_EDGE)
		return token;
	return (token->partner && token->partner > token ? token->partner : token) + 1;
}

const struct token *token_find(const struct token *token, const char *choices)
{
	while (token->kind != TOKEN_EDGE && !token_is(token, choices) && !token_is(token, ") ] }"))
		token = token_after(token);
	return token;
}

const struct token *token_first_of_line(const struct token *token)
{
	while (token[-1].kind != TOKEN_EDGE && token[-1].line == token->line)
		token--;
	return token;
}

char *tokens_text(const struct token *first, const struct token *last)
{
	return g_strndup(first->text, MAX(token_end(last) - first->text, 0));
}
