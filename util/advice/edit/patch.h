/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Edits to source files, as a diff or as their results. No file is written. */
#pragma once

#include "util/advice/edit/sources.h"

/* An empty patch. @sources must outlive it. */
struct patch *patch_new(struct sources *sources);
void patch_free(struct patch *patch);
DEFINE_AUTO(struct patch, patch_free)

struct sources *patch_sources(const struct patch *patch);
bool patch_is_empty(const struct patch *patch);

/*
 * Replaces the text of @source from @start up to @end. Edits of one patch must not overlap; those
 * at one place keep their order. Each '\n' becomes the file's own line ending.
 */
void patch_replace(struct patch *patch, const struct source *source, const char *start,
		   const char *end, const char *format, ...) G_GNUC_PRINTF(5, 6);

#define patch_insert(patch, source, at, ...) patch_replace(patch, source, at, at, __VA_ARGS__)

/*
 * Puts the whole @comment on a line above that of @token, unless that line starts within another
 * comment or a string. A line gets only the first.
 */
void patch_comment(struct patch *patch, const struct token *token, const char *comment);

/* Adds the edits of @other that @patch lacks. False, with none added, if the two disagree. */
bool patch_merge(struct patch *patch, const struct patch *other);

/* Whether all its files lie under the current folder. If not, its diff is to be applied in /. */
bool patch_is_local(const struct patch *patch);

/* A unified diff for `git apply` or `patch -p1`, not escaped; empty if @patch is. Free it. */
char *patch_diff(const struct patch *patch);

/* Each file that it edits (const struct source *) -> the whole text that this gives. */
GHashTable *patch_results(const struct patch *patch);
