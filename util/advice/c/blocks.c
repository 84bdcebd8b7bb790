/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Changes a call of malloc(), calloc() or new[], so that its blocks share no line.
 *
 * A size may come from outside the program. Adding to it could wrap a request that must fail into
 * a small one that does not. So only a constant is added to. Any other size stays as it is, or is
 * divided, and calloc(), which checks its product, multiplies it again.
 */
#include "util/advice/c/c.h"
#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"

static const struct token *find_call(const struct source *source, unsigned int line)
{
	const struct token *found = NULL;

	for_each_token(token, source)
	{
		if (token->line != line || token->directive || token_is(token - 1, ". ->") ||
		    !(token_is(token, "new") || (token_is(token, "malloc calloc") &&
						 token_is(token + 1, "(") && token[1].partner)))
			continue;
		if (found)
			return NULL;
		found = token;
	}
	return found;
}

/* If so, another function than the one called at @name may be missing, or not suit its free(). */
static bool has_own_malloc(const GPtrArray *files, const struct token *name)
{
	g_autoptr(GPtrArray) mentions = sources_find(files, "malloc");

	if (token_is(name - 1, "::") && !token_is(name - 2, "std = ( ) , return"))
		return true;
	g_ptr_array_extend_and_steal(mentions, sources_find(files, "calloc"));
	g_ptr_array_extend_and_steal(mentions, sources_find(files, "free"));
	for (guint i = 0; i < mentions->len; i++)
		if (c_defines_macro(mentions->pdata[i]) ||
		    (c_parameters(mentions->pdata[i]) &&
		     !((const struct token *)mentions->pdata[i])->parent))
			return true;
	return false;
}

/*
 * Whether a + after the expression at @first would bind to a part of it only, as after `1 << 10`.
 * Without @last it is the body of a macro.
 */
static bool binds_loosely(const GPtrArray *files, const struct token *first,
			  const struct token *last, int depth)
{
	for (const struct token *token = first;
	     token->kind != TOKEN_EDGE && (!last || token <= last); token = c_skip(token)) {
		g_autofree char *word = tokens_text(token, token);
		g_autoptr(GPtrArray) mentions = sources_find(files, word);

		if (token_is(token, "< > <= >= & && | || ^ ? = == !=") || depth > MAX_MACRO_DEPTH)
			return true;
		for (guint i = 0; i < mentions->len; i++)
			if (c_defines_macro(mentions->pdata[i]) &&
			    binds_loosely(files, c_macro_body(mentions->pdata[i]), NULL, depth + 1))
				return true;
	}
	return false;
}

/* Whether it has only numbers, sizeof, and macros that have no more. @last is as above. */
static bool is_constant(const GPtrArray *files, const struct token *first, const struct token *last,
			int depth)
{
	for (const struct token *token = first;
	     token->kind != TOKEN_EDGE && (!last || token <= last); token = c_after(token)) {
		g_autofree char *word = tokens_text(token, token);
		g_autoptr(GPtrArray) mentions = NULL;
		bool is_macro = false;

		if (token_is(token, "sizeof")) {
			while (token_is(c_after(token), "*"))
				token = c_after(token);
			token = c_after(token);
			token = token->partner ?: token;
			continue;
		}
		if (token->kind != TOKEN_WORD)
			continue;
		mentions = sources_find(files, word);
		for (guint i = 0; i < mentions->len; i++) {
			if (!c_defines_macro(mentions->pdata[i]))
				continue;
			is_macro = true;
			if (depth > MAX_MACRO_DEPTH ||
			    !is_constant(files, c_macro_body(mentions->pdata[i]), NULL, depth + 1))
				return false;
		}
		if (!is_macro)
			return false;
	}
	return true;
}

struct call_edit {
	struct patch *patch;
	const GPtrArray *files; /* whose macros may be in the call */
	const char *line;	/* its size, as the project spells it */
	const char *extra;	/* how many elements fill one */
};

static bool varies(const struct call_edit *edit, struct expression size)
{
	return !is_constant(edit->files, size.first, size.last, 0);
}

