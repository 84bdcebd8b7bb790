/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/c/c.h"
#include "util/advice/edit/members.h"
#include "util/program/languages/language.h"
#include "util/program/symbols/die.h"

/* How many typedefs of typedefs are followed. */
#define MAX_ALIASES 4
#define WORDS_A_ROW 8

struct struct_edit {
	struct members members;
	const struct token *open; /* the brace of the struct's body */
	bool may_be_positional;	  /* an initializer may count on the order of its members */
};

static bool find_member(const struct struct_edit *editor, const struct member *member,
			struct declaration *declaration, GError **error)
{
	const struct members *members = &editor->members;

	if (!c_find_declaration(patch_sources(members->patch), members->layout->type->catalog,
				&member->die, declaration, error))
		return false;
	if (!editor->open || declaration->last->parent == editor->open)
		return true;
	return fail(error, "%s is declared outside the body of %s", member->name, members->name);
}

static bool find_body(struct struct_edit *editor, GError **error)
{
	const struct struct_layout *layout = editor->members.layout;
	g_autoptr(GError) first_error = NULL;
	struct declaration declaration;

	for (size_t i = 0; i < layout->type->nr_members; i++) {
		const struct member *member = &layout->type->members[i];

		if (!member->name || die_flag(&member->die, DW_AT_artificial) ||
		    !find_member(editor, member, &declaration, first_error ? NULL : &first_error))
			continue;
		editor->members.source = declaration.source;
		editor->open = declaration.last->parent;
		if (editor->open && editor->open->partner)
			return true;
		editor->open = NULL;
	}
	fail(error, "%s",
	     first_error ? first_error->message : "its members have no place in the source");
	return false;
}

static bool is_assertion(const struct token *token)
{
	g_autofree char *word = g_ascii_strdown(token->text, token->length);

	return strstr(word, "assert") || strstr(word, "build_bug");
}

static bool check_size_is_free(const struct struct_edit *editor, GError **error)
{
	g_autofree char *name = bare_name(editor->members.name);

	for_each_token(token, editor->members.source)
	{
		if (!token_is(token, name) || !token->parent ||
		    !token_is(token->parent - 1, "sizeof offsetof"))
			continue;
		for (const struct token *open = token->parent; token_is(open, "(");
		     open = open->parent)
			if (is_assertion(open - 1))
				return fail(error, "%s:%u asserts the layout of %s",
					    editor->members.source->name, token->line,
					    editor->members.name);
	}
	return true;
}

static bool names_its_members(const struct token *open)
{
	if (token_is(open + 1, "{"))
		return names_its_members(open + 1);
	if (token_is(open + 1, "[") && token_is(token_after(open + 1), "=")) {
		const struct token *value = token_after(open + 1) + 1;

		return token_is(value, "{") && names_its_members(value);
	}
	return token_is(open + 1, ". }") || (token_is(open + 1, "0") && token_is(open + 2, "}"));
}

static bool is_used_positionally(const GPtrArray *files, const struct token *name, int depth);

/* Looks at the declarators from @token on, which follow the type. Doubt counts as yes. */
static bool declares_positionally(const GPtrArray *files, const struct token *token, int depth)
{
	const struct token *end = token_find(token, ";");
	bool is_typedef = token_is(c_statement_start(token), "typedef");

	if (token_is(token, ")"))
		return token_is(token + 1, "{") && !names_its_members(token + 1);
	if (token_is(token, "; *") || token_is(token->parent, "("))
		return false;
	if (token->in_directive || (token->parent && c_record_keyword(token->parent)))
		return true;
	for (; token < end; token = token_after(token)) {
		if (is_typedef && token->kind == TOKEN_WORD && token_is(token + 1, "; , [") &&
		    is_used_positionally(files, token, depth + 1))
			return true;
		/* What is neither braces nor a copy may be a macro for braces. */
		if (token_is(token, "=") &&
		    !(token_is(token + 1, "{") ? names_its_members(token + 1)
					       : token_is(token + 1, "*")))
			return true;
	}
	return false;
}

