/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to do about an array whose elements must not share lines. */
#include "util/advice/plan/parts.h"

#include "util/program/symbols/die.h"

#include "util/base/numbering.h"
#include "util/naming/fields.h"
#include "util/naming/flow/origin.h"

/* malloc() starts a block at a multiple of the first, after a header of the second. */
#define BLOCK_ALIGNMENT 16
#define HEADER_SIZE 8
/* A thread's stretch shares a line at each of its two ends, and no more. */
#define MAX_LINES_OF_STRETCH 2
/* Padding more elements than this wastes the cache that it is meant to spare. */
#define MAX_PADDED_ELEMENTS 256
/* Two tasks may happen to keep to one thread. With three structs in a row, that has a stretch. */
#define MIN_RUN_OF_STRUCTS 3

/* The use of one element. */
struct visitor {
	const struct layout_use *use;
	u64 address, index; /* of the element; the index is 0 if unknown */
};

struct survey {
	u64 element_size;
	u32 run, longest_run;	  /* of elements of one owner, with no other's sampled in between */
	bool has_neighbours;	  /* two of such a run touch */
	bool has_gaps, has_seams; /* between owners: room for a block's header, or none */
	bool is_interleaved;
	bool all_private;
	u32 most_lines; /* of one thread */
	u64 last_index;
};

static bool are_other_blocks(const struct data_field *first, const struct data_field *second)
{
	if (first->object->allocation && second->object->allocation)
		return first->object->allocation != second->object->allocation;
	return may_be_on_heap(second->object) && second->address % BLOCK_ALIGNMENT == 0 &&
	       second->address >= first->address + first->size + HEADER_SIZE;
}

static bool have_one_owner(const struct layout_use *a, const struct layout_use *b)
{
	return a->group == b->group || (a->is_private && b->is_private && a->tid == b->tid);
}

static void survey_neighbours(struct survey *survey, const struct visitor *earlier,
			      const struct visitor *before, const struct visitor *next)
{
	if (have_one_owner(before->use, next->use)) {
		survey->has_neighbours |= before->address + survey->element_size == next->address;
		survey->run++;
		survey->longest_run = MAX(survey->longest_run, survey->run);
		return;
	}
	survey->run = 1;
	*(are_other_blocks(before->use->field, next->use->field) ? &survey->has_gaps
								 : &survey->has_seams) = true;
	survey->is_interleaved |= earlier && have_one_owner(earlier->use, next->use);
}

/* The struct visitor of the array whose elements are of @type, and one of which holds @field. */
static GArray *find_visitors(const struct layout_use *uses, size_t count,
			     const struct data_field *field, const struct type *type)
{
	GArray *visitors = g_array_new(false, false, sizeof(struct visitor));

	for (const struct layout_use *use = uses; use < uses + count; use++) {
		const struct data_object *object = use->field->object;
		struct type_path path;
		size_t depth;

		if (!object->type ||
		    (type_has_members(type) ? object->name != field->object->name
					    : use->field->folded_name != field->folded_name))
			continue;
		object_path(&path, object, use->field->address, use->field->size);
		for (depth = path.nr_steps; depth && !type_equal(path.steps[depth - 1].type, type);)
			depth--;
		if (depth--)
			g_array_append_val(
				visitors,
				((struct visitor){
					use, object->address + path.steps[depth].offset,
					path.steps[depth].member ? 0 : path.steps[depth].index }));
	}
	return visitors;
}

static struct survey survey_array(const GArray *visitors, u64 element_size, u32 line_size)
{
	g_autoptr(GArray) nr_lines = cleared_array_new(u32);
	const struct visitor *earlier = NULL, *before = NULL;
	struct survey survey = { .element_size = element_size, .run = 1, .all_private = true };
	SCOPED_TABLE(visits);
	SCOPED_TABLE(threads);

	for (guint i = 0; i < visitors->len; i++) {
		const struct visitor *next = &g_array_index(visitors, struct visitor, i);
		const struct layout_use *use = next->use;
		u64 line = use->field->address / line_size;
		u32 *own = numbered_item(nr_lines, u32, number_of(threads, 0, (u32)use->tid));
		u32 known = visits->count;

		survey.all_private &= use->is_private;
		if (before && before->use->field->address / line_size != line) {
			earlier = before = NULL;
			survey.run = 1;
		}
		if (before && before->address == next->address)
			continue;
		*own += number_of(visits, line, (u32)use->tid) == known;
		survey.most_lines = MAX(survey.most_lines, *own);
		survey.last_index = MAX(survey.last_index, next->index);
		if (before)
			survey_neighbours(&survey, earlier, before, next);
		earlier = before;
		before = next;
	}
	return survey;
}

/* False if each thread has its own members of the elements, and so has no elements of its own. */
static bool has_common_member(const GArray *visitors)
{
	g_autoptr(GHashTable) first_uses = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < visitors->len; i++) {
		const struct layout_use *use = g_array_index(visitors, struct visitor, i).use;
		const struct layout_use *first =
			g_hash_table_lookup(first_uses, use->field->folded_name);

		if (first && first->tid != use->tid)
			return true;
		g_hash_table_insert(first_uses, (void *)use->field->folded_name, (void *)use);
	}
	return false;
}

/* Whether one thread writes several elements, and no other writes any, but some read them. */
static bool is_stream(const GArray *visitors)
{
	const struct visitor *writer = NULL;
	bool writes_several = false;

	for (guint i = 0; i < visitors->len; i++) {
		const struct visitor *next = &g_array_index(visitors, struct visitor, i);

		if (!next->use->writes)
			continue;
		if (writer && (writer->use->tid != next->use->tid || !next->use->is_one_threads))
			return false;
		writes_several |= writer && writer->address != next->address;
		writer = next;
	}
	return writes_several && has_common_member(visitors);
}

