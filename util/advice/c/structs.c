/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Aligns or pads the members of a struct. */
#include "util/advice/c/reliance.h"
#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"

struct struct_edit {
	struct members members;
	const struct token *open; /* the brace of the struct's body */
	struct spelling spelling;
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

static bool is_public(const struct type *type, const struct member *member)
{
	return die_number(&member->die, DW_AT_accessibility,
			  die_tag(&type->definition) == DW_TAG_class_type
				  ? DW_ACCESS_private
				  : DW_ACCESS_public) == DW_ACCESS_public;
}

/* The first of @words in the body, outside its methods' own; or NULL. */
static const struct token *find_in_body(const struct struct_edit *editor, const char *words)
{
	const struct token *token = token_find(editor->open + 1, words);

	return token_is(token, words) ? token : NULL;
}

/*
 * Whether braces can set its members one by one. A constructor or a private member rules that out.
 */
static bool is_aggregate(const struct struct_edit *editor)
{
	const struct type *type = editor->members.layout->type;
	g_autofree char *name = bare_name(editor->members.name);

	for (size_t i = 0; i < type->nr_members; i++)
		if (!is_public(type, &type->members[i]))
			return false;
	for (const struct token *token = editor->open + 1; token < editor->open->partner;
	     token = token_after(token))
		if (token_is(token, name) && !token_is(token - 1, "~") && c_parameters(token))
			return false;
	return true;
}

/* A constant object and a constexpr constructor need a value for every member. */
static bool initializes_members(const struct struct_edit *editor)
{
	for (const struct token *token = editor->open + 1; token < editor->open->partner;
	     token = token_after(token))
		if (token_is(token, "constexpr") ||
		    (token_is(token + 1, "= {") && c_is_declarator(token) &&
		     !token_is(token, "operator const override noexcept") &&
		     !token_is(c_statement_start(token), "static using")))
			return true;
	return false;
}

/* Padding before @member, or at the end if that is NULL. */
static char *spell_padding(const struct struct_edit *editor, const struct member *member, u64 size)
{
	const struct struct_layout *layout = editor->members.layout;
	const struct type *type = layout->type;
	g_autofree char *count =
		spell_padding_size(editor->spelling.constant, size, layout->line_size);
	bool is_cxx = die_is_cxx(&type->definition);
	/* clang warns of a private member that nothing uses. */
	bool is_hidden = is_cxx && (find_in_body(editor, "private protected") ||
				    die_tag(&type->definition) == DW_TAG_class_type);

	return g_strdup_printf("char %s%s[%s]%s%s;", member ? "pad_before_" : "pad_at_end",
			       member ? member->name : "", count,
			       is_hidden ? " __attribute__((unused))" : "",
			       is_cxx && initializes_members(editor) ? " = {}" : "");
}

/* C++ can take a struct apart, and compare it, member by member without naming one. */
static bool check_members_are_named(const struct struct_edit *editor, const GPtrArray *files,
				    GError **error)
{
	g_autoptr(GPtrArray) autos = sources_find(files, "auto");

	for (const struct token *token = editor->open; token < editor->open->partner; token++)
		if (token_is(token, "operator") && token_is(token + 1, "== <=") &&
		    token_is(token_find(token, "default ; {"), "default"))
			return fail_at(error, token,
				       "compares every member of %s, and so would compare padding",
				       editor->members.name);
	for (guint i = 0; is_aggregate(editor) && i < autos->len; i++) {
		const struct token *token = autos->pdata[i];

		if (token_is(token + 1 + token_is(token + 1, "& &&"), "["))
			return fail_at(error, token, "may bind the members of %s by their order",
				       editor->members.name);
	}
	return true;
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
	if (source_starts_line(declaration->source, declaration->first)) {
		patch_replace(editor->members.patch, declaration->source, comma->text,
			      comma[1].text, ";\n%s%s\n%s%s\n%s%s ", indent, comment, indent,
			      padding, indent, specifier);
	} else {
		patch_comment(editor->members.patch, comma, comment);
		patch_replace(editor->members.patch, declaration->source, comma->text,
			      comma[1].text, "; %s %s ", padding, specifier);
	}
	return true;
}

static bool edit_member(const struct struct_edit *editor, const struct member_place *placement,
			bool starts_line, GError **error)
{
	struct member_text *text = members_text(&editor->members, placement);
	const struct member *member = placement->member;
	g_autofree char *comment =
		members_comment(&editor->members, placement->avoids ? placement : NULL);
	g_autofree char *padding = NULL;
	struct declaration declaration;

	if (!member->name)
		return fail(error, "a member of %s has no name to find it by",
			    editor->members.name);
	if (!find_member(editor, member, &declaration, error))
		return false;
	text->first = declaration.first;
	if (member->bits)
		return fail(error, "%s is a bit field", member->name);
	if (starts_line)
		c_align(editor->members.patch, &editor->spelling, &declaration, member->type,
			comment);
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
	const struct type *type = editor->members.layout->type;
	const struct token *keyword = c_record_keyword(editor->open);
	g_autofree char *alignment = c_spell_alignment(&editor->spelling, type);
	g_autofree char *comment = members_comment(&editor->members, NULL);

	if (!die_is_cxx(&type->definition) ||
	    !(keyword + 1 == editor->open || token_is(keyword + 2, "{ : final")))
		return false;
	patch_comment(editor->members.patch, c_statement_start(keyword), comment);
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
	while (model->directive)
		model--;
	members_pad_end(&editor->members, model, close, padding);
	return true;
}

/* As after an earlier patch that did not go far enough. */
static bool check_names_are_free(const struct struct_edit *editor, GError **error)
{
	const struct struct_layout *layout = editor->members.layout;

	for (size_t i = 1; i < layout->type->nr_members; i++) {
		const char *before = layout->type->members[i - 1].name ?: "";
		const char *name = layout->type->members[i].name ?: "";

		if ((layout->placements[i].avoids && g_str_has_prefix(before, "pad_before_")) ||
		    (layout->end_padding && !strcmp(name, "pad_at_end")))
			return fail(error, "%s has padding there already, which must grow",
				    editor->members.name);
	}
	return true;
}

static bool check_is_safe(const struct struct_edit *editor, const GPtrArray *files, GError **error)
{
	const struct struct_layout *layout = editor->members.layout;
	bool is_cxx = die_is_cxx(&layout->type->definition);
	AUTO(reliance_free)
	struct reliance *reliance =
		reliance_new(patch_sources(editor->members.patch), files, is_cxx);
	const struct struct_effect effect = {
		.name = editor->members.name,
		.type = layout->type,
		.body = editor->open,
		.growth = layout->size - MIN(layout->size, layout->type->size),
		.raises_alignment =
			layout->is_aligned && layout->type->alignment < layout->line_size,
		.adds_members = !layout->is_aligned && is_aggregate(editor),
	};

	return (layout->is_aligned || check_names_are_free(editor, error)) &&
	       reliance_check_struct(reliance, &effect, error) &&
	       (!is_cxx || layout->is_aligned || check_members_are_named(editor, files, error));
}

bool c_lay_out_struct(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct struct_layout *layout = &change->layout;
	struct struct_edit editor = { .members = { patch, NULL, layout, change->subject, "/* ",
						   " */" } };
	g_autoptr(GPtrArray) files = NULL;
	bool aligns_first, done = true;

	if (layout->outgrows_union)
		return fail(error, "it would outgrow the union that pads it to a line");
	if (!find_body(&editor, error))
		return false;
	files = c_read_files(patch_sources(patch), layout->type->catalog, &layout->type->definition,
			     true, error);
	if (!files || !check_is_safe(&editor, files, error))
		return false;

	editor.spelling =
		c_spelling(files, editor.open, &layout->type->definition, layout->line_size);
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
