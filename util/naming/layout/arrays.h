/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A new declaration for an array whose elements must not share lines. */
#pragma once

#include "util/naming/layout.h"
#include "util/symbols/types/path.h"

/*
 * Pads the elements that step @depth of @path into @object leads to; at 0, @object is one. They are
 * @interleaved if a thread has several on one line, with another thread's in between.
 */
struct layout_change *advise_padded_elements(const struct data_object *object,
					     const struct type_path *path, size_t depth,
					     bool interleaved, u32 line_size);
