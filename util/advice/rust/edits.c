/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The editor of Rust. Its debug information gives types no place, so a struct is the one in its
 * crate with the same name and fields.
 */
#include "util/advice/rust/rust.h"

#include "util/program/symbols/die.h"
#include "util/program/types/catalog.h"

#define WRAPPER "LineAligned"

static const char *skip_raw_string(const char *text)
{
	const char *marks = text + (*text == 'b' || *text == 'c') + 1, *end;
	g_autofree char *closing = NULL;
	size_t count;

	if (marks[-1] != 'r' || marks[count = strspn(marks, "#")] != '"')
		return NULL;
	closing = g_strdup_printf("\"%.*s", (int)count, marks);
	end = strstr(marks + count + 1, closing);
	return end ? end + strlen(closing) : strchr(text, '\0');
}

static const struct lexicon lexicon = { .comments_nest = true,
					.has_lifetimes = true,
					.skip_raw_string = skip_raw_string };

/* The names (const struct token *) before the colons in the braces at @open. */
static GPtrArray *read_fields(const struct token *open)
{
	GPtrArray *names = g_ptr_array_new();

	for (const struct token *token = open + 1; token->parent == open;
	     token = token_after(token))
		if (token_is(token + 1, ":") && token->kind == TOKEN_WORD)
			g_ptr_array_add(names, (void *)token);
	return names;
}

static bool has_fields(const struct token *open, const struct type *type)
{
	g_autoptr(GPtrArray) names = read_fields(open);

	if (token_is(open, "("))
		return !g_strcmp0(type->members->name, "__0");
	for (guint i = 0; i < names->len; i++)
		if (i >= type->nr_members || !token_is(names->pdata[i], type->members[i].name))
			return false;
	return names->len == type->nr_members;
}

struct definition {
	const struct token *keyword, *open;
};

static bool find_definition(struct members *members, const GPtrArray *files, const char *name,
			    struct definition *found, GError **error)
{
	for (guint i = 0; i < files->len; i++) {
		for_each_token(token, (const struct source *)files->pdata[i])
		{
			const struct token *open;

			if (!token_is(token, "struct") || !token_is(token + 1, name))
				continue;
			open = token_find(token, "{ ( ;");
			if (!open->partner || !has_fields(open, members->layout->type))
				continue;
			if (found->open) {
				fail(error, "its crate defines %s more than once", name);
				return false;
			}
			*found = (struct definition){ token, open };
			members->source = files->pdata[i];
		}
	}
	if (!found->open)
		fail(error, "its crate has no struct %s with the recorded fields", name);
	return found->open;
}

/* Only repr(C) keeps the fields in their order, and so the padding between them. */
static bool add_representation(const struct members *members, const struct token *keyword,
			       GError **error)
{
	const struct struct_layout *layout = members->layout;
	const struct token *item = rust_with_visibility(keyword);
	g_autofree char *indent = source_indent(members->source, item);
	g_autoptr(GString) list = g_string_new(NULL);

	if (rust_has_attribute(item, "repr", "packed transparent"))
		return fail(error, "the repr of %s allows no other", members->name);
	if ((layout->parts_members || layout->end_padding) &&
	    !rust_has_attribute(item, "repr", "C"))
		g_string_append(list, "C");
	if (layout->is_aligned && layout->type->alignment < layout->line_size)
		g_string_append_printf(list, "%salign(%u)", list->len ? ", " : "",
				       layout->line_size);
	if (list->len && !layout->parts_members && !layout->end_padding)
		patch_comment(members->patch, item,
			      "// Keeps the next object off these cache lines.");
	if (list->len && source_starts_line(members->source, item))
		patch_insert(members->patch, members->source, item->text, "#[repr(%s)]\n%s",
			     list->str, indent);
	else if (list->len)
		patch_insert(members->patch, members->source, item->text, "#[repr(%s)] ",
			     list->str);
	return true;
}

/* Whether `Self` at @token means the struct @name. */
static bool is_self(const struct token *token, const char *name)
{
	for (const struct token *open = token->parent; open; open = open->parent) {
		const struct token *head = open, *target = NULL;
		int depth = 0;

		while (head[-1].kind != TOKEN_EDGE && !token_is(head - 1, "; { }"))
			head--;
		head = token_find(head, "impl fn {");
		if (!token_is(head, "impl"))
			continue;
		for (; head < open && !token_is(head, "where"); head = token_after(head)) {
			depth += token_is(head, "<") - token_is(head, ">");
			if (!depth && head->kind == TOKEN_WORD)
				target = head;
		}
		return token_is(target, name);
	}
	return false;
}

