/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The editor of Go, which has no alignment and so adds fields of padding. Its debug information
 * gives types no place, so a struct is the one in its package with the same name and fields.
 */
#include "util/advice/go/go.h"

#include "util/program/types/catalog.h"

struct field {
	const struct token *name;
	const struct token *first, *type, *last; /* of its declaration, which may have more names */
};

static const char *skip_raw_string(const char *text)
{
	const char *end = *text == '`' ? strchrnul(text + 1, '`') : NULL;

	return end && *end ? end + 1 : end;
}

const struct lexicon go_lexicon = { .skip_raw_string = skip_raw_string };

static const struct token *last_of_declaration(const struct token *token)
{
	for (;;) {
		const struct token *next = token_after(token);

		if (next->kind == TOKEN_EDGE || token_is(next, "; }") ||
		    (next->line > next[-1].line && !token_is(next - 1, ",")))
			return next - 1;
		token = next;
	}
}

static GArray *read_fields(const struct token *open)
{
	GArray *fields = g_array_new(false, false, sizeof(struct field));

	for (const struct token *first = open + 1; first < open->partner;) {
		struct field field = { first, first, first, last_of_declaration(first) };
		const struct token *type = first + 1;

		while (type < field.last && token_is(type, ","))
			type += 2;
		/* An embedded field goes by the name of its type. */
		if (token_is(first, "*") || type > field.last || token_is(type, ".") ||
		    type->kind == TOKEN_LITERAL) {
			field.name += token_is(first, "*");
			field.name += token_is(field.name + 1, ".") ? 2 : 0;
			g_array_append_val(fields, field);
		} else {
			for (field.type = type; field.name < type; field.name += 2)
				g_array_append_val(fields, field);
		}
		first = field.last + 1 + token_is(field.last + 1, ";");
	}
	return fields;
}

static bool has_fields(const struct token *open, const struct type *type)
{
	g_autoptr(GArray) fields = read_fields(open);

	for (guint i = 0; i < fields->len; i++)
		if (i >= type->nr_members ||
		    !token_is(g_array_index(fields, struct field, i).name, type->members[i].name))
			return false;
	return fields->len == type->nr_members;
}

/* As in `Name struct`, `Name[T any] struct` and `name = [4]struct`. */
static bool is_called(const struct token *keyword, const char *name)
{
	const struct token *token = keyword - 1;

	while (token_is(token, "] = : & *"))
		token = (token->partner ?: token) - 1;
	return token_is(token, name);
}

static const struct token *find_body(struct members *members, const GPtrArray *files,
				     const char *name, GError **error)
{
	const struct token *found = NULL;

	for (guint i = 0; i < files->len; i++) {
		for_each_token(token, (const struct source *)files->pdata[i])
		{
			if (!token_is(token, "struct") || !token_is(token + 1, "{") ||
			    !token[1].partner || !is_called(token, name) ||
			    !has_fields(token + 1, members->layout->type))
				continue;
			if (found) {
				fail(error, "its package defines %s more than once", name);
				return NULL;
			}
			found = token + 1;
			members->source = files->pdata[i];
		}
	}
	if (!found)
		fail(error, "its package has no struct %s with the recorded fields", name);
	return found;
}

/* One struct converts to another only as long as their fields are the same. */
static bool check_is_unique(const GPtrArray *files, const struct token *body,
			    const struct type *type, const char *name, GError **error)
{
	g_autoptr(GPtrArray) keywords = sources_find(files, "struct");

	for (guint i = 0; i < keywords->len; i++) {
		const struct token *open = (const struct token *)keywords->pdata[i] + 1;

		if (open != body && token_is(open, "{") && open->partner && has_fields(open, type))
			return fail_at(error, open,
				       "has the fields of %s, and may be converted to it", name);
	}
	return true;
}

/* Only exported fields can be the same as those of another package. */
static bool check_is_unique_in_module(const struct members *members, const struct token *body,
				      const char *name, GError **error)
{
	const struct type *type = members->layout->type;
	g_autofree char *module = find_folder_with(body->source->path, "go.mod");
	g_autoptr(GPtrArray) files = NULL;

	for (size_t i = 0; i < type->nr_members; i++)
		if (!module || !g_ascii_isupper(*type->members[i].name))
			return true;
	files = sources_read_folder(patch_sources(members->patch), module, language_go.suffixes,
				    LIST(type->members->name), &go_lexicon, error);
	return files && check_is_unique(files, body, type, name, error);
}