static void enclose(const struct call_edit *edit, struct expression inner, const char *before,
		    bool in_brackets, const char *after)
{
	patch_insert(edit->patch, inner.first->source, inner.first->text, "%s%s", before,
		     in_brackets ? "(" : "");
	patch_insert(edit->patch, inner.first->source, token_end(inner.last), "%s%s",
		     in_brackets ? ")" : "", after);
}

static void add_to(const struct call_edit *edit, struct expression size, const char *before,
		   const char *term, const char *after)
{
	g_autofree char *tail = g_strdup_printf(" + %s%s", term, after);

	enclose(edit, size, before, binds_loosely(edit->files, size.first, size.last, 0), tail);
}

/* A macro may hide any operator. */
static bool is_one_term(const struct call_edit *edit, struct expression expression)
{
	g_autofree char *word = tokens_text(expression.first, expression.first);
	g_autoptr(GPtrArray) mentions = sources_find(edit->files, word);

	for (guint i = 0; i < mentions->len; i++)
		if (c_defines_macro(mentions->pdata[i]))
			return false;
	return expression.first == expression.last;
}

/* Makes @count the number of groups of @unit that hold it and one more group. */
static void count_groups(const struct call_edit *edit, struct expression count, const char *unit,
			 const char *after)
{
	g_autofree char *tail = g_strdup_printf(" / %s + 2%s", unit, after);

	enclose(edit, count, "(size_t)", !is_one_term(edit, count), tail);
}

/* Older C does not declare it, and clang calls every later standard C99. */
static bool has_aligned_alloc(const struct touching_blocks *blocks, const struct token *name)
{
	int code = die_language_code(blocks->near);

	return !token_is(name - 1, "::") && code != DW_LANG_C && code != DW_LANG_C89 &&
	       code != DW_LANG_C99;
}

/* Whether @size is a product of a struct's size, as in `count * sizeof(*workers)`. */
static bool counts_structs(const struct call_edit *edit, struct expression size)
{
	bool found = false;

	for (const struct token *token = size.first; token <= size.last; token = c_skip(token)) {
		if (token->kind == TOKEN_EDGE || token_is(token, "+ - / %"))
			return false;
		found |= token_is(token, "sizeof");
	}
	return found && !binds_loosely(edit->files, size.first, size.last, 0);
}

static void replace_word(const struct call_edit *edit, const struct token *word, const char *other)
{
	patch_replace(edit->patch, word->source, word->text, token_end(word), "%s", other);
}

/* Where it must align, the elements fill whole lines, so a number of them needs no rounding. */
static bool edit_malloc(const struct call_edit *edit, const struct touching_blocks *blocks,
			const struct token *name)
{
	struct expression size = { name + 2, name[1].partner - 1 };
	bool size_varies = varies(edit, size);
	bool is_own = has_own_malloc(edit->files, name);
	bool can_align = has_aligned_alloc(blocks, name) && !is_own;
	g_autofree char *before = g_strdup_printf("%s, (", edit->line);
	g_autofree char *after = g_strdup_printf(" - 1) / %s * %s", edit->line, edit->line);
	g_autofree char *second = g_strdup_printf(", %s", edit->line);

	if (can_align && !size_varies) {
		replace_word(edit, name, "aligned_alloc");
		add_to(edit, size, before, edit->line, after);
	} else if (can_align && blocks->must_align && counts_structs(edit, size)) {
		replace_word(edit, name, "aligned_alloc");
		patch_insert(edit->patch, name->source, size.first->text, "%s, ", edit->line);
	} else if (blocks->must_align || (is_own && size_varies)) {
		return false;
	} else if (size_varies) {
		replace_word(edit, name, "calloc");
		count_groups(edit, size, edit->line, second);
	} else {
		add_to(edit, size, "", edit->line, "");
	}
	return true;
}

static bool is_one(struct expression number)
{
	return number.first == number.last && token_is(number.first, "1");
}

/* Whether it is `sizeof(type)`, `sizeof *pointer` or the like, and no more. */
static bool is_sizeof(struct expression size)
{
	const struct token *operand = size.first + 1 + token_is(size.first + 1, "*");

	return token_is(size.first, "sizeof") && (operand->partner ?: operand) == size.last;
}

