/* SPDX-License-Identifier: GPL-2.0-or-later */
/* New declarations for arrays and variables. */
#pragma once

#include "util/naming/layout.h"
#include "util/symbols/types/path.h"

bool may_be_on_heap(const struct data_object *object);

/*
 * Pads the elements that step @depth of @path into @object leads to; at 0, @object is one. They are
 * @interleaved if a thread has several on one line, with another thread's in between.
 */
struct layout_change *advise_padded_elements(const struct data_object *object,
					     const struct type_path *path, size_t depth,
					     bool interleaved, u32 line_size);

/* Gives a line of its own to each of @objects, which are variables or symbols. */
struct layout_change *advise_aligned_variables(const GPtrArray *objects, u32 line_size);
