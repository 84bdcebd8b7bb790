/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/flow/pointee.h"

#include "util/naming/flow/origin.h"
#include "util/program/symbols/die.h"

/* No index is taken to be skewed by a larger constant than this. */
#define MAX_SKEW 16

/* Whether an array with elements of at least @size bytes starts in @type at or after @offset. */
static bool has_array_from(const struct type *type, u64 offset, u64 size)
{
	if (type->kind == TYPE_ARRAY)
		return offset == 0 ? type->element->size >= size
				   : type->element->size && offset < type->size &&
					     has_array_from(type->element,
							    offset % type->element->size, size);
	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];

		if (has_array_from(member->type, offset - MIN(offset, member->offset), size))
			return true;
	}
	return false;
}

/* Constants are folded into the offset, so what looks like a[i + 3] may be next[i - 1]. */
static bool may_be_other_array(const struct type_path *path, const struct path_step *element,
			       unsigned int skew)
{
	const struct path_step *array = element - 1;

	if ((skew & SKEW_REVERSED) && element->index < MAX_SKEW)
		return true;
	if (array->type->count <= 1 || array->type->count - element->index > MAX_SKEW)
		return false;
	if (element->index * 2 >= array->type->count)
		return true;
	return (element->index || skew) &&
	       has_array_from(path->steps->type, array->offset + array->size, element->size);
}

/* Which array an unknown multiple of @stride runs through: the number of steps to it, or 0. */
static size_t find_indexed_array(const struct type_path *path, u64 stride, unsigned int skew)
{
	for (size_t i = 1; i < path->nr_steps; i++) {
		const struct path_step *step = &path->steps[i];
		const struct type *array = step[-1].type;

		if (step->member || stride % step->size)
			continue;
		if ((array->count > 1 && stride >= array->size) ||
		    may_be_other_array(path, step, skew))
			return 0;
		return i;
	}
	return 0;
}

/* Whether an index with the stride @leap stays in an array. clang picks one of two arrays so. */
static bool is_leap_certain(const struct type_path *path, u64 leap)
{
	u64 whole = path->steps->size;

	return !leap || (whole && leap % whole == 0) || find_indexed_array(path, leap, 0);
}

static bool enter_indexed_array(GHashTable *origins, struct pointee *pointee,
				const struct value *pointer)
{
	struct type_path path;
	size_t depth, inner;

	path_find(&path, pointee->type, pointee->offset, 0);
	depth = find_indexed_array(&path, pointer->stride, pointer->skew);
	if (!depth || !is_leap_certain(&path, pointer->leap))
		return false;
	/* The rows of a matrix have no name: go on to its elements. */
	for (inner = depth; inner + 1 < path.nr_steps && !path.steps[inner + 1].member; inner++)
		;
	path_cut(&path, depth);
	pointee->origin = origins ? origin_of_path(origins, pointee, &path) : NULL;
	pointee->type = path.steps[inner].type;
	pointee->offset -= path.steps[inner].offset;
	pointee->is_element = true;
	return true;
}

static bool is_inside(const struct type *type, u64 offset)
{
	return offset < type->size || (offset >= type_open_end(type) && offset < BIT(32));
}

/* A last member such as slot[1] may be meant to run on, or the offset may be in the next struct. */
static bool is_past_single_element(const struct type *type, u64 offset)
{
	struct type_path path;

	path_find(&path, type, offset, 0);
	for (size_t i = 1; i < path.nr_steps; i++)
		if (path.steps[i].index && path.steps[i - 1].type->count == 1)
			return true;
	return false;
}

/*
 * A constant offset outside a struct may mean its neighbour in an array, but just as well the
 * struct around it, as in container_of(), or a payload after it.
 */
static bool steps_over_whole(const struct value *pointer, const struct type *type)
{
	if (!type->size || (pointer->origin && !pointer->origin->is_pointer) ||
	    (type_open_end(type) != UINT64_MAX && pointer->offset >= type_open_end(type)))
		return false;
	if (pointer->stride)
		return pointer->stride % type->size == 0;
	return pointer->in_array || (!type_has_members(type) && type->role != ROLE_LOCK &&
				     pointer->offset >= type->size);
}

bool pointee_find(GHashTable *origins, const struct value *pointer, struct pointee *pointee)
{
	const struct type *type = pointer->type;

	if (!type)
		return false;
	/* Only a name is worth the search for a definition. */
	if (origins)
		type = type_complete(type);
	*pointee = (struct pointee){ .type = type,
				     .offset = pointer->offset,
				     .origin = pointer->origin,
				     .is_element = pointer->in_array,
				     .allocated_at = pointer->allocated_at };
	if (type->kind == TYPE_OPAQUE)
		return false;
	if (steps_over_whole(pointer, type)) {
		s64 size = (s64)type->size;

		pointee->offset = ((s64)pointer->offset % size + size) % size;
		pointee->is_element = true;
		pointee->has_index = (pointer->skew & SKEW_BIASED) && !pointer->stride;
		pointee->index = (s64)(pointer->offset - pointee->offset) / size;
		return true;
	}
	if (!is_inside(type, pointer->offset))
		return false;
	if (pointer->stride)
		return enter_indexed_array(origins, pointee, pointer);
	return pointer->offset < type->size || !is_past_single_element(type, pointer->offset);
}