/* Whether the braces at @open list fields, rather than hold the body of a function or an impl. */
static bool lists_fields(const struct token *open)
{
	const struct token *before = open - 2;

	while (token_is(before, "::") && before[-1].kind != TOKEN_EDGE)
		before -= 2;
	return open->partner && !token_is(before, "struct impl for ->") &&
	       open[1].kind == TOKEN_WORD && token_is(open + 2, ": , }");
}

/* It may lie within another, as in `Some(Stats { a, b }) =>`. */
static bool is_pattern(const struct token *open)
{
	for (; open && open->partner; open = open->parent) {
		bool is_inner = token_is(open->parent, "( [") ||
				(token_is(open->parent, "{") && lists_fields(open->parent));

		if (token_is(open->partner + 1, "= => : in if |") || token_is(open - 2, "let") ||
		    (token_is(open - 1, "!") && token_is(open - 2, "matches")))
			return true;
		if (!is_inner)
			break;
	}
	return false;
}

/* Unlike a variant or a struct of another module that has the same name. */
static bool lists_all_fields(const struct token *open, const struct type *type)
{
	for (size_t i = 0; i < type->nr_members; i++)
		if (!type->members[i].name ||
		    !token_is(token_find(open + 1, type->members[i].name), type->members[i].name))
			return false;
	return !(token_is(open - 2, "::") && g_ascii_isupper(*open[-3].text));
}

static bool extend_literal(const struct members *members, const struct source *source,
			   const struct token *open, const GPtrArray *values, GError **error)
{
	const struct token *close = open->partner, *last = close - 1;
	g_autofree char *indent = source_indent(source, open + 1);
	bool has_rows = source_starts_line(source, close) && token_is(last, ",");

	for (const struct token *token = open + 1; token < close; token = token_after(token))
		if (token_is(token, "..") && token_is(token - 1, ","))
			return true;
	if (is_pattern(open))
		return fail(error, "%s:%u matches every field of %s", source->name, open->line,
			    members->name);
	if (!lists_all_fields(open, members->layout->type))
		return fail_at(error, open, "may make another %s", members->name);
	for (guint i = 0; i < values->len; i++) {
		const char *value = values->pdata[i];

		if (has_rows)
			patch_insert(members->patch, source, source_line_start(source, close->text),
				     "%s%s,\n", indent, value);
		else
			patch_insert(members->patch, source, token_end(last - token_is(last, ",")),
				     ", %s", value);
	}
	return true;
}

static bool extend_literals(const struct members *members, const GPtrArray *files, const char *name,
			    const GPtrArray *values, GError **error)
{
	for (guint i = 0; i < files->len; i++) {
		for_each_token(token, (const struct source *)files->pdata[i])
		{
			if (token_is(token, name) && token_is(token + 1, "::") &&
			    token_is(token + 2, "<") && token_is(token_find(token, "{ ( ;"), "{"))
				return fail_at(error, token, "makes a %s with explicit parameters",
					       name);
			if (token_is(token + 1, "{") && lists_fields(token + 1) &&
			    (token_is(token, name) ||
			     (token_is(token, "Self") && is_self(token, name))) &&
			    !extend_literal(members, files->pdata[i], token + 1, values, error))
				return false;
		}
	}
	return true;
}

/* Returns its declaration, and adds its value in a literal to @values. */
static char *spell_padding(const struct token *model, const char *place, const char *member,
			   u64 size, GPtrArray *values)
{
	const struct token *visibility = rust_with_visibility(model);
	u64 words = size / sizeof(u64);

	g_ptr_array_add(values,
			g_strdup_printf("_pad_%s%s: [0; %" PRIu64 "]", place, member, words));
	return g_strdup_printf("%.*s_pad_%s%s: [u64; %" PRIu64 "],",
			       (int)(model->text - visibility->text), visibility->text, place,
			       member, words);
}

