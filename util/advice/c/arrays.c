/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns `long hits[4]` into an array of aligned structs, and each `hits[i]` into `hits[i].value`.
 */
#include "util/advice/c/c.h"
#include "util/program/languages/language.h"
#include "util/program/symbols/die.h"
#include "util/program/types/homes.h"

struct array_edit {
	struct patch *patch;
	struct declaration declaration;
	const char *name;
	int rank;
	bool is_member, is_cxx;
	/* &hits[0] may stand for the whole array, unless other elements are pointed at as well. */
	const struct token *first_pointed_at;
	bool others_pointed_at;
};

static bool is_zero_initializer(const struct token *token)
{
	token += token_is(token, "=");
	if (!token_is(token, "{"))
		return token_is(token, ";");
	return token_is(token + 1, "}") || (token_is(token + 1, "0") && token_is(token + 2, "}"));
}

/* The first token of the elements' type, after `static` and the array's own alignment. */
static const struct token *find_element_type(const struct declaration *declaration)
{
	const struct token *first = declaration->first;

	while (token_is(first, "static inline mutable alignas _Alignas __attribute__"))
		first = token_is(first + 1, "(") ? token_after(first + 1) : first + 1;
	return first < declaration->name &&
			       token_find(first, "( { static extern thread_local _Thread_local "
						 "__thread") > declaration->name
		       ? first
		       : NULL;
}

static bool wrap_declaration(struct array_edit *edit, const Dwarf_Die *array, u32 line_size,
			     GError **error)
{
	const struct declaration *declaration = &edit->declaration;
	const struct token *name = declaration->name, *type = find_element_type(declaration);
	const struct token *initializer =
		token_is(declaration->end, "=") ? declaration->end + 1 : declaration->end;
	g_autofree char *alignment = c_alignment(array, line_size);

	for (const struct token *token = name + 1; token_is(token, "["); token = token_after(token))
		edit->rank++;
	if (!type || !edit->rank || !declaration->is_alone || !declaration->has_clear_start ||
	    token_is(name - 1, "::") || token_is(name + 2, "]") ||
	    !is_zero_initializer(declaration->end))
		return fail(error, "%s:%u declares more than a plain array",
			    declaration->source->name, name->line);
	patch_insert(edit->patch, declaration->source, type->text, "struct { %s", alignment);
	patch_insert(edit->patch, declaration->source, name->text, "value; } ");
	/* In C++, { 0 } would now lack braces. */
	if (edit->is_cxx && token_is(initializer + 1, "0") && token_is(initializer, "{"))
		patch_replace(edit->patch, declaration->source, token_end(initializer),
			      initializer[2].text, "%s", "");
	return true;
}

/* Whether the word at @use can only be the array, and not another thing that is declared there. */
static bool is_the_array(const struct array_edit *edit, const struct token *use)
{
	const struct token *before = use - 1;

	if (token_is(before, ". ->"))
		return edit->is_member;
	if (edit->is_member && !edit->is_cxx)
		return false;
	if (before->in_directive && !use->in_directive)
		return true;
	if (before->kind == TOKEN_WORD)
		return token_is(before, "return else do");
	return !token_is(before, "* , > }") || token_is(use->parent, "( [") ||
	       token_find(c_statement_start(use), "= return") < use ||
	       c_statement_start(use) == use;
}

static bool adapt_use(struct array_edit *edit, const struct source *source, const struct token *use,
		      GError **error)
{
	const struct token *next = use + 1, *start = use;
	int rank = 0;

	for (; rank < edit->rank && token_is(next, "[") && next->partner; next = token_after(next))
		rank++;
	if (rank < edit->rank || !is_the_array(edit, use) ||
	    (use->in_directive && token_find(use + 2, ":") < next))
		return fail(error, "%s:%u uses %s other than by index", source->name, use->line,
			    edit->name);
	while (token_is(start - 1, ". ->"))
		start -= 2;
	if (token_is(start - 1, "&") && token_is(use + 2, "0") && token_is(use + 3, "]"))
		edit->first_pointed_at = use;
	else if (token_is(start - 1, "&"))
		edit->others_pointed_at = true;
	patch_insert(edit->patch, source, token_end(next - 1), ".value");
	return true;
}

bool c_pad_elements(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct divided_array *divided = &change->array;
	struct catalog *catalog = divided->element->catalog;
	const Dwarf_Die *array = &divided->die;
	struct array_edit edit = {
		.patch = patch,
		.name = die_string(array, DW_AT_name),
		.is_member = die_tag(array) == DW_TAG_member,
		.is_cxx = die_is_cxx(array),
	};
	g_autoptr(GPtrArray) files = NULL;

	if (!divided->declared || divided->declared->kind != TYPE_ARRAY ||
	    divided->element->kind == TYPE_ARRAY || divided->on_heap ||
	    !declaration_is_editable(catalog->dso, array))
		return fail(error, "the code that uses it must change too");
	if (!c_find_declaration(patch_sources(patch), catalog, array, &edit.declaration, error) ||
	    !wrap_declaration(&edit, array, change->line_size, error))
		return false;
	files = sources_read_users(patch_sources(patch), catalog, array,
				   die_flag(array, DW_AT_external), &c_lexicon, error);
	for (guint i = 0; files && i < files->len; i++) {
		const struct source *source = files->pdata[i];

		for_each_token(use, source)
		{
			if (use != edit.declaration.name && token_is(use, edit.name) &&
			    !adapt_use(&edit, source, use, error))
				return false;
		}
	}
	if (files && edit.first_pointed_at && !edit.others_pointed_at)
		return fail(error, "&%s[0] may stand for the whole array", edit.name);
	return files;
}
