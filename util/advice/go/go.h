/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The editor of Go: edits.c adds fields of padding, where reliance.c finds that safe. */
#pragma once

#include "util/advice/edit/members.h"

extern const struct lexicon go_lexicon;

/* Fails if the module relies on the fields of @type, which is @name and has the brace @body. */
bool go_check_reliance(struct sources *sources, const struct type *type, const char *name,
		       const struct token *body, GError **error);

/* Fails if one of the @values of the struct @name becomes an `any` in the module at @folder. */
bool go_check_interfaces(struct sources *sources, const char *folder, const GPtrArray *values,
			 const char *name, GError **error);
