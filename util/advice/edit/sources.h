/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's source files, each read once. They are never opened for writing. */
#pragma once

#include "util/advice/edit/tokens.h"
#include "util/program/types/catalog.h"

struct source {
	char *path;	  /* absolute, without links */
	const char *name; /* its last part, escaped */
	char *text;
	const char *newline; /* as the file writes it */
	s64 modified;	     /* nanoseconds */
	GArray *tokens;	     /* private: see source_tokens() */
};

struct sources *sources_new(void);
void sources_free(struct sources *sources);
DEFINE_AUTO(struct sources, sources_free)

/*
 * The file that the debug information calls @path; if there is none, the one with the longest end
 * of that path under the current folder. The error is a clause, such as "a.c was not found".
 */
const struct source *sources_read(struct sources *sources, const char *path,
				  const struct lexicon *lexicon, GError **error);

/*
 * The files (const struct source *) that match @patterns in @folder, and if it @recurses in those
 * below. @folder is looked for as a file is.
 */
GPtrArray *sources_read_folder(struct sources *sources, const char *folder,
			       const char *const *patterns, bool recurses,
			       const struct lexicon *lexicon, GError **error);

/*
 * Every file of the user's that went into the unit of @die; with @all_units, or if a header
 * declares @die, into any unit. NULL if one cannot be read, or if they are too many.
 */
GPtrArray *sources_read_users(struct sources *sources, struct catalog *catalog,
			      const Dwarf_Die *die, bool all_units, const struct lexicon *lexicon,
			      GError **error);

/* Fails if @source is newer than the binary of @catalog, whose lines may then be others. */
bool source_check_age(const struct source *source, struct catalog *catalog, GError **error);

static inline const struct token *source_tokens(const struct source *source)
{
	return &g_array_index(source->tokens, struct token, 1);
}

#define for_each_token(each, source) \
	for (const struct token *each = source_tokens(source); (each)->kind != TOKEN_EDGE; (each)++)

/* The start of the line that holds @at, and of the next one. */
const char *source_line_start(const struct source *source, const char *at);
const char *source_next_line(const char *at);

/* Whether only blanks stand before @token on its line. */
bool source_starts_line(const struct source *source, const struct token *token);

/* The blanks that start the line of @token. Free them. */
char *source_indent(const struct source *source, const struct token *token);

/* The start of the line of @token, which is the first there, or of the comment right above it. */
const char *source_above_comment(const struct source *source, const struct token *token);