static bool is_used_positionally(const GPtrArray *files, const struct token *name, int depth)
{
	g_autofree char *word = tokens_text(name, name);
	bool is_tag = token_is(name - 1, "struct");

	if (depth > MAX_ALIASES)
		return true;
	for (guint i = 0; i < files->len; i++) {
		for_each_token(token, (const struct source *)files->pdata[i])
		{
			if (token != name && token_is(token, word) &&
			    is_tag == token_is(token - 1, "struct") &&
			    !token_is(token - 1, ". ->") &&
			    declares_positionally(files, token + 1, depth))
				return true;
		}
	}
	return false;
}

/* In C++, braces alone may make one, as in `return {1, 2}`. */
static bool may_be_positional(const struct struct_edit *editor)
{
	const struct type *type = editor->members.layout->type;
	const struct token *keyword = c_record_keyword(editor->open);
	g_autoptr(GPtrArray) files = NULL;

	if (die_is_cxx(&type->definition) || !keyword || keyword + 2 < editor->open)
		return true;
	files = sources_read_users(patch_sources(editor->members.patch), type->catalog,
				   &type->definition, false, &c_lexicon, NULL);
	return !files || declares_positionally(files, editor->open->partner + 1, 0) ||
	       (keyword + 1 < editor->open && is_used_positionally(files, keyword + 1, 0));
}

/* An initializer passes over bit fields without a name, whereas an array would take a value. */
static char *spell_padding(const struct struct_edit *editor, const struct member *before, u64 size)
{
	g_autofree char *indent = source_indent(editor->members.source, editor->open + 1);
	GString *text;

	if (!editor->may_be_positional)
		return g_strdup_printf("char %s%s[%" PRIu64 "];",
				       before ? "pad_before_" : "pad_at_end",
				       before ? before->name : "", size);
	text = g_string_new(size < sizeof(u64) ? "long long : 0" : "long long : 64");
	for (u64 word = 1; word < size / sizeof(u64); word++)
		if (word % WORDS_A_ROW)
			g_string_append(text, ", : 64");
		else
			g_string_append_printf(text, ";\n%slong long : 64", indent);
	g_string_append_c(text, ';');
	return g_string_free(text, false);
}

/* What all declarators of a statement have in common: `unsigned long` in `unsigned long *a, b`. */
static char *find_specifier(const struct struct_edit *editor, const struct declaration *declaration)
{
	const struct type *type = editor->members.layout->type;

	for (size_t i = 0; i < type->nr_members; i++) {
		struct declaration first;
		const struct token *end;

		if (!type->members[i].name ||
		    !find_member(editor, &type->members[i], &first, NULL) ||
		    first.last != declaration->last)
			continue;
		end = token_find(first.first, "* & ( {");
		if (first.comma || (end < first.name && !token_is(end, "* &")) ||
		    (end < first.name && token_find(first.first, "<") < end))
			return NULL;
		return tokens_text(first.first, MIN(end, first.name) - 1);
	}
	return NULL;
}

static bool split_statement(const struct struct_edit *editor, const struct member_place *placement,
			    const struct declaration *declaration, const char *padding,
			    GError **error)
{
	const struct token *comma = declaration->comma;
	g_autofree char *specifier = find_specifier(editor, declaration);
	g_autofree char *indent = source_indent(declaration->source, declaration->first);
	g_autofree char *comment = members_comment(&editor->members, placement);
	const char *gap = token_end(comma);

	if (!specifier || gap + strspn(gap, " \t\r\n") != comma[1].text)
		return fail(error, "%s:%u declares several members at once",
			    declaration->source->name, declaration->name->line);
	if (source_starts_line(declaration->source, declaration->first))
		patch_replace(editor->members.patch, declaration->source, comma->text,
			      comma[1].text, ";\n%s%s\n%s%s\n%s%s ", indent, comment, indent,
			      padding, indent, specifier);
	else
		patch_replace(editor->members.patch, declaration->source, comma->text,
			      comma[1].text, "; %s %s ", padding, specifier);
	return true;
}