static bool pad_fields(struct members *members, const struct token *open, GPtrArray *values,
		       GError **error)
{
	const struct struct_layout *layout = members->layout;
	g_autoptr(GPtrArray) names = read_fields(open);

	members_start(members);
	for (guint i = 0; i < names->len; i++)
		members->texts[i].first =
			rust_with_attributes(rust_with_visibility(names->pdata[i]));
	if (!token_is(open->partner - 1, ",") && layout->end_padding)
		return fail(error, "the last field of %s has no comma", members->name);
	for (guint i = 0; i < names->len; i++) {
		const struct member_place *placement = &layout->placements[i];

		if (placement->avoids)
			members_text(members, placement)->padding = spell_padding(
				names->pdata[placement->member - layout->type->members], "before_",
				placement->member->name, placement->padding, values);
	}
	if (layout->end_padding) {
		const struct token *last = names->pdata[names->len - 1];
		g_autofree char *padding =
			spell_padding(last, "at_end", "", layout->end_padding, values);

		members_pad_end(members, last, open->partner, padding);
	}
	members_rewrite(members);
	return true;
}

/* Tests, examples and the other crates of a workspace may all use a public struct. */
static char *find_workspace(const struct source *source)
{
	g_autofree char *crate = find_folder_with(source->path, "lib.rs") ?: find_folder_with(source->path, "main.rs") ?: g_path_get_dirname(source->path);
	g_autofree char *file = g_build_filename(crate, "lib.rs", NULL);
	char *folder = NULL;

	for (char *outer; (outer = find_folder_with(folder ?: file, "Cargo.toml")); folder = outer)
		g_free(folder);
	return folder ?: g_strdup(crate);
}

/* Whether any code in @workspace may print a value by its Debug, other than in a panic. */
static bool uses_debug(struct patch *patch, const char *workspace)
{
	g_autoptr(GPtrArray) files = sources_read_folder(
		patch_sources(patch), workspace, language_rust.suffixes,
		LIST("?}", "dbg!", "tracing", "fmt(", "debug_", "dyn Debug", "::Debug"), &lexicon,
		NULL);

	return !files || files->len;
}

static bool lay_out_struct(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct struct_layout *layout = &change->layout;
	AUTO_MEMBERS struct members members = { patch,		 NULL,	layout,
						change->subject, "// ", .comment_end = "" };
	g_autofree char *name = bare_name(change->subject);
	g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) crate =
		sources_read_folder(patch_sources(patch), type_home(layout->type, change->subject),
				    language_rust.suffixes, LIST(name), &lexicon, error);
	AUTO_TYPE_MENTIONS struct type_mentions mentions = { 0 };
	g_autofree char *workspace = NULL;
	struct definition found = { 0 };
	const struct token *item;

	if (!crate || !find_definition(&members, crate, name, &found, error) ||
	    !source_check_age(members.source, layout->type->catalog, error))
		return false;
	item = rust_with_visibility(found.keyword);
	workspace = find_workspace(members.source);
	if (!type_mentions_find(&mentions, patch_sources(patch),
				&(struct mentions_query){
					layout->type, name, workspace, language_rust.suffixes,
					&lexicon, "fn",
					layout->size - MIN(layout->size, layout->type->size) },
				error) ||
	    !rust_check_layout_is_free(&mentions, item, name, error) ||
	    !add_representation(&members, found.keyword, error))
		return false;
	if (!layout->parts_members && !layout->end_padding)
		return true;
	if (token_is(found.open, "("))
		return fail(error, "padding would renumber the fields of %s", change->subject);
	return rust_check_fields_are_free(&mentions, item, name, uses_debug(patch, workspace),
					  error) &&
	       pad_fields(&members, found.open, values, error) &&
	       extend_literals(&members, mentions.files, name, values, error);
}

/* As in `use crate::counts::{HITS, MISSES};`. After `as` it could not be followed. */
static bool is_imported(const struct token *name)
{
	const struct token *token = name;

	while (token_is(token->parent, "{") && token_is(token->parent - 1, "::"))
		token = token->parent;
	while (token_is(token - 1, "::"))
		token -= 1 + !token_is(token - 2, "use");
	return token_is(token - 1, "use") && token_is(name + 1, "; , }");
}

