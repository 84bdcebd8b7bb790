/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changes a call of malloc(), calloc() or new[], so that its blocks share no line. */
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

/* Its free() would be handed a block of the C library's. */
static bool has_own_malloc(const GPtrArray *files)
{
	g_autoptr(GPtrArray) mentions = sources_find(files, "malloc");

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

/* The patch, and the files whose macros may be in the call. */
struct call_edit {
	struct patch *patch;
	const GPtrArray *files;
};

/* Adds @term to the expression from @first to @last. */
static void add_to(const struct call_edit *edit, const struct token *first,
		   const struct token *last, const char *before, const char *term,
		   const char *after)
{
	bool needs_brackets = binds_loosely(edit->files, first, last, 0);

	patch_insert(edit->patch, first->source, first->text, "%s%s", before,
		     needs_brackets ? "(" : "");
	patch_insert(edit->patch, first->source, token_end(last), "%s + %s%s",
		     needs_brackets ? ")" : "", term, after);
}

/* Older C does not declare it, and clang calls every later standard C99. */
static bool has_aligned_alloc(const struct touching_blocks *blocks, const struct token *name)
{
	int code = die_language_code(blocks->near);

	return !token_is(name - 1, "::") && code != DW_LANG_C && code != DW_LANG_C89 &&
	       code != DW_LANG_C99;
}

static void edit_malloc(const struct call_edit *edit, const struct token *name, const char *line,
			bool aligns)
{
	const struct token *last = name[1].partner - 1;
	g_autofree char *before = g_strdup_printf("%s, (", line);
	g_autofree char *after = g_strdup_printf(" - 1) / %s * %s", line, line);

	if (aligns)
		patch_replace(edit->patch, name->source, name->text, token_end(name),
			      "aligned_alloc");
	add_to(edit, name + 2, last, aligns ? before : "", line, aligns ? after : "");
}

/* Either argument may be the count. With a count of 1, the other is the size of the whole. */
static bool edit_calloc(const struct call_edit *edit, const struct token *name, const char *line,
			const char *extra)
{
	const struct token *comma = token_find(name + 2, ","), *last = name[1].partner - 1;

	if (!token_is(comma, ","))
		return false;
	if (token_is(name + 2, "1") && comma == name + 3)
		add_to(edit, comma + 1, last, "", line, "");
	else if (token_is(name + 2, "sizeof") && !token_is(comma + 1, "sizeof"))
		add_to(edit, comma + 1, last, "", extra, "");
	else
		add_to(edit, name + 2, comma - 1, "", extra, "");
	return true;
}

static bool edit_new(const struct call_edit *edit, const struct token *keyword, const char *extra)
{
	const struct token *open = token_find(keyword, "[ ( { ; ,");

	if (!token_is(open, "[") || !open->partner || open->partner == open + 1)
		return false;
	add_to(edit, open + 1, open->partner - 1, "", extra, "");
	return true;
}

/* More elements would be constructed and destroyed too, which only numbers do not notice. */
static bool edit_call(struct patch *patch, const struct plan_change *change,
		      const struct token *name, const GPtrArray *files)
{
	const struct touching_blocks *blocks = &change->blocks;
	const struct call_edit edit = { patch, files };
	const struct type *element = blocks->object->type;
	struct spelling spelling = c_spelling(files, name, blocks->near, change->line_size);
	g_autofree char *line =
		spell_padding_size(spelling.constant, change->line_size, change->line_size);
	g_autofree char *extra = g_strdup_printf(
		"%" PRIu64, (change->line_size + element->size - 1) / MAX(element->size, 1));
	bool aligns = token_is(name, "malloc") && has_aligned_alloc(blocks, name) &&
		      !has_own_malloc(files);

	if (blocks->must_align && !aligns)
		return false;
	if (token_is(name, "malloc")) {
		edit_malloc(&edit, name, line, aligns);
		return true;
	}
	return token_is(name, "calloc")
		       ? edit_calloc(&edit, name, line, extra)
		       : element->kind == TYPE_SCALAR && edit_new(&edit, name, extra);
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
	if (!name || !edit_call(patch, change, name, files))
		return fail(
			error, "%s:%u has no single plain call of %s", source->name, place->line,
			blocks->must_align ? "malloc() to align" : "malloc(), calloc() or new[]");
	patch_comment(patch, c_statement_start(name),
		      "/* Keeps other threads' blocks off this one's cache lines. */");
	return true;
}
