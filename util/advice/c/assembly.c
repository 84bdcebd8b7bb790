/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assembly that names a variable has its offsets as plain numbers, which no edit can follow. */
#include "util/advice/c/c.h"

#include "util/program/symbols/die.h"

/* %[name] is an operand, which the compiler fills in. */
static bool literal_names(const struct token *literal, const char *name)
{
	g_autofree char *text = tokens_text(literal, literal);
	g_autofree char *word = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf("(?<!%%\\[)\\b%s\\b", word);

	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* The string with @name in the asm statement, the attribute or the call at @keyword; or NULL. */
static const struct token *find_in_statement(const struct token *keyword, const char *name)
{
	const struct token *open = token_find(keyword, "( ;");

	for (const struct token *token = open + 1;
	     token_is(open, "(") && token < open->partner && !token_is(token, ": ::"); token++)
		if (token->kind == TOKEN_LITERAL && literal_names(token, name))
			return token;
	return NULL;
}

static const struct token *find_inline(const struct source *source, const char *name)
{
	const struct token *found = NULL;

	for (const char *const *word =
		     LIST("asm", "__asm", "__asm__", "alias", "__alias__", "dlsym");
	     *word; word++)
		for (const struct token *keyword = source_last_mention(source, *word);
		     keyword && !found; keyword = keyword->namesake)
			found = find_in_statement(keyword, name);
	return found;
}

/* The debug information lists a file of assembly only if that was built with it, and has code. */
static const struct token *find_in_project(struct sources *sources, const GPtrArray *files,
					   const char *name)
{
	g_autofree char *project = c_find_project(files);
	g_autoptr(GPtrArray) assembly = sources_read_folder(
		sources, project, LIST("*.S", "*.s", "*.asm"), LIST(name), &c_lexicon, NULL);
	g_autoptr(GPtrArray) uses = assembly ? sources_find(assembly, name) : NULL;

	return uses && uses->len ? uses->pdata[0] : NULL;
}

bool c_check_no_assembly(struct sources *sources, const GPtrArray *files, const Dwarf_Die *variable,
			 GError **error)
{
	const char *name = die_string(variable, DW_AT_name);
	const struct token *use = NULL;

	for (guint i = 0; !use && i < files->len; i++)
		use = find_inline(files->pdata[i], name);
	if (!use && die_flag(variable, DW_AT_external))
		use = find_in_project(sources, files, name);
	return !use || fail_at(error, use, "names %s in assembly, or as a symbol", name);
}
