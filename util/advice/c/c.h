/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The editor of C and C++. declarations.c finds text; the other files each make one kind of edit.
 */
#pragma once

#include "util/advice/edit/editor.h"

extern const struct lexicon c_lexicon;

struct declaration {
	const struct source *source;
	const struct token *name;
	const struct token *first, *last; /* of its statement, which may declare other names too */
	const struct token *end;	  /* the sign that follows its own declarator */
	const struct token *comma;	  /* the one before its declarator, or NULL */
	bool is_alone;			  /* the statement declares nothing else */
	bool has_clear_start;		  /* no macro without a semicolon can be part of it */
};

/* Finds the variable or member @die at the place that the debug information gives. */
bool c_find_declaration(struct sources *sources, struct catalog *catalog, const Dwarf_Die *die,
			struct declaration *declaration, GError **error);

/* The first token of the statement that holds @token. */
const struct token *c_statement_start(const struct token *token);

/* The keyword of the struct, class or union whose body the brace @open starts; or NULL. */
const struct token *c_record_keyword(const struct token *open);

/* What asks for @alignment before a declaration of the unit of @die, with a space. Free it. */
char *c_alignment(const Dwarf_Die *die, u32 alignment);

/* Asks for @alignment right after the declarator, where it holds for that name alone. */
void c_align_declarator(struct patch *patch, const struct declaration *declaration,
			const Dwarf_Die *die, u32 alignment);

edit_function c_lay_out_struct, c_pad_elements, c_space_blocks;
