/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/layout/alignment.h"

#include "util/naming/flow/origin.h"

bool may_be_on_heap(const struct data_object *object)
{
	return object->kind == DATA_TYPED && (!object->origin || object->origin->is_pointer);
}

char *allocation_reminder(bool is_cxx, u32 line_size)
{
	if (is_cxx)
		return g_strdup("On the heap, it needs C++17's aligned new.");
	return g_strdup_printf("On the heap, use aligned_alloc(%u, size), not malloc().",
			       line_size);
}
