/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/c/c.h"
#include "util/program/languages/language.h"
#include "util/program/symbols/die.h"

#define MAX_RAW_DELIMITER 16

static const char *skip_raw_string(const char *text)
{
	const char *quote = text + strspn(text, "uUL8"), *end;
	g_autofree char *closing = NULL;
	size_t length;

	if (strncmp(quote, "R\"", 2) != 0)
		return NULL;
	length = strcspn(quote + 2, "( \n");
	if (length > MAX_RAW_DELIMITER || quote[2 + length] != '(')
		return NULL;
	closing = g_strdup_printf(")%.*s\"", (int)length, quote + 2);
	end = strstr(quote, closing);
	return end ? end + strlen(closing) : strchr(text, '\0');
}

const struct lexicon c_lexicon = { .has_directives = true, .skip_raw_string = skip_raw_string };

const struct token *c_record_keyword(const struct token *open)
{
	for (const struct token *token = open - 1;
	     token->kind != TOKEN_EDGE && !token_is(token, "; { } = ("); token--) {
		if (token_is(token, "struct class union enum"))
			return token;
		if (!token_is(token, ")") || !token->partner)
			continue;
		token = token->partner;
		if (!token_is(token - 1, "__attribute__ alignas"))
			return NULL;
	}
	return NULL;
}

/* A type's body or an initializer goes on with the statement; a function's body ends one. */
static bool closes_part(const struct token *close)
{
	return close->partner && (!token_is(close, "}") || token_is(close + 1, ",") ||
				  c_record_keyword(close->partner));
}

const struct token *c_statement_start(const struct token *token)
{
	for (;;) {
		const struct token *before = token - 1;

		if (before->kind == TOKEN_EDGE || before->in_directive != token->in_directive ||
		    token_is(before, "; { ( [") ||
		    (token_is(before, ":") && token_is(before - 1, "public protected private")))
			return token;
		if (token_is(before, ") ] }") && !closes_part(before))
			return token;
		token = before->partner ?: before;
	}
}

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

static const struct token *find_name(const struct source *source, const Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_name);
	unsigned int line = die_declared(die).line;
	u64 column = die_number(die, DW_AT_decl_column, 0);
	const struct token *found = NULL;
	unsigned int count = 0;

	for_each_token(token, source)
	{
		if (token->line != line || token->in_directive || !token_is(token, name) ||
		    token_is(token - 1, "struct union enum class . ->"))
			continue;
		if ((u64)(token->text - source_line_start(source, token->text)) + 1 == column)
			return token;
		found = token;
		count++;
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
	name = find_name(source, die);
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

/* Compilers give C++98 this code, and later standards theirs. */
static bool has_alignas(const Dwarf_Die *die)
{
	return die_is_cxx(die) && die_language_code(die) != DW_LANG_C_plus_plus;
}

char *c_alignment(const Dwarf_Die *die, u32 alignment)
{
	/* C++ files may include a header of C's, but have no _Alignas. */
	bool is_c_file =
		!die_is_cxx(die) && matches_any(language_c.suffixes, die_declared(die).path);

	if (is_c_file || has_alignas(die))
		return g_strdup_printf("%s(%u) ", is_c_file ? "_Alignas" : "alignas", alignment);
	return g_strdup_printf("__attribute__((aligned(%u))) ", alignment);
}

void c_align_declarator(struct patch *patch, const struct declaration *declaration,
			const Dwarf_Die *die, u32 alignment)
{
	if (has_alignas(die) && !die_number(die, DW_AT_bit_size, 0))
		patch_insert(patch, declaration->source, token_end(declaration->name),
			     " alignas(%u)", alignment);
	else
		patch_insert(patch, declaration->source, token_end(declaration->end - 1),
			     " __attribute__((aligned(%u)))", alignment);
}

static bool align_variables(struct patch *patch, const struct plan_change *change, GError **error)
{
	u32 line_size = change->line_size;

	for (guint i = 0; i < change->variables->len; i++) {
		const struct data_object *object = change->variables->pdata[i];
		struct catalog *catalog = object->type->catalog;
		const Dwarf_Die *die = variable_die(change, i);
		g_autofree char *alignment = c_alignment(die, line_size);
		struct declaration declaration;

		if (die_number(die, DW_AT_alignment, 0) >= line_size ||
		    type_of(catalog, die)->alignment >= line_size)
			continue;
		if (!c_find_declaration(patch_sources(patch), catalog, die, &declaration, error))
			return false;
		if (declaration.is_alone && declaration.has_clear_start &&
		    !token_is(declaration.first, "template extern"))
			patch_insert(patch, declaration.source, declaration.first->text, "%s",
				     alignment);
		else
			c_align_declarator(patch, &declaration, die, line_size);
	}
	return true;
}

const struct editor c_editor = { {
	[CHANGE_STRUCT] = c_lay_out_struct,
	[CHANGE_ELEMENTS] = c_pad_elements,
	[CHANGE_BLOCKS] = c_space_blocks,
	[CHANGE_VARIABLES] = align_variables,
} };
