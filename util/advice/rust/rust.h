/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The editor of Rust: edits.c aligns and pads, where reliance.c finds that safe. */
#pragma once

#include "util/advice/edit/members.h"
#include "util/advice/edit/mentions.h"

/* The first token of the `pub` before @token, and of the attributes before @token; else @token. */
const struct token *rust_with_visibility(const struct token *token);
const struct token *rust_with_attributes(const struct token *token);

/* Whether the attribute @attribute of @item lists any of @choices, as #[repr(C)] does. */
bool rust_has_attribute(const struct token *item, const char *attribute, const char *choices);

/* Fails if anything relies on the layout of the struct @name, which @item starts. */
bool rust_check_layout_is_free(const struct type_mentions *mentions, const struct token *item,
			       const char *name, GError **error);

/* Fails if a new field would show, or be missed by a literal that the editor cannot find. */
bool rust_check_fields_are_free(const struct type_mentions *mentions, const struct token *item,
				const char *name, bool uses_debug, GError **error);
