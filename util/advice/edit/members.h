/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The edits to a struct's members that are alike in all languages. */
#pragma once

#include "util/advice/edit/editor.h"

/* One member's declaration, and what is to come before it. */
struct member_text {
	const struct token *first;
	char *padding; /* a whole declaration, or NULL */
};

struct members {
	struct patch *patch;
	const struct source *source;
	const struct struct_layout *layout;
	const char *name; /* of the struct */
	const char *comment_start, *comment_end;
	struct member_text *texts;    /* in the declared order */
	const struct token *constant; /* the project's name for the size of a line, or NULL */
	bool comments_trail;	      /* they follow the padding on its line */
};

/* Gives @members empty texts. */
void members_start(struct members *members);
void members_clear(struct members *members);
#define AUTO_MEMBERS __attribute__((cleanup(members_clear)))

static inline struct member_text *members_text(const struct members *members,
					       const struct member_place *placement)
{
	return &members->texts[placement->member - members->layout->type->members];
}

/* Adds the paddings. */
void members_rewrite(const struct members *members);

/* The comment for the padding before @placement; for that at the end if it is NULL. Free it. */
char *members_comment(const struct members *members, const struct member_place *placement);

/* Puts the declaration @padding before the brace @close, indented like the member at @model. */
void members_pad_end(const struct members *members, const struct token *model,
		     const struct token *close, const char *padding);

/* The last word of a name such as "struct app::Ring<int>" or "main.stats[]". Free it. */
char *bare_name(const char *name);

/* Whether a constant of this @name would be the size of a cache line. */
bool names_line_size(const struct token *name);

/* The number that the expression at @token is, if it is no more than that; else 0. */
u64 token_number(const struct token *token);

/* @size in terms of the project's @constant for @line_size, which may be NULL. Free it. */
char *spell_padding_size(const struct token *constant, u64 size, u32 line_size);
