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

/* Adds @term to the expression from @first to @last. */
static void add_to(struct patch *patch, const struct source *source, const struct token *first,
		   const struct token *last, const char *before, const char *term,
		   const char *after)
{
	bool binds_loosely = token_find(first, "< > <= >= & && | || ^ ? = == !=") <= last;

	patch_insert(patch, source, first->text, "%s%s", before, binds_loosely ? "(" : "");
	patch_insert(patch, source, token_end(last), "%s + %s%s", binds_loosely ? ")" : "", term,
		     after);
}

/* Older C does not declare it, and clang calls every later standard C99. */
static bool has_aligned_alloc(const struct touching_blocks *blocks, const struct token *name)
{
	int code = die_language_code(blocks->near);

	return !token_is(name - 1, "::") && code != DW_LANG_C && code != DW_LANG_C89 &&
	       code != DW_LANG_C99;
}

static void edit_malloc(struct patch *patch, const struct token *name, const char *line,
			bool aligns)
{
	const struct token *last = name[1].partner - 1;
	g_autofree char *before = g_strdup_printf("%s, (", line);
	g_autofree char *after = g_strdup_printf(" - 1) / %s * %s", line, line);

	if (aligns)
		patch_replace(patch, name->source, name->text, token_end(name), "aligned_alloc");
	add_to(patch, name->source, name + 2, last, aligns ? before : "", line,
	       aligns ? after : "");
}

/* Either argument may be the count. */
static bool edit_calloc(struct patch *patch, const struct source *source, const struct token *name,
			const char *extra)
{
	const struct token *comma = token_find(name + 2, ","), *last = name[1].partner - 1;

	if (!token_is(comma, ","))
		return false;
	if (token_is(name + 2, "sizeof") && !token_is(comma + 1, "sizeof"))
		add_to(patch, source, comma + 1, last, "", extra, "");
	else
		add_to(patch, source, name + 2, comma - 1, "", extra, "");
	return true;
}

static bool edit_new(struct patch *patch, const struct source *source, const struct token *keyword,
		     const char *extra)
{
	const struct token *open = token_find(keyword, "[ ( { ; ,");

	if (!token_is(open, "[") || !open->partner || open->partner == open + 1)
		return false;
	add_to(patch, source, open + 1, open->partner - 1, "", extra, "");
	return true;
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
	bool aligns = token_is(name, "malloc") && has_aligned_alloc(blocks, name) &&
		      !has_own_malloc(files);

	if (blocks->must_align && !aligns)
		return false;
	if (token_is(name, "malloc")) {
		edit_malloc(patch, name, line, aligns);
		return true;
	}
	return token_is(name, "calloc")
		       ? edit_calloc(patch, name->source, name, extra)
		       : element->kind == TYPE_SCALAR && edit_new(patch, name->source, name, extra);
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