bool have_one_writer(const struct layout_use *uses, size_t count, const struct data_field *a,
		     const struct data_field *b)
{
	const struct layout_use *writer = NULL;
	bool writes_both = false;

	for (const struct layout_use *use = uses; use < uses + count; use++) {
		const char *name = use->field->folded_name;

		if (!use->writes || (name != a->folded_name && name != b->folded_name))
			continue;
		if (!use->is_one_threads || (writer && writer->tid != use->tid))
			return false;
		writes_both |= writer && writer->field->folded_name != name;
		writer = use;
	}
	return writes_both;
}

enum division find_division(const struct layout_use *uses, size_t count,
			    const struct data_field *field, const struct type_path *path,
			    size_t depth, u32 line_size)
{
	const struct type *type = path->steps[depth].type;
	g_autoptr(GArray) visitors = find_visitors(uses, count, field, type);
	struct survey survey = survey_array(visitors, type->size, line_size);
	/* An array with a slot for each thread is used from its start. */
	bool is_far_in = survey.all_private && survey.last_index >= MAX_PADDED_ELEMENTS;
	bool is_scattered = survey.is_interleaved || survey.most_lines > MAX_LINES_OF_STRETCH;

	if (is_stream(visitors))
		return DIVIDED_AS_STREAM;
	if (!survey.has_gaps && !survey.has_seams)
		return DIVIDED_NOT;
	if (type_is_record(type) || type->role == ROLE_LIBRARY) {
		if (!has_common_member(visitors))
			return DIVIDED_BY_ELEMENT;
		if (is_far_in && is_scattered)
			return DIVIDED_INTERLEAVED;
		return is_far_in || (survey.all_private && survey.longest_run >= MIN_RUN_OF_STRUCTS)
			       ? DIVIDED_BY_STRETCH
			       : DIVIDED_BY_ELEMENT;
	}
	if (!survey.has_seams)
		return DIVIDED_BY_BLOCK;
	if (!survey.has_neighbours && is_scattered)
		return strstr(field->folded_name, "[][]") ? DIVIDED_BY_LAST_INDEX
							  : DIVIDED_INTERLEAVED;
	return survey.longest_run || is_far_in ? DIVIDED_BY_STRETCH : DIVIDED_BY_ELEMENT;
}

/* Looks below @scope for the variable that has the name and the place of @member. */
static bool find_namesake(const Dwarf_Die *scope, const Dwarf_Die *member, Dwarf_Die *variable,
			  int depth)
{
	for_each_child(child, scope) {
		int tag = die_tag(&child);

		if (tag == DW_TAG_variable &&
		    die_string(&child, DW_AT_name) == die_string(member, DW_AT_name) &&
		    die_declared(&child).line == die_declared(member).line &&
		    die_declared(&child).path == die_declared(member).path) {
			*variable = child;
			return true;
		}
		if ((tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_namespace) &&
		    depth < DIE_MAX_DEPTH && find_namesake(&child, member, variable, depth + 1))
			return true;
	}
	return false;
}

/* gcc hands a local array to an OpenMP region by a pointer in a struct that it makes up. */
static void resolve_shared_local(struct divided_array *array)
{
	const struct type *target = type_pointee(array->declared);
	Dwarf_Die member = array->die, unit;

	if (target && target->kind == TYPE_ARRAY && die_tag(&member) == DW_TAG_member &&
	    dwarf_diecu(&member, &unit, NULL, NULL) &&
	    find_namesake(&unit, &member, &array->die, 0)) {
		array->declared = target;
		array->on_heap = false;
	}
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
	} else if (type_is_record(array.element) && !object->is_element && may_be_on_heap(object)) {
		array.is_apart = true;
	} else if (object->origin) {
		g_string_assign(name, object->origin->name);
		array.declared = object->origin->type;
		array.die = object->origin->die;
		resolve_shared_local(&array);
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

/* How much must follow an @element that may start anywhere, so that the next has other lines. */
static u64 padding_after(const struct type *element, u32 line_size)
{
	return line_size - MIN(element->alignment, sizeof(u64));
}

struct plan_change *plan_array(const struct data_object *object, const struct type_path *path,
			       size_t depth, enum division division, const struct demands *owner,
			       u32 line_size)
{
	g_autoptr(GString) name = g_string_new(object->name);
	struct divided_array array = find_array(object, path, depth, name);
	bool is_small = array.count && array.count <= MAX_PADDED_ELEMENTS;
	bool pads = division == DIVIDED_BY_ELEMENT || division == DIVIDED_BY_BLOCK ||
		    (division == DIVIDED_INTERLEAVED && is_small);
	struct plan_change *change =
		change_new(pads ? CHANGE_ELEMENTS : CHANGE_DIVISION, name->str,
			   array.declared ? &array.die : &array.element->die, line_size);
	u64 size = array.element->size;

	array.division = division;
	array.owner = owner ? owner->type : NULL;
	array.padding = owner && !owner->is_aligned ? padding_after(array.element, line_size) : 0;
	change->array = array;
	if (pads) {
		change->old_size = size * MAX(array.count, 1);
		change->new_size =
			align_up(size + array.padding,
				 array.padding ? MAX(array.element->alignment, 1) : line_size) *
			MAX(array.count, 1);
	}
	return change;
}