bool pointee_has_steps(const struct type *type, u64 offset, u64 other_offset)
{
	u64 low = MIN(offset, other_offset), gap = MAX(offset, other_offset) - low;
	struct type_path path;
	size_t depth;

	if (type->size && (s64)(offset - other_offset) % (s64)type->size == 0)
		return true;
	if (!is_inside(type, low))
		return false;
	path_find(&path, type, low, 0);
	depth = find_indexed_array(&path, gap, 0);
	return depth && (path.steps[depth - 1].type->count <= 1 ||
			 low + gap < path.steps[depth - 1].offset + path.steps[depth - 1].size);
}

/* Cuts @path back to the container that its pointer belongs to. False if that is no contents. */
static bool leave_container(struct type_path *path, bool *is_array)
{
	bool is_contents = false, in_library = false;

	while (path->nr_steps > 1 && path_end(path)->member &&
	       !type_is_record(path_end(path)[-1].type) &&
	       path_end(path)[-1].type->role != ROLE_ARRAY) {
		const struct type *container = path_end(path)[-1].type;
		const struct language *language = language_of(&container->die);

		in_library = true;
		is_contents |= container->role == ROLE_ATOMIC ||
			       matches_any(language->content_members, path_end(path)->member->name);
		*is_array |= matches_any(language->array_containers, container->name);
		path_cut(path, path->nr_steps - 1);
	}
	*is_array &= is_contents;
	return is_contents || !in_library;
}

struct value pointee_load(GHashTable *origins, const struct value *address)
{
	struct value loaded = value_unknown(0);
	const struct type *type;
	struct pointee pointee;
	struct type_path path;

	if (!pointee_find(origins, address, &pointee))
		return loaded;
	path_find(&path, pointee.type, pointee.offset, sizeof(u64));
	if (path.nr_steps > 1 && path_end(&path)[-1].type->element &&
	    !g_strcmp0(path_end(&path)->member ? path_end(&path)->member->name : NULL,
		       DESCRIPTOR_BIAS))
		return (struct value){ .skew = SKEW_BIASED };
	type = type_pointee(path_end(&path)->type);
	if (!type || path.offset != pointee.offset || (type->kind == TYPE_OPAQUE && !type->name))
		return loaded;
	loaded.type = type;
	loaded.stride = 0;
	if ((leave_container(&path, &loaded.in_array) || type_counts_references(type)) &&
	    (!(type_is_users(type) && type->name) || language_of(&type->die)->column_major))
		loaded.origin = origin_of_path(origins, &pointee, &path);
	return loaded;
}

const struct origin *pointee_container(GHashTable *origins, const struct value *address)
{
	struct pointee pointee;
	struct type_path path;

	if (!pointee_find(origins, address, &pointee))
		return NULL;
	path_find(&path, pointee.type, pointee.offset, 0);
	for (size_t i = 0; i < path.nr_steps; i++) {
		enum type_role role = path.steps[i].type->role;

		if (role == ROLE_LIBRARY || role == ROLE_ARRAY) {
			path_cut(&path, i + 1);
			return origin_of_path(origins, &pointee, &path);
		}
	}
	return NULL;
}

static bool holds(const struct pointee *outer, const struct pointee *inner)
{
	if (outer->offset < inner->offset)
		return false;
	if (outer->type->role == ROLE_LOCK && inner->type->size < outer->type->size)
		return true;
	return type_holds(outer->type, outer->offset - inner->offset, inner->type);
}

/* Between equal types: a member or an array says more than a local pointer does. */
static int rank_origin(const struct pointee *pointee)
{
	if (!pointee->origin)
		return 0;
	return 1 + 2 * pointee->is_element + (die_tag(&pointee->origin->die) == DW_TAG_member);
}

static bool is_built_in(const struct pointee *storage, const struct pointee *object)
{
	return type_has_members(object->type) &&
	       type_has_raw_bytes(storage->type, storage->offset) &&
	       !type_has_raw_bytes(object->type, object->offset);
}

enum agreement pointee_compare(const struct pointee *first, const struct pointee *second)
{
	bool first_holds = holds(first, second), second_holds = holds(second, first);

	if (first_holds && second_holds)
		return rank_origin(second) > rank_origin(first) ? SECOND_SAYS_MORE
								: FIRST_SAYS_MORE;
	if (first_holds || second_holds)
		return first_holds ? FIRST_SAYS_MORE : SECOND_SAYS_MORE;
	if (is_built_in(first, second))
		return SECOND_SAYS_MORE;
	return is_built_in(second, first) ? FIRST_SAYS_MORE : DISAGREE;
}

void pointee_learn(struct value *value, const struct value *news)
{
	struct pointee known, learnt;
	enum agreement agreement;
	u64 allocated_at;
	bool has_stepped;

	if (!news->type)
		return;
	if (pointee_find(NULL, value, &known)) {
		if (!pointee_find(NULL, news, &learnt))
			return;
		/* An array that was entered just now has its origin yet to come. */
		if (!known.origin && known.type != value->type)
			learnt.origin = NULL;
		agreement = pointee_compare(&known, &learnt);
		/* A pointer to bytes or words is a way to read an object, not another object. */
		if (agreement == FIRST_SAYS_MORE ||
		    (agreement == DISAGREE && !type_has_members(learnt.type)))
			return;
	}
	has_stepped = value->type && type_equal(value->type, news->type) && news->type->size &&
		      value->offset != news->offset &&
		      (s64)(value->offset - news->offset) % (s64)news->type->size == 0;
	allocated_at = news->allocated_at ?: value->allocated_at;
	value_point_like(value, news);
	value->allocated_at = allocated_at;
	value->in_array |= has_stepped;
}
