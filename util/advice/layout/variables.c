/* SPDX-License-Identifier: GPL-2.0-or-later */
/* New declarations for variables that merely share a line. */
#include "util/advice/layout/plans.h"

#include "util/advice/layout/change.h"
#include "util/naming/flow/origin.h"
#include "util/program/symbols/die.h"
#include "util/program/types/declare.h"

static void print_aligned_variable(GString *code, const struct data_object *object, u32 line_size)
{
	const Dwarf_Die *die = &object->origin->die;
	const char *name = die_string(die, DW_AT_name);

	if (name != object->name)
		g_string_append_printf(code, "/* %s: */\n", object->name);
	declare_alignment(code, die_is_cxx(die), MAX(line_size, object->type->alignment));
	declare_storage(code, die);
	declare(code, object->type, name, 0);
	g_string_append(code, ";\n");
}

static void make_patch(struct layout_change *change, const GPtrArray *objects,
		       const struct layout_context *context)
{
	const struct data_object *first = objects->pdata[0];
	const struct edit_operations *edits = edits_of(language_of(&first->origin->die));
	g_autofree Dwarf_Die *dies = g_new(Dwarf_Die, objects->len);
	GError *error = NULL;

	for (guint i = 0; i < objects->len; i++)
		dies[i] = ((const struct data_object *)objects->pdata[i])->origin->die;
	if (!change_begin_patch(change, context, edits->align_variables))
		return;
	edits->align_variables(change->patch, first->type->catalog, dies, objects->len,
			       context->line_size, &error);
	change_end_patch(change, error);
}

struct layout_change *advise_aligned_variables(const GPtrArray *objects,
					       const struct layout_context *context)
{
	const struct language *language = &language_c;
	u32 line_size = context->line_size;
	struct layout_change *change = g_new0(struct layout_change, 1);
	GString *code = g_string_new(NULL), *names = g_string_new(NULL);
	bool all_typed = true;

	for (guint i = 0; i < objects->len; i++) {
		const struct data_object *object = objects->pdata[i];

		if (i)
			g_string_append(names, i + 1 < objects->len ? ", " : " and ");
		g_string_append(names, object->name);
		change->old_size += object->size;
		change->new_size += align_up(object->size, line_size);
		if (!change->declared.path)
			change->declared = object->declared;
		if (object->type)
			language = language_of(&object->origin->die);
		if (object->type && advice_for(language)->declares_like_c)
			print_aligned_variable(code, object, line_size);
		all_typed &= object->type != NULL;
	}
	change->summary = g_strdup_printf(
		"Align %s to %u bytes, so that each starts a line: that costs at most %" PRIu64
		" bytes.",
		names->str, line_size, change->new_size - change->old_size);
	change->subject = g_string_free(names, false);
	change->code = g_string_free(code, !code->len);
	if (all_typed)
		make_patch(change, objects, context);
	if (!all_typed)
		change->reminder = g_strdup_printf(
			"Add __attribute__((aligned(%u))) to each definition.", line_size);
	else if (!change->patch && change->code)
		change->reminder = g_strdup("Keep their initializers.");
	else if (!change->patch)
		change->reminder = g_strdup_printf("In %s, %s.", language->name,
						   advice_for(language)->remedies.pad_value);
	return change;
}
