/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The editor of C and C++. It adds alignment or padding to a declaration, and changes no code but
 * the uses of a wrapped array and a call of malloc(). reliance.h says when that is safe.
 */
#pragma once

#include "util/advice/c/syntax.h"
#include "util/advice/edit/editor.h"

/* A logging macro may lie three deep; the limit ends macros that name each other. */
#define MAX_MACRO_DEPTH 4

/* declarations.c */

struct declaration {
	const struct source *source;
	const struct token *name;
	const struct token *first, *last; /* of its statement, which may declare other names too */
	const struct token *end;	  /* the sign that follows its own declarator */
	const struct token *comma;	  /* the one before its declarator, or NULL */
	bool is_alone;			  /* the statement declares nothing else */
	bool has_clear_start;		  /* no macro without a semicolon can be part of it */
};

/* The token that is the name of @die at the place that the debug information gives, or NULL. */
const struct token *c_find_name(const struct source *source, const Dwarf_Die *die);

/* The same for a variable or a member that is to be edited. */
bool c_find_declaration(struct sources *sources, struct catalog *catalog, const Dwarf_Die *die,
			struct declaration *declaration, GError **error);

/* files.c */

/*
 * The user's files (const struct source *) that went into the binary of @catalog, with the headers
 * that they include. For a @die that no header declares, they may be those of its unit alone, and
 * are unless @all_units.
 */
GPtrArray *c_read_files(struct sources *sources, struct catalog *catalog, const Dwarf_Die *die,
			bool all_units, GError **error);

/* The one of @files that the directive at @hash includes, or NULL. */
const struct source *c_included_file(const GPtrArray *files, const struct token *hash);

/* The top of the repository, or else the current folder or the one that holds all @files. */
char *c_find_project(const GPtrArray *files);

/* Fails if a file of the project that is not among @files includes one, and has one of @names. */
bool c_check_no_other_users(struct sources *sources, const GPtrArray *files,
			    const char *const *names, GError **error);

/* assembly.c: fails if assembly in @files, or a file of it in their project, names @variable. */
bool c_check_no_assembly(struct sources *sources, const GPtrArray *files, const Dwarf_Die *variable,
			 GError **error);

/* spelling.c */

/* How to write the size of a line at one place, in the standard and the words of the project. */
struct spelling {
	u32 line_size;
	const char *keyword;	      /* _Alignas or alignas; NULL if only the attribute is sure */
	const struct token *constant; /* the project's name for the size, or NULL */
	const struct token *annotation; /* its macro for that alignment, or NULL */
};

/* At @place, which is in or near the declaration of @die. @files may be NULL. */
struct spelling c_spelling(const GPtrArray *files, const struct token *place, const Dwarf_Die *die,
			   u32 line_size);

/* What to put before a declaration of @type so that it starts a line, with a space. Free it. */
char *c_spell_alignment(const struct spelling *spelling, const struct type *type);

/* Makes @declaration, which is of @type, start a line, and says why in @comment. */
void c_align(struct patch *patch, const struct spelling *spelling,
	     const struct declaration *declaration, const struct type *type, const char *comment);

/* words.c: whether `new` gives the unit of @die whatever alignment a type asks for. */
bool c_new_aligns(const Dwarf_Die *die);

edit_function c_lay_out_struct, c_pad_elements, c_space_blocks;