static void align_member(const struct struct_edit *editor, const struct member_place *placement,
			 const struct declaration *declaration)
{
	const struct members *members = &editor->members;
	const struct member *member = placement->member;
	u32 alignment = MAX(members->layout->line_size, member->type->alignment);

	if (declaration->is_alone && declaration->has_clear_start && !member->bits)
		members_text(members, placement)->prefix = c_alignment(&member->die, alignment);
	else
		c_align_declarator(members->patch, declaration, &member->die, alignment);
}

static bool edit_member(const struct struct_edit *editor, const struct member_place *placement,
			bool starts_line, GError **error)
{
	struct member_text *text = members_text(&editor->members, placement);
	const struct member *member = placement->member;
	g_autofree char *padding = NULL;
	struct declaration declaration;

	if (!member->name)
		return fail(error, "a member of %s has no name to find it by",
			    editor->members.name);
	if (!find_member(editor, member, &declaration, error))
		return false;
	text->first = declaration.first;
	if (starts_line)
		align_member(editor, placement, &declaration);
	if (starts_line || !placement->avoids)
		return true;
	if (!declaration.has_clear_start)
		return fail(error, "it is unclear where the declaration of %s starts",
			    member->name);
	padding = spell_padding(editor, member, placement->padding);
	if (declaration.comma)
		return split_statement(editor, placement, &declaration, padding, error);
	text->padding = g_steal_pointer(&padding);
	return true;
}

/* False if the head is not plain, or is C's: that has no standard way to align a type. */
static bool align_head(const struct struct_edit *editor)
{
	const struct struct_layout *layout = editor->members.layout;
	const struct token *keyword = c_record_keyword(editor->open);
	g_autofree char *alignment = c_alignment(&layout->type->definition, layout->line_size);

	if (!keyword || g_str_has_prefix(alignment, "_Alignas") ||
	    !(keyword + 1 == editor->open ||
	      token_is(keyword + 1, die_string(&layout->type->definition, DW_AT_name)) ||
	      token_is(keyword + 2, "{ : final")))
		return false;
	patch_insert(editor->members.patch, editor->members.source, keyword[1].text, "%s%s",
		     token_end(keyword) == keyword[1].text ? " " : "", alignment);
	return true;
}

static bool pad_end(const struct struct_edit *editor, GError **error)
{
	const struct struct_layout *layout = editor->members.layout;
	const struct token *close = editor->open->partner;
	g_autofree char *padding = spell_padding(editor, NULL, layout->end_padding);
	const struct token *model = close - 1;

	if (type_open_end(layout->type) != UINT64_MAX)
		return fail(error, "%s ends in an array that may run on", editor->members.name);
	while (model->in_directive)
		model--;
	members_pad_end(&editor->members, model, close, padding);
	return true;
}

bool c_lay_out_struct(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct struct_layout *layout = &change->layout;
	struct struct_edit editor = { .members = { patch, NULL, layout, change->subject, "/* ",
						   " */" } };
	bool aligns_first, done = true;

	if (layout->type->is_packed)
		return fail(error, "%s is packed, so its layout may be a format", change->subject);
	if (layout->outgrows_union)
		return fail(error, "it would outgrow the union that pads it to a line");
	if (!find_body(&editor, error) ||
	    ((layout->size != layout->type->size || layout->parts_members) &&
	     !check_size_is_free(&editor, error)))
		return false;
	if (!layout->is_aligned)
		editor.may_be_positional = may_be_positional(&editor);

	aligns_first = layout->is_aligned && !layout->parts_members && !align_head(&editor);
	members_start(&editor.members);
	for (size_t i = 0; done && i < layout->type->nr_members; i++) {
		const struct member_place *placement = &layout->placements[i];
		bool starts_line =
			layout->is_aligned && (placement->avoids || (!i && aligns_first));

		if (starts_line || placement->avoids)
			done = edit_member(&editor, placement, starts_line, error);
	}
	members_rewrite(&editor.members);
	done = done && (!layout->end_padding || pad_end(&editor, error));
	members_clear(&editor.members);
	return done;
}
