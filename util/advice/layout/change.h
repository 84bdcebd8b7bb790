/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every kind of change to a layout needs: whether it can align, and its patch. */
#pragma once

#include "util/advice/layout.h"
#include "util/advice/patch/editor.h"

/* An empty change. */
struct layout_change *change_new(const char *subject);
void change_free(void *change);

/* An empty patch for @change to fill; NULL if none is wanted, or there is no @operation for it. */
struct patch *change_begin_patch(struct layout_change *change, const struct layout_context *context,
				 bool has_operation);

/* Keeps the patch, unless there is an @error, which it frees. */
void change_end_patch(struct layout_change *change, GError *error);

/* False for a variable, be it global or on a stack. */
bool may_be_on_heap(const struct data_object *object);

/* Whether @type would get the alignment that it asks for. malloc() gives only 16 bytes. */
bool can_align(const struct type *type, bool on_heap, u32 line_size);

static inline u64 align_up(u64 number, u64 alignment)
{
	return (number + alignment - 1) / alignment * alignment;
}
