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
	GHashTable *words;   /* private: the last token of each spelling */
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

/* The files (const struct source *) at @paths, a set. NULL if one cannot be read, or too many. */
GPtrArray *sources_read_all(struct sources *sources, GHashTable *paths,
			    const struct lexicon *lexicon, GError **error);

/*
 * The files in @folder that match @patterns. @folder is looked for as a file is. If there are
 * @words, it searches the folders below as well, but only for files whose text holds one of them.
 */
GPtrArray *sources_read_folder(struct sources *sources, const char *folder,
			       const char *const *patterns, const char *const *words,
			       const struct lexicon *lexicon, GError **error);

/* The nearest folder above the file @path that has an entry @name, or NULL. Free it. */
char *find_folder_with(const char *path, const char *name);

/* The last token of @source that is @word, or NULL. Its namesake leads to the others. */
const struct token *source_last_mention(const struct source *source, const char *word);

/* Every token (const struct token *) of @files that is @word, in order. */
GPtrArray *sources_find(const GPtrArray *files, const char *word);

/* Sets @error to the file and line of @token, and then the clause. Returns false. */
bool fail_at(GError **error, const struct token *token, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Fails if @source is newer than the binary of @catalog, whose lines may then be others. */
bool source_check_age(const struct source *source, struct catalog *catalog, GError **error);

static inline const struct token *source_tokens(const struct source *source)
{
	return &g_array_index(source->tokens, struct token, NR_EDGES);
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
