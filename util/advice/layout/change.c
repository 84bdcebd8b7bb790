/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/layout/change.h"

#include "util/naming/flow/origin.h"

struct layout_change *change_new(const char *subject)
{
	struct layout_change *change = g_new0(struct layout_change, 1);

	change->subject = g_strdup(subject);
	return change;
}

void change_free(void *change)
{
	struct layout_change *own = change;

	g_clear_pointer(&own->patch, patch_free);
	g_free(own->why_no_patch);
	g_free(own->subject);
	g_free(own->summary);
	g_free(own->code);
	g_free(own->reminder);
	g_free(own);
}

struct patch *change_begin_patch(struct layout_change *change, const struct layout_context *context,
				 bool has_operation)
{
	g_clear_pointer(&change->why_no_patch, g_free);
	if (context->sources && has_operation)
		change->patch = patch_new(context->sources);
	else if (context->sources)
		change->why_no_patch = g_strdup("the code that uses it must change too");
	return change->patch;
}

void change_end_patch(struct layout_change *change, GError *error)
{
	if (!error)
		return;
	g_clear_pointer(&change->patch, patch_free);
	change->why_no_patch = g_strdup(error->message);
	g_error_free(error);
}

bool may_be_on_heap(const struct data_object *object)
{
	return object->kind == DATA_TYPED && (!object->origin || object->origin->is_pointer);
}

bool can_align(const struct type *type, bool on_heap, u32 line_size)
{
	const struct language_advice *language = advice_for(language_of(&type->definition));

	return language->aligns_types && (!on_heap || type->alignment >= line_size ||
					  (language->heap_aligns && language->heap_aligns(type)));
}
