/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Alignment, written as the build's standard allows and as the project itself would. */
#include "util/advice/c/c.h"

#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"

struct search {
	const GPtrArray *files;
	const struct token *place;
	GHashTable *visited; /* files */
	struct spelling *spelling;
};

static const char *find_keyword(const Dwarf_Die *die)
{
	int code = die_language_code(die);

	/* Compilers give C++98 this code, and later standards theirs. */
	if (die_is_cxx(die))
		return code == DW_LANG_C_plus_plus ? NULL : "alignas";
	/*
	 * clang before 16 calls every standard C99. C++ may include a header, and has no _Alignas.
	 */
	if (code == DW_LANG_C || code == DW_LANG_C89 || code == DW_LANG_C99 ||
	    !matches_any(language_c.suffixes, die_declared(die).path))
		return NULL;
	return "_Alignas";
}

/* As in `#ifndef NAME`, `#define NAME`: either way it ends up defined. */
static bool is_guard(const struct token *arm)
{
	const struct token *defined;

	if (!token_is(arm + 1, "ifndef") || arm[2].directive != arm)
		return false;
	defined = arm + 3;
	return token_is(defined, "#") && token_is(defined + 1, "define") &&
	       defined[2].namesake == arm + 2;
}

/* Whether every configuration that comes to the file of @token has that, or its like. */
static bool is_unconditional(const struct token *token)
{
	const struct token *arm = c_arm(token);

	if (arm && token_is(arm + 1, "else") && c_defines_macro(token) && token->namesake &&
	    c_defines_macro(token->namesake) && token->namesake > c_first_arm(arm))
		arm = c_arm(c_first_arm(arm));
	while (arm && is_guard(arm))
		arm = c_arm(arm);
	return !arm;
}

static bool is_line_size(const struct spelling *spelling, const struct token *value)
{
	g_autofree char *word = tokens_text(value, value);
	const struct token *name = source_last_mention(value->source, word);

	if (spelling->constant && token_is(spelling->constant, word))
		return true;
	while (name && !c_defines_macro(name))
		name = name->namesake;
	return token_number(name ? c_macro_body(name) : value) == spelling->line_size;
}

/* The body must ask for that alignment, and for nothing else, such as a section. */
static bool annotates_line(const struct spelling *spelling, const struct token *macro)
{
	g_autofree char *name = g_ascii_strdown(macro->text, macro->length);
	const struct token *body = c_macro_body(macro), *word = body;

	if (!matches_any(LIST("*cache*", "*line*"), name) || c_parameters(macro) ||
	    !token_is(body, "__attribute__ alignas _Alignas") ||
	    c_skip(c_after(body))->kind != TOKEN_EDGE)
		return false;
	while (token_is(word, "__attribute__ ("))
		word++;
	return token_is(word, "aligned __aligned__ alignas _Alignas") && token_is(word + 1, "(") &&
	       word[1].partner && !token_is(word[1].partner + 1, ",") &&
	       is_line_size(spelling, word + 2);
}

/* A C++ constant, in a scope that is open at @place. */
static bool is_visible_constant(const struct token *name, const struct token *place)
{
	const struct token *scope = place->parent;

	while (scope && scope != name->parent)
		scope = scope->parent;
	return scope == name->parent && token_is(name + 1, "=") &&
	       token_is(token_find(c_statement_start(name), "constexpr ="), "constexpr");
}

static void consider(const struct search *search, const struct token *name)
{
	struct spelling *spelling = search->spelling;

	if (c_defines_macro(name) && annotates_line(spelling, name) && is_unconditional(name))
		spelling->annotation = name;
	if ((c_defines_macro(name)     ? token_number(c_macro_body(name))
	     : token_is(name + 1, "=") ? token_number(name + 2)
				       : 0) == spelling->line_size &&
	    names_line_size(name) &&
	    (c_defines_macro(name) || is_visible_constant(name, search->place)) &&
	    is_unconditional(name))
		spelling->constant = name;
}

/* Reads as the preprocessor would, up to the place. */
static void search_file(const struct search *search, const struct source *source)
{
	if (!g_hash_table_add(search->visited, (void *)source))
		return;
	for_each_token(token, source)
	{
		const struct source *header =
			search->files ? c_included_file(search->files, token) : NULL;

		if (token == search->place)
			return;
		if (header && is_unconditional(token))
			search_file(search, header);
		else if (token->kind == TOKEN_WORD)
			consider(search, token);
	}
}

struct spelling c_spelling(const GPtrArray *files, const struct token *place, const Dwarf_Die *die,
			   u32 line_size)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	struct spelling spelling = { line_size, find_keyword(die), NULL, NULL };

	search_file(&(struct search){ files, place, visited, &spelling }, place->source);
	return spelling;
}

static char *spell_plainly(const struct spelling *spelling, const char *keyword,
			   const struct type *type)
{
	/* The keyword may not ask for less than the type has. */
	g_autofree char *size = spell_padding_size(
		spelling->constant, MAX(spelling->line_size, type->alignment), spelling->line_size);

	return keyword ? g_strdup_printf("%s(%s)", keyword, size)
		       : g_strdup_printf("__attribute__((aligned(%s)))", size);
}

char *c_spell_alignment(const struct spelling *spelling, const struct type *type)
{
	g_autofree char *text = spelling->annotation && type->alignment <= spelling->line_size
					? tokens_text(spelling->annotation, spelling->annotation)
					: spell_plainly(spelling, spelling->keyword, type);

	return g_strconcat(text, " ", NULL);
}

void c_align(struct patch *patch, const struct spelling *spelling,
	     const struct declaration *declaration, const struct type *type, const char *comment)
{
	bool follows_name = !g_strcmp0(spelling->keyword, "alignas");
	g_autofree char *text = NULL;

	if (declaration->is_alone && declaration->has_clear_start &&
	    !token_is(declaration->first, "template extern __extension__ [")) {
		text = c_spell_alignment(spelling, type);
		patch_comment(patch, declaration->first, comment);
		patch_insert(patch, declaration->source, declaration->first->text, "%s", text);
		return;
	}
	/* After a declarator, it holds for that name alone. */
	text = spell_plainly(spelling, follows_name ? spelling->keyword : NULL, type);
	patch_comment(patch, declaration->name, comment);
	patch_insert(patch, declaration->source,
		     token_end(follows_name ? declaration->name : declaration->end - 1), " %s",
		     text);
}
