/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Blocks of the heap that touch: the fix is where they are allocated. */
#include "util/advice/layout/plans.h"

#include "util/advice/layout/change.h"
#include "util/naming/flow/origin.h"

static void make_patch(struct layout_change *change, const struct data_object *object,
		       struct block_call call, const struct layout_context *context)
{
	const struct edit_operations *edits = edits_of(language_of(call.near));
	GError *error = NULL;

	if (!change_begin_patch(change, context, edits->space_blocks))
		return;
	if (call.source.path)
		edits->space_blocks(change->patch, object->type->catalog, &call, context->line_size,
				    &error);
	else
		fail(&error, "it is not known where it is allocated; 'record --alloc' tells");
	change_end_patch(change, error);
}

struct layout_change *advise_spaced_blocks(const struct data_object *object, bool must_align,
					   const struct layout_context *context)
{
	struct allocating_call call = naming_find_allocation(context->naming, object);
	const char *name = object->origin && !must_align ? object->origin->name : object->name;
	const Dwarf_Die *near = !object->type	 ? NULL
				: object->origin ? &object->origin->die
						 : &object->type->die;
	const struct language *language = near ? language_of(near) : &language_c;
	struct layout_change *change = change_new(name);
	GString *text = g_string_new(NULL);

	g_string_printf(
		text,
		must_align ? "Each %s fills whole lines, but their array does not start one."
			   : "Each thread has a block of its own for %s, but the blocks touch.",
		name);
	g_string_append_printf(text, " Align %s to %u bytes where %s allocates it",
			       must_align ? "it" : "each", context->line_size,
			       call.function ?: "the program");
	if (call.source.path)
		g_string_append_printf(text, " (%s:%u)", call.source.file, call.source.line);
	if (!must_align)
		g_string_append_printf(text, ", or leave a line after it: %s",
				       advice_for(language)->remedies.align_block);
	g_string_append_c(text, '.');
	change->summary = g_string_free(text, false);
	if (near)
		make_patch(change, object,
			   (struct block_call){ call.source, near, object->type->size, must_align },
			   context);
	return change;
}
