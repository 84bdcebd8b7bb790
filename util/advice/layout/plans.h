/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The new layouts for data that is not one struct, a file for each kind. */
#pragma once

#include "util/advice/layout.h"
#include "util/advice/layout/elements.h"
#include "util/program/types/path.h"

/* For the elements that step @depth of @path into @object leads to; at 0, @object is one. */
struct layout_change *advise_divided_array(const struct data_object *object,
					   const struct type_path *path, size_t depth,
					   enum division division,
					   const struct layout_context *context);

/* @object is in such a block. It @must_align if it is an array whose elements fill whole lines. */
struct layout_change *advise_spaced_blocks(const struct data_object *object, bool must_align,
					   const struct layout_context *context);

/* Gives a line of its own to each of @objects, which are variables or symbols. */
struct layout_change *advise_aligned_variables(const GPtrArray *objects,
					       const struct layout_context *context);
