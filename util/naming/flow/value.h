/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of a register without running the program. Two things are tracked apart: which
 * other values it equals, and what it points to. Sums wrap, as the machine's do.
 */
#pragma once

#include "util/program/types/type.h"

/* Why the offset may lie outside the array that an unknown index runs through. */
enum skew {
	SKEW_LOWERED = 1,  /* a[i - 1] */
	SKEW_REVERSED = 2, /* a[N - i] */
	SKEW_BIASED = 4,   /* a descriptor's bias was taken for 0, so it counts from index 0 */
};

struct value {
	/* It equals root * factor + delta. A root stands for one unknown; constants have none. */
	u64 root, factor, delta;
	u64 base; /* the root of the pointer that it comes from by adding numbers; 0 if unknown */

	/* It is offset plus some multiple of stride: past the start of a type, if it has one. */
	u64 offset, stride;
	u64 leap; /* the largest stride that was added to the pointer, which stride may hide */
	const struct type *type;
	const struct origin *origin; /* or NULL */
	u64 allocated_at; /* the link address of the call that allocated its block, or 0 */
	u8 skew;	  /* enum skew bits */
	bool in_array;	  /* the type is known to have neighbours of its kind */
	bool is_address;  /* without a type: offset is a link address */
	bool on_stack;	  /* it is the stack pointer plus a constant */
};

static inline struct value value_unknown(u64 root)
{
	return (struct value){ .root = root, .factor = 1, .base = root, .stride = 1 };
}

static inline struct value value_constant(u64 number)
{
	return (struct value){ .delta = number, .offset = number };
}

static inline bool value_is_constant(const struct value *value)
{
	return !value->root;
}

/* Gives @value the pointee of @pointer, and leaves what it equals alone. */
void value_point_like(struct value *value, const struct value *pointer);
void value_forget_pointee(struct value *value);

/* Where the result is no sum over one root, it becomes the new @root. */
struct value value_add(struct value a, struct value b, u64 root);
struct value value_multiply(struct value value, u64 factor);

/* Any value that has been masked with @mask: a multiple of its lowest bit. */
struct value value_mask(u64 mask, u64 root);

/* What holds where control flow joins. @is_loop: @other comes from a later round. */
struct value value_merge(struct value first, struct value other, bool is_loop, u64 root);

bool value_equal(const struct value *a, const struct value *b);