/* A constant that every build of the package has, unlike one in size_amd64.go. */
static const struct token *find_line_size(const GPtrArray *files, u32 line_size)
{
	for (guint i = 0; i < files->len; i++) {
		const struct source *source = files->pdata[i];

		if (strchr(source->name, '_') || strstr(source->text, "//go:build"))
			continue;
		for_each_token(token, source)
		{
			const struct token *keyword = (token->parent ?: token) - 1;

			if (token_is(keyword, "const") && !keyword->parent &&
			    token_is(token + 1, "=") && token_number(token + 2) == line_size &&
			    names_line_size(token))
				return token;
		}
	}
	return NULL;
}

static char *spell_type(const struct members *members, u64 size)
{
	g_autofree char *count =
		spell_padding_size(members->constant, size, members->layout->line_size);

	return g_strdup_printf("[%s]byte", count);
}

/* gofmt lines the types of fields up, as far as the next line with just a comment. */
static char *spell_padding(const struct members *members, const struct field *model, u64 size)
{
	g_autofree char *type = spell_type(members, size);
	bool has_own_line = source_starts_line(members->source, model->first);
	int column = has_own_line && model->type->line == model->first->line
			     ? (int)(model->type->text - model->first->text)
			     : 0;

	return g_strdup_printf("%-*s%s%s", MAX(column, 2), "_", type, has_own_line ? "" : ";");
}

static bool has_comment_above(const struct field *field)
{
	const struct source *source = field->first->source;

	return source_above_comment(source, field->first) !=
	       source_line_start(source, field->first->text);
}

/* Makes `a, b int` two declarations, with the padding between them. */
static void split_declaration(const struct members *members, const struct member_place *placement,
			      const struct field *field)
{
	g_autofree char *type = tokens_text(field->type, field->last);
	g_autofree char *indent = source_indent(members->source, field->first);
	g_autofree char *comment = members_comment(members, placement);
	g_autofree char *padding = spell_type(members, placement->padding);

	if (source_starts_line(members->source, field->first))
		patch_replace(members->patch, members->source, field->name[-1].text,
			      field->name->text, " %s\n%s%s\n%s%-*s %s\n%s", type, indent, comment,
			      indent, (int)field->name->length, "_", padding, indent);
	else
		patch_replace(members->patch, members->source, field->name[-1].text,
			      field->name->text, " %s; _ %s; ", type, padding);
}

static void pad_end(const struct members *members, const struct field *last,
		    const struct token *close)
{
	u64 size = members->layout->end_padding;
	g_autofree char *padding = spell_padding(members, last, size);

	if (source_starts_line(members->source, close))
		members_pad_end(members, last->first, close, padding);
	else
		patch_insert(members->patch, members->source, token_end(last->last), "; %s",
			     g_strchomp(g_strdelimit(padding, ";", ' ')));
}

static bool lay_out_struct(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct struct_layout *layout = &change->layout;
	AUTO_MEMBERS struct members members = {
		patch, NULL, layout, change->subject, "// ", "", .comments_trail = true
	};
	g_autofree char *name = bare_name(change->subject);
	g_autoptr(GPtrArray) files =
		sources_read_folder(patch_sources(patch), type_home(layout->type, change->subject),
				    language_go.suffixes, NULL, &go_lexicon, error);
	const struct token *open = files ? find_body(&members, files, name, error) : NULL;
	g_autoptr(GArray) fields = open ? read_fields(open) : NULL;

	if (!open || !source_check_age(members.source, layout->type->catalog, error) ||
	    !check_is_unique(files, open, layout->type, name, error) ||
	    !check_is_unique_in_module(&members, open, name, error) ||
	    !go_check_reliance(patch_sources(patch), layout->type, name, open, error))
		return false;
	members.constant = find_line_size(files, layout->line_size);
	members_start(&members);
	for (size_t i = 0; i < fields->len; i++) {
		const struct member_place *placement = &layout->placements[i];
		const struct field *field = &g_array_index(
			fields, struct field, placement->member - layout->type->members);
		struct member_text *text = members_text(&members, placement);

		*text = (struct member_text){ .first = field->first };
		if (placement->avoids && token_is(field->name - 1, ","))
			split_declaration(&members, placement, field);
		else if (placement->avoids)
			text->padding = spell_padding(&members,
						      has_comment_above(field) ? field - 1 : field,
						      placement->padding);
	}
	members_rewrite(&members);
	if (layout->end_padding)
		pad_end(&members, &g_array_index(fields, struct field, fields->len - 1),
			open->partner);
	return true;
}

const struct editor go_editor = { { [CHANGE_STRUCT] = lay_out_struct } };
