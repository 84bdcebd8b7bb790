/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/editor.h"

#include "util/advice/language.h"
#include "util/naming/flow/origin.h"

const Dwarf_Die *variable_die(const struct plan_change *change, guint index)
{
	return &((const struct data_object *)change->variables->pdata[index])->origin->die;
}

static bool has_declarations(const struct plan_change *change)
{
	for (guint i = 0; change->kind == CHANGE_VARIABLES && i < change->variables->len; i++)
		if (!((const struct data_object *)change->variables->pdata[i])->type)
			return false;
	return change->kind != CHANGE_FOREIGN &&
	       (change->kind != CHANGE_BLOCKS || change->blocks.near);
}

static bool add_change(struct patch *whole, const struct plan_change *change, GError **error)
{
	const struct editor *editor = advice_for(change->language)->editor;
	AUTO(patch_free) struct patch *patch = patch_new(patch_sources(whole));

	if (!has_declarations(change))
		return fail(error, "there is no one place to change");
	if (change->kind == CHANGE_STRUCT && change->layout.twin)
		return fail(error,
			    "every program that declares it must change and be rebuilt at once");
	if (!editor || !editor->edits[change->kind])
		return fail(error, "the code that uses it must change too");
	return editor->edits[change->kind](patch, change, error) &&
	       (patch_merge(whole, patch) || fail(error, "its changes touch the same text"));
}

struct patch *plan_edit(const GPtrArray *plan, struct sources *sources, GError **error)
{
	AUTO(patch_free) struct patch *patch = patch_new(sources);

	for (guint i = 0; i < plan->len; i++)
		if (!add_change(patch, plan->pdata[i], error))
			return NULL;
	return g_steal_pointer(&patch);
}
