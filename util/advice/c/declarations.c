/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the text of a declaration, and aligns variables. */
#include "util/advice/c/c.h"

#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"

/* The last comma between declarators from @first up to @end. Those of templates are others. */
static const struct token *last_comma(const struct token *first, const struct token *end)
{
	const struct token *comma = NULL;
	int depth = 0;

	for (const struct token *token = first; token < end; token = token_after(token)) {
		depth = MAX(depth + token_is(token, "<") - token_is(token, ">"), 0);
		if (!depth && token_is(token, ","))
			comma = token;
	}
	return comma;
}

/* Brackets hold a declarator only as in (*name)(void); any others are a macro's. */
static const struct token *leave_declarator(const struct token *name)
{
	while (token_is(name->parent, "(") && token_is(name->parent + 1, "* &"))
		name = name->parent;
	return !name->parent || token_is(name->parent, "{") ? name : NULL;
}

const struct token *c_find_name(const struct source *source, const Dwarf_Die *die)
{
	g_autofree char *name = bare_name(die_string(die, DW_AT_name) ?: "");
	unsigned int line = die_declared(die).line;
	u64 column = die_number(die, DW_AT_decl_column, 0);
	const struct token *found = NULL;
	unsigned int count = 0;

	for (const struct token *token = source_last_mention(source, name); token;
	     token = token->namesake) {
		if (token->line != line || token->directive || token_is(token - 1, ". ->") ||
		    token_is(token - 1, "struct union enum class") != die_is_record(die))
			continue;
		if ((u64)(token->text - source_line_start(source, token->text)) + 1 == column)
			return token;
		/* clang gives no column. */
		if (!found || c_is_declarator(token) || !c_is_declarator(found)) {
			count = found && c_is_declarator(token) == c_is_declarator(found)
					? count + 1
					: 1;
			found = token;
		}
	}
	return count == 1 ? found : NULL;
}

static bool has_clear_start(const struct token *first, const struct token *name)
{
	for (const struct token *token = first; token < name; token = token_after(token))
		if (token->line != first->line)
			return token_is(first, "static struct union enum const volatile") ||
			       last_comma(first, token);
		else if (token_is(token, "{"))
			return true;
	return name->line == first->line || last_comma(first, name) ||
	       token_is(first, "static struct union enum const volatile");
}

bool c_find_declaration(struct sources *sources, struct catalog *catalog, const Dwarf_Die *die,
			struct declaration *declaration, GError **error)
{
	struct source_line place = die_declared(die);
	const struct source *source = sources_read(sources, place.path, &c_lexicon, error);
	const struct token *name, *outer, *first, *last;

	if (!source || !source_check_age(source, catalog, error))
		return false;
	name = c_find_name(source, die);
	outer = name ? leave_declarator(name) : NULL;
	last = outer ? token_find(outer, ";") : NULL;
	if (!token_is(last, ";")) {
		fail(error,
		     "%s:%u has no plain declaration of %s: a macro makes it, or the file has changed",
		     source->name, place.line, die_string(die, DW_AT_name) ?: "the member");
		return false;
	}
	first = c_statement_start(outer);
	*declaration = (struct declaration){
		.source = source,
		.name = name,
		.first = first,
		.last = last,
		.end = token_find(outer, ", ; = {"),
		.comma = last_comma(first, outer),
		.is_alone = !last_comma(first, last),
		.has_clear_start = first < outer && has_clear_start(first, outer),
	};
	return true;
}

/* The linker may gather the variables of a section into an array. */
static bool has_section(const struct declaration *declaration)
{
	for (const struct token *token = declaration->first; token < declaration->end; token++)
		if (token_is(token, "section __section__ __section"))
			return true;
	return false;
}

static bool align_variable(struct patch *patch, const struct data_object *object,
			   const Dwarf_Die *die, u32 line_size, GError **error)
{
	struct sources *sources = patch_sources(patch);
	g_autoptr(GPtrArray) files = NULL;
	struct declaration declaration;
	struct spelling spelling;

	if (die_number(die, DW_AT_alignment, 0) >= line_size ||
	    object->type->alignment >= line_size)
		return true;
	if (!c_find_declaration(sources, object->type->catalog, die, &declaration, error))
		return false;
	if (has_section(&declaration))
		return fail_at(error, declaration.name,
			       "puts %s in a section, where a gap may matter", object->name);
	files = c_read_files(sources, object->type->catalog, die, false, NULL);
	spelling = c_spelling(files, declaration.first, die, line_size);
	c_align(patch, &spelling, &declaration, object->type,
		"/* Starts a cache line, away from what other threads use. */");
	return true;
}

static bool align_variables(struct patch *patch, const struct plan_change *change, GError **error)
{
	for (guint i = 0; i < change->variables->len; i++)
		if (!align_variable(patch, change->variables->pdata[i], variable_die(change, i),
				    change->line_size, error))
			return false;
	return true;
}

const struct editor c_editor = { {
	[CHANGE_STRUCT] = c_lay_out_struct,
	[CHANGE_ELEMENTS] = c_pad_elements,
	[CHANGE_BLOCKS] = c_space_blocks,
	[CHANGE_VARIABLES] = align_variables,
} };
