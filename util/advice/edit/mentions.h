/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a module of Go or a package of Rust mentions a struct or its values. These languages hide
 * a layout from all but a few library functions, so a look at each mention's surroundings will do.
 */
#pragma once

#include "util/advice/edit/sources.h"

struct mentions_query {
	const struct type *type;
	const char *name;   /* its last word */
	const char *folder; /* searched with all below it */
	const char *const *suffixes;
	const struct lexicon *lexicon;
	const char *function_keyword;
	u64 growth; /* of the struct, in bytes; 0 where stacks grow as they need */
};

struct type_mentions {
	GPtrArray *files;  /* const struct source *: all that may have a mention */
	GPtrArray *types;  /* const struct token *: of the struct, and of types that hold it */
	GPtrArray *values; /* of the variables, fields and functions that have such types */
};

/* Fails also if the grown struct may overflow a stack. On failure, too, @mentions is to be cleared.
 */
bool type_mentions_find(struct type_mentions *mentions, struct sources *sources,
			const struct mentions_query *query, GError **error);
void type_mentions_clear(struct type_mentions *mentions);
#define AUTO_TYPE_MENTIONS __attribute__((cleanup(type_mentions_clear)))

/* The token after the value @name with its indexes and arguments. */
const struct token *after_value(const struct token *name);