/* Either argument may be the count. Beside a 1, the other is the size of the whole. */
static bool edit_calloc(const struct call_edit *edit, const struct token *name)
{
	const struct token *comma = token_find(name + 2, ",");
	struct expression first = { name + 2, comma - 1 },
			  second = { comma + 1, name[1].partner - 1 };
	struct expression count = first, size = second;
	bool first_varies, second_varies;

	if (!token_is(comma, ","))
		return false;
	first_varies = varies(edit, first);
	second_varies = varies(edit, second);
	if (first_varies && second_varies)
		return false;
	if (second_varies ||
	    (!first_varies && (is_one(first) || (token_is(first.first, "sizeof") &&
						 !token_is(second.first, "sizeof"))))) {
		count = second;
		size = first;
	}
	if (!first_varies && !second_varies) {
		add_to(edit, count, "", is_one(size) ? edit->line : edit->extra, "");
	} else if (is_one(size)) {
		count_groups(edit, count, edit->line, "");
		replace_word(edit, size.first, edit->line);
	} else if (is_sizeof(size)) {
		/* Dividing by 1 would leave no room to add to. */
		const char *unit = strcmp(edit->extra, "1") ? edit->extra : "2";

		count_groups(edit, count, unit, "");
		patch_insert(edit->patch, name->source, size.first->text, "%s * ", unit);
	} else {
		return false;
	}
	return true;
}

static bool edit_new(const struct call_edit *edit, const struct token *keyword)
{
	const struct token *open = token_find(keyword, "[ ( { ; ,");
	struct expression count;

	if (!token_is(open, "[") || !open->partner || open->partner == open + 1)
		return false;
	count = (struct expression){ open + 1, open->partner - 1 };
	if (varies(edit, count))
		return false;
	add_to(edit, count, "", edit->extra, "");
	return true;
}

static bool has_directive(const struct token *name)
{
	const struct token *open = token_find(name, "( [");

	for (const struct token *token = open; open->partner && token < open->partner; token++)
		if (token->directive)
			return true;
	return false;
}

/* More elements would be constructed and destroyed too, which only numbers do not notice. */
static bool edit_call(struct patch *patch, const struct plan_change *change,
		      const struct token *name, const GPtrArray *files)
{
	const struct touching_blocks *blocks = &change->blocks;
	const struct type *element = blocks->object->type;
	struct spelling spelling = c_spelling(files, name, blocks->near, change->line_size);
	g_autofree char *line =
		spell_padding_size(spelling.constant, change->line_size, change->line_size);
	g_autofree char *extra = g_strdup_printf(
		"%" PRIu64, (change->line_size + element->size - 1) / MAX(element->size, 1));
	const struct call_edit edit = { patch, files, line, extra };

	if (token_is(name, "malloc"))
		return edit_malloc(&edit, blocks, name);
	if (blocks->must_align)
		return false;
	return token_is(name, "calloc") ? edit_calloc(&edit, name)
					: element->kind == TYPE_SCALAR && edit_new(&edit, name);
}

bool c_space_blocks(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct touching_blocks *blocks = &change->blocks;
	const struct source_line *place = &blocks->call.source;
	struct catalog *catalog = blocks->object->type->catalog;
	g_autoptr(GPtrArray) files = NULL;
	const struct source *source;
	const struct token *name;

	if (!place->path)
		return fail(error, "it is not known where it is allocated; 'record --alloc' tells");
	source = sources_read(patch_sources(patch), place->path, &c_lexicon, error);
	if (!source || !source_check_age(source, catalog, error) ||
	    !(files = c_read_files(patch_sources(patch), catalog, blocks->near, true, error)))
		return false;
	name = find_call(source, place->line);
	if (!name || has_directive(name) || !edit_call(patch, change, name, files))
		return fail(error,
			    "%s:%u has no single plain call of %s whose size can safely grow",
			    source->name, place->line,
			    blocks->must_align ? "malloc()" : "malloc(), calloc() or new[]");
	patch_comment(patch, c_statement_start(name),
		      "/* Keeps other threads' blocks off this one's cache lines. */");
	return true;
}