/* The wrapper derefs to the static, which serves for calls of methods and for references. */
static bool check_uses(const GPtrArray *files, const struct token *own, const char *name,
		       GError **error)
{
	g_autofree char *captured = g_strconcat("{", name, NULL);

	if (token_is(token_find(rust_with_attributes(rust_with_visibility(own - 1)) + 2,
				"no_mangle export_name link_section unsafe ]"),
		     "no_mangle export_name link_section unsafe"))
		return fail_at(error, own, "exports %s", name);
	for (guint i = 0; i < files->len; i++) {
		const struct source *source = files->pdata[i];

		for_each_token(token, source)
		{
			bool calls_method = token_is(token + 1, ".") && token[2].kind == TOKEN_WORD;

			if (token->kind == TOKEN_LITERAL &&
			    g_strstr_len(token->text, token->length, captured))
				return fail_at(error, token, "formats %s", name);
			if (token_is(token, WRAPPER))
				return fail(error, "%s has a " WRAPPER " already", source->name);
			if (token != own && token_is(token, name) && !calls_method &&
			    !is_imported(token))
				return fail(error, "%s:%u uses %s other than by its methods",
					    source->name, token->line, name);
		}
	}
	return true;
}

/* A private static is seen only in its module's folder, and a public one anywhere. */
static bool check_public_uses(struct patch *patch, const struct token *own, const char *name,
			      GError **error)
{
	g_autofree char *workspace = NULL;
	g_autoptr(GPtrArray) files = NULL;

	if (rust_with_visibility(own - 1) == own - 1)
		return true;
	workspace = find_workspace(own->source);
	files = sources_read_folder(patch_sources(patch), workspace, language_rust.suffixes,
				    LIST(name), &lexicon, error);
	return files && check_uses(files, own, name, error);
}

static void define_wrapper(struct patch *patch, const struct source *source,
			   const struct token *keyword, u32 line_size)
{
	const struct token *item = rust_with_attributes(rust_with_visibility(keyword));
	g_autofree char *indent = source_indent(source, item), *newline = NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text,
			"/// Gives a value cache lines of its own.\n#[repr(align(%u))]\n"
			"pub struct " WRAPPER "<T>(T);\n"
			"impl<T> core::ops::Deref for " WRAPPER "<T> {\n    type Target = T;\n"
			"    fn deref(&self) -> &T {\n        &self.0\n    }\n}",
			line_size);
	newline = g_strconcat("\n", indent, NULL);
	g_string_replace(text, "\n", newline, 0);
	patch_insert(patch, source,
		     source_starts_line(source, item) ? source_above_comment(source, item)
						      : item->text,
		     "%s%s\n\n", indent, text->str);
}

static const struct token *find_static(const struct source *source, const Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_name);
	unsigned int line = die_declared(die).line;

	for_each_token(token, source)
	{
		if (token->line == line && token_is(token, name) && token_is(token - 1, "static") &&
		    token_is(token + 1, ":") && token_is(token_find(token, "= ;"), "=") &&
		    token_is(token_find(token, ";"), ";"))
			return token;
	}
	return NULL;
}

/* A static has no alignment but its type's, so each is wrapped in one. */
static bool align_variables(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct data_object *object = change->variables->pdata[0];
	const char *path = object->declared.path;
	const struct source *source = sources_read(patch_sources(patch), path, &lexicon, error);
	g_autofree char *folder = source ? g_path_get_dirname(source->path) : NULL;
	g_autoptr(GPtrArray) files = NULL;
	const struct token *first = NULL;

	if (!source || !source_check_age(source, object->type->catalog, error))
		return false;
	files = sources_read_folder(patch_sources(patch), folder, language_rust.suffixes, LIST(""),
				    &lexicon, error);
	for (guint i = 0; files && i < change->variables->len; i++) {
		const Dwarf_Die *die = variable_die(change, i);
		const struct token *name = find_static(source, die), *equals;

		if (!name || die_declared(die).path != path ||
		    (first && first->parent != name->parent))
			return fail(error, "they are not plain statics of one module");
		if (!check_uses(files, name, die_string(die, DW_AT_name), error) ||
		    !check_public_uses(patch, name, die_string(die, DW_AT_name), error))
			return false;
		first = first && first < name ? first : name;
		equals = token_find(name, "=");
		patch_insert(patch, source, name[2].text, WRAPPER "<");
		patch_insert(patch, source, token_end(equals - 1), ">");
		patch_insert(patch, source, equals[1].text, WRAPPER "(");
		patch_insert(patch, source, token_find(name, ";")->text, ")");
	}
	if (first)
		define_wrapper(patch, source, first - 1, change->line_size);
	return files;
}

const struct editor rust_editor = { {
	[CHANGE_STRUCT] = lay_out_struct,
	[CHANGE_VARIABLES] = align_variables,
} };
