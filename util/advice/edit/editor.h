/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan as edits to the source. Each language's folder has its editor. */
#pragma once

#include "util/advice/edit/patch.h"
#include "util/advice/plan/plan.h"

/*
 * Adds the edits for @change to an empty patch, or fails unless they are certain to keep the
 * program's meaning; the patch is then of no use. The error is a clause that says why, such as "a
 * macro declares hits".
 */
typedef bool edit_function(struct patch *patch, const struct plan_change *change, GError **error);

/* NULL for a kind of change that the language has no safe edit for. */
struct editor {
	edit_function *edits[NR_CHANGE_KINDS];
};

extern const struct editor c_editor, rust_editor, go_editor;

/* An editor is given only variables that have debug information. */
const Dwarf_Die *variable_die(const struct plan_change *change, guint index);

/* The edits for all of @plan, since half a plan may be worse than none. Fails as an editor does. */
struct patch *plan_edit(const GPtrArray *plan, struct sources *sources, GError **error);
