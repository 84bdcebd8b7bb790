/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changes a call of malloc(), calloc() or new[], so that its blocks share no line. */
#include "util/advice/c/c.h"
#include "util/program/languages/language.h"
#include "util/program/symbols/die.h"

static const struct token *find_call(const struct source *source, unsigned int line)
{
	const struct token *found = NULL;

	for_each_token(token, source)
	{
		if (token->line != line || token->in_directive || token_is(token - 1, ". ->") ||
		    !(token_is(token, "new") || (token_is(token, "malloc calloc") &&
						 token_is(token + 1, "(") && token[1].partner)))
			continue;
		if (found)
			return NULL;
		found = token;
	}
	return found;
}

/* Adds @term to the expression from @first to @last. */
static void add_to(struct patch *patch, const struct source *source, const struct token *first,
		   const struct token *last, const char *before, u64 term, const char *after)
{
	bool binds_loosely = token_find(first, "< > & | ^ ? = ==") <= last;

	patch_insert(patch, source, first->text, "%s%s", before, binds_loosely ? "(" : "");
	patch_insert(patch, source, token_end(last), "%s + %" PRIu64 "%s", binds_loosely ? ")" : "",
		     term, after);
}

/* Older C does not declare it, and clang calls every later standard C99. */
static bool has_aligned_alloc(const struct touching_blocks *blocks, const struct token *name)
{
	int code = die_language_code(blocks->near);

	return !token_is(name - 1, "::") && code != DW_LANG_C && code != DW_LANG_C89 &&
	       code != DW_LANG_C99;
}

static void edit_malloc(struct patch *patch, const struct source *source,
			const struct touching_blocks *blocks, const struct token *name,
			u32 line_size)
{
	const struct token *last = name[1].partner - 1;
	g_autofree char *before = g_strdup_printf("%u, (", line_size);
	g_autofree char *after = g_strdup_printf(") / %u * %u", line_size, line_size);

	if (!has_aligned_alloc(blocks, name)) {
		add_to(patch, source, name + 2, last, "", line_size, "");
		return;
	}
	patch_replace(patch, source, name->text, token_end(name), "aligned_alloc");
	add_to(patch, source, name + 2, last, before, line_size - 1, after);
}

/* Either argument may be the count. */
static bool edit_calloc(struct patch *patch, const struct source *source, const struct token *name,
			u64 extra)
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
		     u64 extra)
{
	const struct token *open = token_find(keyword, "[ ( { ; ,");

	if (!token_is(open, "[") || !open->partner || open->partner == open + 1)
		return false;
	add_to(patch, source, open + 1, open->partner - 1, "", extra, "");
	return true;
}

bool c_space_blocks(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct touching_blocks *blocks = &change->blocks;
	const struct type *element = blocks->object->type;
	u32 line_size = change->line_size;
	u64 extra = (line_size + element->size - 1) / MAX(element->size, 1);
	const struct source *source;
	const struct token *name;

	if (!blocks->call.source.path)
		return fail(error, "it is not known where it is allocated; 'record --alloc' tells");
	source = sources_read(patch_sources(patch), blocks->call.source.path, &c_lexicon, error);
	if (!source || !source_check_age(source, element->catalog, error))
		return false;
	name = find_call(source, blocks->call.source.line);
	if (blocks->must_align && !(token_is(name, "malloc") && has_aligned_alloc(blocks, name)))
		return fail(error, "%s:%u has no plain call of malloc() to align", source->name,
			    blocks->call.source.line);
	if (token_is(name, "malloc")) {
		edit_malloc(patch, source, blocks, name, line_size);
		return true;
	}
	if ((token_is(name, "calloc") && edit_calloc(patch, source, name, extra)) ||
	    (token_is(name, "new") && edit_new(patch, source, name, extra)))
		return true;
	return fail(error, "%s:%u has no single plain call of malloc(), calloc() or new[]",
		    source->name, blocks->call.source.line);
}
