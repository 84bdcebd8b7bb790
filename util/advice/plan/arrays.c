/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to do about an array of numbers or library types whose elements must not share lines. */
#include "util/advice/plan/parts.h"

#include "util/base/numbering.h"
#include "util/naming/flow/origin.h"

/* malloc() starts a block at a multiple of the first, after a header of the second. */
#define BLOCK_ALIGNMENT 16
#define HEADER_SIZE 8
/* A thread's stretch shares a line at each of its two ends, and no more. */
#define MAX_LINES_OF_STRETCH 2
/* Padding more elements than this wastes the cache that it is meant to spare. */
#define MAX_PADDED_ELEMENTS 256

struct survey {
	bool has_runs;		  /* a group has neighbouring elements */
	bool has_gaps, has_seams; /* between groups: room for a block's header, or none */
	bool is_interleaved;
};

static bool are_other_blocks(const struct data_field *first, const struct data_field *second)
{
	if (first->object->allocation && second->object->allocation)
		return first->object->allocation != second->object->allocation;
	return may_be_on_heap(second->object) && second->address % BLOCK_ALIGNMENT == 0 &&
	       second->address >= first->address + first->size + HEADER_SIZE;
}

static void survey_neighbours(struct survey *survey, const struct layout_use *earlier,
			      const struct layout_use *before, const struct layout_use *use)
{
	if (before->group == use->group) {
		survey->has_runs |=
			before->field->address + before->field->size == use->field->address;
		return;
	}
	*(are_other_blocks(before->field, use->field) ? &survey->has_gaps : &survey->has_seams) =
		true;
	survey->is_interleaved |= earlier && earlier->group == use->group;
}

enum division find_division(const struct layout_use *uses, size_t count,
			    const struct data_field *field, u32 line_size)
{
	g_autoptr(GArray) nr_lines = cleared_array_new(u32);
	const struct layout_use *earlier = NULL, *before = NULL;
	struct survey survey = { 0 };
	u32 most_lines = 0;
	SCOPED_TABLE(visits);
	SCOPED_TABLE(threads);

	for (const struct layout_use *use = uses; use < uses + count; use++) {
		u64 line = use->field->address / line_size;
		u32 *own = numbered_item(nr_lines, u32, number_of(threads, 0, (u32)use->tid));
		u32 known = visits->count;

		if (use->field->folded_name != field->folded_name ||
		    (before && before->field->address == use->field->address))
			continue;
		*own += number_of(visits, line, (u32)use->tid) == known;
		most_lines = MAX(most_lines, *own);
		if (before && before->field->address / line_size != line)
			earlier = before = NULL;
		if (before)
			survey_neighbours(&survey, earlier, before, use);
		earlier = before;
		before = use;
	}
	if (survey.has_gaps && !survey.has_seams)
		return DIVIDED_BY_BLOCK;
	if (!survey.has_runs && (survey.is_interleaved || most_lines > MAX_LINES_OF_STRETCH))
		return strstr(field->folded_name, "[][]") ? DIVIDED_BY_LAST_INDEX
							  : DIVIDED_INTERLEAVED;
	return survey.has_runs ? DIVIDED_BY_STRETCH : DIVIDED_BY_ELEMENT;
}

/* @name starts as that of @object, and ends as the array's. */
static struct divided_array find_array(const struct data_object *object,
				       const struct type_path *path, size_t depth, GString *name)
{
	struct divided_array array = { .element = path->steps[depth].type,
				       .on_heap = may_be_on_heap(object) };
	struct type_path outer = *path;
	const struct member *member;

	while (depth && !path->steps[depth].member)
		depth--;
	path_cut(&outer, depth + 1);
	member = path_last_member(&outer);
	if (member) {
		path_append(name, &outer, true);
		array.declared = member->type;
		array.die = member->die;
	} else if (object->origin) {
		g_string_assign(name, object->origin->name);
		array.declared = object->origin->type;
		array.die = object->origin->die;
	}
	/* The index was unknown, and with it the dimension. Threads mostly take a row each. */
	if (path->nr_steps == 1 && array.declared && array.declared->kind == TYPE_ARRAY)
		array.element = array.declared->element;
	/* The pointer through which it was seen may promise not to write. */
	if (array.element->tag == DW_TAG_const_type)
		array.element = type_of(array.element->catalog, &array.element->die);
	if (array.element->size && array.declared &&
	    (array.declared->kind == TYPE_ARRAY || array.declared->role == ROLE_ARRAY))
		array.count = array.declared->size / array.element->size;
	return array;
}

struct plan_change *plan_array(const struct data_object *object, const struct type_path *path,
			       size_t depth, enum division division, u32 line_size)
{
	g_autoptr(GString) name = g_string_new(object->name);
	struct divided_array array = find_array(object, path, depth, name);
	bool is_small = array.count && array.count <= MAX_PADDED_ELEMENTS;
	bool pads =
		division != DIVIDED_BY_LAST_INDEX &&
		(is_small || (division != DIVIDED_BY_STRETCH && division != DIVIDED_INTERLEAVED));
	struct plan_change *change =
		change_new(pads ? CHANGE_ELEMENTS : CHANGE_DIVISION, name->str,
			   array.declared ? &array.die : &array.element->die, line_size);

	array.division = division;
	change->array = array;
	if (pads) {
		change->old_size = array.element->size * MAX(array.count, 1);
		change->new_size = align_up(array.element->size, line_size) * MAX(array.count, 1);
	}
	return change;
}
