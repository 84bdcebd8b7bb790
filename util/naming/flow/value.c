/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/value.h"

#include "util/naming/flow/pointee.h"

/* Numbers further apart than this are different things, not two indexes. */
#define MAX_INDEX_GAP 4096

static u64 magnitude(u64 number)
{
	return (s64)number < 0 ? -number : number;
}

static u64 common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

void value_point_like(struct value *value, const struct value *pointer)
{
	value->type = pointer->type;
	value->origin = pointer->origin;
	value->offset = pointer->offset;
	value->stride = pointer->stride;
	value->leap = pointer->leap;
	value->skew = pointer->skew;
	value->allocated_at = pointer->allocated_at;
	value->in_array = pointer->in_array;
	value->is_address = pointer->is_address;
}

void value_forget_pointee(struct value *value)
{
	const struct value unknown = value_unknown(0);

	if (value->type || value->is_address || value->allocated_at)
		value_point_like(value, &unknown);
}

struct value value_add(struct value a, struct value b, u64 root)
{
	bool swap = b.type || (!a.type && (b.is_address || b.allocated_at));
	struct value sum = swap ? b : a, other = swap ? a : b;

	sum.offset += other.offset;
	sum.stride = common_divisor(sum.stride, other.stride);
	sum.leap = sum.type ? MAX(sum.leap, other.stride) : 0;
	sum.skew |= other.skew;
	if (!sum.type && sum.stride && (s64)sum.offset < 0)
		sum.skew |= SKEW_LOWERED;
	sum.delta += other.delta;
	sum.on_stack = (a.on_stack && !b.root) || (b.on_stack && !a.root);
	if (a.root && a.root == b.root && a.factor + b.factor && !sum.type) {
		/* Compilers multiply by 3, 5 or 7 with sums of one number. */
		sum.factor = a.factor + b.factor;
		if ((s64)sum.factor > 0)
			sum.skew &= ~SKEW_REVERSED | (a.skew & b.skew);
		sum.stride = a.stride / MAX(magnitude(a.factor), 1) * magnitude(sum.factor) ?: 1;
	} else if (a.root && b.root) {
		sum.root = root;
		sum.factor = 1;
		sum.delta = 0;
	} else if (other.root) {
		sum.root = other.root;
		sum.factor = other.factor;
	}
	if (other.type || other.is_address || other.allocated_at)
		value_forget_pointee(&sum);
	if (other.root && !sum.type)
		sum.base = 0;
	return sum;
}

struct value value_multiply(struct value value, u64 factor)
{
	if (factor == 1)
		return value;
	if (factor == 0)
		return value_constant(0);
	value_forget_pointee(&value);
	value.base = 0;
	value.factor *= factor;
	value.delta *= factor;
	value.offset *= factor;
	if (value.stride)
		value.stride = value.stride * magnitude(factor) ?: 1;
	if (value.stride && (s64)factor < 0)
		value.skew |= SKEW_REVERSED;
	value.on_stack = false;
	return value;
}

struct value value_mask(u64 mask, u64 root)
{
	struct value value = value_unknown(root);

	value.stride = (mask & -mask) ?: 1;
	return value;
}

static bool is_null(const struct value *value)
{
	return value_is_constant(value) && !value->delta && !value->type;
}

/* Whether the two may be one pointer or index at different steps, rather than a choice of two. */
static bool are_steps(const struct value *a, const struct value *b)
{
	if (a->offset == b->offset)
		return true;
	if (a->type)
		return pointee_has_steps(a->type, a->offset, b->offset);
	return !a->is_address && magnitude(a->offset - b->offset) <= MAX_INDEX_GAP;
}

static void merge_pointees(struct value *first, const struct value *other, bool is_loop)
{
	const struct value unknown = value_unknown(0);

	if (is_null(first) && (other->type || other->allocated_at))
		value_point_like(first, other);
	if ((first->type || first->allocated_at) && is_null(other))
		return;
	if (first->is_address != other->is_address || !first->type != !other->type ||
	    (first->type && !type_equal(first->type, other->type)) ||
	    (!is_loop && !are_steps(first, other))) {
		value_point_like(first, &unknown);
		return;
	}
	first->stride = common_divisor(common_divisor(first->stride, other->stride),
				       magnitude(first->offset - other->offset));
	first->in_array =
		is_loop ? first->in_array || other->in_array : first->in_array && other->in_array;
	first->leap = MAX(first->leap, other->leap);
	first->skew |= other->skew;
	if (first->origin != other->origin)
		first->origin = NULL;
	if (first->allocated_at != other->allocated_at)
		first->allocated_at = 0;
}

static bool same_number(const struct value *a, const struct value *b)
{
	return a->root == b->root && a->factor == b->factor && a->delta == b->delta;
}

/* Compilers may describe a pointer only after its step; it had the type before, too. */
static void learn_from_next_round(struct value *first, const struct value *next, u64 root)
{
	u64 step = next->delta - (next->root == root ? 0 : first->delta);

	if (first->type || !next->type || !next->type->size || next->factor != 1 ||
	    (next->root != root && next->root != first->root) || magnitude(step) % next->type->size)
		return;
	value_point_like(first, next);
	first->offset -= step;
	first->stride = common_divisor(next->stride, magnitude(step));
}

struct value value_merge(struct value first, struct value other, bool is_loop, u64 root)
{
	bool same = same_number(&first, &other);

	if (same && is_loop)
		return first;
	if (is_loop)
		learn_from_next_round(&first, &other, root);
	merge_pointees(&first, &other, is_loop);
	if (first.base != other.base)
		first.base = 0;
	if (!same) {
		first.root = root;
		first.factor = 1;
		first.delta = 0;
		first.on_stack = false;
	}
	return first;
}

bool value_equal(const struct value *a, const struct value *b)
{
	return same_number(a, b) && a->base == b->base && a->offset == b->offset &&
	       a->stride == b->stride && a->type == b->type && a->origin == b->origin &&
	       a->in_array == b->in_array && a->leap == b->leap && a->skew == b->skew &&
	       a->is_address == b->is_address && a->on_stack == b->on_stack &&
	       a->allocated_at == b->allocated_at;
}
