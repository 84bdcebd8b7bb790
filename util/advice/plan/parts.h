/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What plan.c, which finds the declarations to change, asks of structs.c and arrays.c. */
#pragma once

#include "util/advice/language.h"
#include "util/advice/plan/plan.h"
#include "util/program/types/path.h"

/* An empty change. @die tells the language, and is NULL if nothing does. */
struct plan_change *change_new(enum change_kind kind, const char *subject, const Dwarf_Die *die,
			       u32 line_size);

/* False for a variable, be it global or on a stack. */
bool may_be_on_heap(const struct data_object *object);

/* Whether every @type would get the alignment of a line, if it asked for that. */
bool can_align(const struct type *type, bool on_heap, u32 line_size);

static inline u64 align_up(u64 number, u64 alignment)
{
	return (number + alignment - 1) / alignment * alignment;
}

/* What is asked of a struct. Its members go by their index. */
struct demands {
	const struct type *type;
	const char *name; /* interned: the type's, or if it has none the way to it */
	bool *used;
	/* Pairs of used members. Two that were never seen on one line are kept apart as well. */
	GHashTable *together, *apart;
	u64 *padded_sizes; /* of the arrays whose elements another change pads; else 0 */
	const char *twin;  /* as in struct struct_layout */
	bool is_aligned;   /* it can be: see can_align() */
	bool on_heap, is_element;
	bool is_in_line_union; /* a union of just one line holds it */
	bool isolates;	       /* two of its kind must not share a line */
};

/* Nothing is asked yet. */
struct demands *demands_new(const struct type *type, const char *name);
void demands_free(struct demands *demands);

/* Notes that the members @a and @b were seen on one line, and whether they may stay there. */
void demands_relate(struct demands *demands, size_t a, size_t b, bool must_part);

/* The change that meets @demands; NULL if nothing is left to do. */
struct plan_change *plan_struct(const struct demands *demands, u32 line_size);

/* Of the array that has the element at step @depth of @path to @field. @uses are by address. */
enum division find_division(const struct layout_use *uses, size_t count,
			    const struct data_field *field, const struct type_path *path,
			    size_t depth, u32 line_size);

/* Whether one and the same thread is the only one to write @a and @b, in any element. */
bool have_one_writer(const struct layout_use *uses, size_t count, const struct data_field *a,
		     const struct data_field *b);

/*
 * For the elements that step @depth of @path into @object leads to; at 0, @object is one. @owner
 * is asked of the struct around the array, if that is the user's.
 */
struct plan_change *plan_array(const struct data_object *object, const struct type_path *path,
			       size_t depth, enum division division, const struct demands *owner,
			       u32 line_size);
