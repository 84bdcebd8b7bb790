/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A new layout for one struct. */
#pragma once

#include "util/advice/layout/change.h"

/* What is asked of a struct. Its members go by their index. */
struct struct_plan {
	const struct type *type;
	const char *name;
	bool *used;
	/* Pairs of used members. Two that were never seen on one line are kept apart as well. */
	GHashTable *together, *apart;
	u64 *padded_sizes; /* of the arrays whose elements another change pads; else 0 */
	bool on_heap, is_element;
	bool is_in_line_union; /* a union of just one line holds it */
	bool isolates;	       /* two of its kind must not share a line */
};

/* Nothing is asked yet. @name must outlive the plan. */
struct struct_plan *struct_plan_new(const struct type *type, const char *name);
void struct_plan_free(struct struct_plan *plan);

/* Notes that the members @a and @b were seen on one line, and whether they may stay there. */
void struct_plan_relate(struct struct_plan *plan, size_t a, size_t b, bool must_part);

/* The change that carries out @plan; NULL if nothing is left to do. */
struct layout_change *struct_plan_advise(const struct struct_plan *plan,
					 const struct layout_context *context);
