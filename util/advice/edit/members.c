/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/members.h"

void members_start(struct members *members)
{
	members->texts = g_new0(struct member_text, members->layout->type->nr_members);
}

void members_clear(struct members *members)
{
	for (size_t i = 0; members->texts && i < members->layout->type->nr_members; i++)
		g_free(members->texts[i].padding);
	g_clear_pointer(&members->texts, g_free);
}

char *members_comment(const struct members *members, const struct member_place *placement)
{
	if (!placement)
		return g_strconcat(members->comment_start,
				   "Keeps the next object off these cache lines.",
				   members->comment_end, NULL);
	return g_strdup_printf("%sKeeps %s off the cache line of %s.%s", members->comment_start,
			       placement->member->name ?: "what follows",
			       placement->avoids->name ?: "what comes before",
			       members->comment_end);
}

static char *padding_lines(const struct members *members, const struct member_place *placement,
			   const struct token *model, const char *padding)
{
	g_autofree char *indent = source_indent(members->source, model);
	g_autofree char *comment = members_comment(members, placement);

	return members->comments_trail
		       ? g_strdup_printf("%s%s %s\n", indent, padding, comment)
		       : g_strdup_printf("%s%s\n%s%s\n", indent, comment, indent, padding);
}

static void insert_padding(const struct members *members, const struct member_place *placement,
			   const struct token *model, const struct token *before,
			   const char *padding)
{
	const struct source *source = members->source;
	g_autofree char *lines = padding_lines(members, placement, model, padding);

	if (source_starts_line(source, before)) {
		patch_insert(members->patch, source,
			     placement ? source_above_comment(source, before)
				       : source_line_start(source, before->text),
			     "%s", lines);
	} else {
		g_autofree char *comment = members_comment(members, placement);

		patch_comment(members->patch, before, comment);
		patch_insert(members->patch, source, before->text, "%s ", padding);
	}
}

void members_pad_end(const struct members *members, const struct token *model,
		     const struct token *close, const char *padding)
{
	insert_padding(members, NULL, model, close, padding);
}

void members_rewrite(const struct members *members)
{
	const struct struct_layout *layout = members->layout;

	for (size_t i = 0; i < layout->type->nr_members; i++) {
		const struct member_place *placement = &layout->placements[i];
		const struct member_text *text = members_text(members, placement);

		if (text->padding)
			insert_padding(members, placement, text->first, text->first, text->padding);
	}
}

char *bare_name(const char *name)
{
	const char *word = name;
	size_t length = 0;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth += !!strchr("<[", *at) - !!strchr(">]", *at);
		if (depth || !(g_ascii_isalpha(*at) || *at == '_') ||
		    (at > name && !strchr(" .:", at[-1])))
			continue;
		word = at;
		length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
	}
	return g_strndup(word, length);
}

bool names_line_size(const struct token *name)
{
	g_autofree char *word = g_ascii_strdown(name->text, name->length);

	return name->kind == TOKEN_WORD &&
	       matches_any(LIST("*cache*line*", "*cache*align*", "*l1_cache_bytes", "cl_size"),
			   word);
}

u64 token_number(const struct token *token)
{
	token += token_is(token, "(");
	return token->kind == TOKEN_LITERAL && !token_is(token + 1, "* / + - < > | &")
		       ? g_ascii_strtoull(token->text, NULL, 0)
		       : 0;
}

char *spell_padding_size(const struct token *constant, u64 size, u32 line_size)
{
	if (!constant || size > line_size)
		return g_strdup_printf("%" PRIu64, size);
	if (size == line_size)
		return tokens_text(constant, constant);
	return g_strdup_printf("%.*s - %" PRIu64, (int)constant->length, constant->text,
			       line_size - size);
}
