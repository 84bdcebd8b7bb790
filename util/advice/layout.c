/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the declaration that puts two fields on one line: that is the one to change. */
#include "util/advice/layout.h"

#include <stdlib.h>

#include "util/advice/layout/plans.h"
#include "util/advice/layout/structs.h"
#include "util/naming/fields.h"
#include "util/naming/flow/origin.h"
#include "util/program/types/declare.h"
#include "util/program/types/homes.h"

/* How deep in a library's type, such as Mutex<UnsafeCell<T>>, one of the user's is looked for. */
#define MAX_WRAPPERS 4

struct advisor {
	const struct layout_context *context;
	const struct layout_use *uses; /* by address */
	size_t nr_uses;
	GPtrArray *plans;     /* struct struct_plan, for every struct that was met */
	GPtrArray *needed;    /* those of them that must change */
	GPtrArray *variables; /* struct data_object */
	GPtrArray *others;    /* struct layout_change */
	GHashTable *divided;  /* the folded names of the arrays that those are about */
};

static void find_path(struct type_path *path, const struct data_field *field)
{
	object_path(path, field->object, field->address, field->size);
}

/* The plan for the struct at step @depth. One without a name goes by the way to it. */
static struct struct_plan *find_plan(struct advisor *advisor, const struct data_object *object,
				     const struct type_path *path, size_t depth)
{
	const struct type *type = path->steps[depth].type;
	struct struct_plan *plan = NULL;

	for (guint i = 0; i < advisor->plans->len && !plan; i++)
		if (type_equal(((struct struct_plan *)advisor->plans->pdata[i])->type, type))
			plan = advisor->plans->pdata[i];
	if (!plan) {
		g_autoptr(GString) name = g_string_new(object->name);
		struct type_path outer = *path;

		path_cut(&outer, depth + 1);
		path_append(name, &outer, true);
		plan = struct_plan_new(type, type->name ?: g_intern_string(name->str));
		g_ptr_array_add(advisor->plans, plan);
	}
	plan->on_heap |= may_be_on_heap(object);
	plan->is_in_line_union |= depth && path->steps[depth - 1].type->kind == TYPE_UNION &&
				  path->steps[depth - 1].type->size == advisor->context->line_size;
	plan->is_element |= depth ? !path->steps[depth].member : object->is_element;
	return plan;
}

static void add_once(GPtrArray *array, const void *item)
{
	if (!g_ptr_array_find(array, item, NULL))
		g_ptr_array_add(array, (void *)item);
}

static gboolean same_subject(const void *a, const void *b)
{
	return !strcmp(((const struct layout_change *)a)->subject,
		       ((const struct layout_change *)b)->subject);
}

static bool can_change(const struct data_object *object, const struct type *type)
{
	return type_is_editable(type, object->name);
}

static void add_change(struct advisor *advisor, struct layout_change *change)
{
	if (g_ptr_array_find_with_equal_func(advisor->others, change, same_subject, NULL))
		change_free(change);
	else
		g_ptr_array_add(advisor->others, change);
}

/* Tells the struct around the array of step @depth, if there is one, how large that becomes. */
static void note_padding(struct advisor *advisor, const struct data_object *object,
			 const struct type_path *path, size_t depth, u64 size)
{
	for (; depth; depth--) {
		const struct type *parent = path->steps[depth - 1].type;

		if (can_change(object, parent)) {
			find_plan(advisor, object, path, depth - 1)
				->padded_sizes[path->steps[depth].member - parent->members] = size;
			return;
		}
	}
}

/* A struct of the user's that @type holds by value. Aligning that aligns @type. */
static const struct type *find_wrapped(const struct data_object *object, const struct type *type,
				       int depth)
{
	const struct type *found = can_change(object, type) ? type : NULL;

	for (size_t i = 0; !found && depth < MAX_WRAPPERS && i < type->nr_members; i++)
		found = find_wrapped(object, type->members[i].type, depth + 1);
	return found;
}

static void isolate_struct(struct advisor *advisor, const struct data_object *object,
			   const struct type_path *path, size_t depth)
{
	struct struct_plan *plan = find_plan(advisor, object, path, depth);

	plan->isolates = true;
	add_once(advisor->needed, plan);
}

/* Gives the thing at step @depth of the way to @field lines of its own, and so each of its kind. */
static void isolate(struct advisor *advisor, const struct data_field *field,
		    const struct type_path *path, size_t depth)
{
	const struct data_object *object = field->object;
	const struct type *type = path->steps[depth].type, *wrapped = find_wrapped(object, type, 0);
	const struct layout_context *context = advisor->context;
	bool on_heap = may_be_on_heap(object),
	     fills_lines = type->size && type->size % context->line_size == 0;
	struct type_path inner = *path;
	struct layout_change *change;
	enum division division;

	inner.steps[depth].type = wrapped;
	if (wrapped && wrapped->kind == TYPE_STRUCT &&
	    can_align(wrapped, on_heap, context->line_size)) {
		isolate_struct(advisor, object, &inner, depth);
	} else if (fills_lines && object->kind == DATA_VARIABLE &&
		   path->steps[depth].offset % context->line_size == 0) {
		add_once(advisor->variables, object);
	} else if (fills_lines && on_heap && !depth &&
		   advice_for(language_of(&type->definition))->declares_like_c) {
		add_change(advisor, advise_spaced_blocks(object, true, context));
	} else if (wrapped == type && type->kind == TYPE_STRUCT) {
		isolate_struct(advisor, object, path, depth);
	} else if (g_hash_table_add(advisor->divided, (void *)field->folded_name)) {
		division =
			find_division(advisor->uses, advisor->nr_uses, field, context->line_size);
		change = division == DIVIDED_BY_BLOCK && on_heap
				 ? advise_spaced_blocks(object, false, context)
				 : advise_divided_array(object, path, depth, division, context);
		if (change->new_size)
			note_padding(advisor, object, path, depth, change->new_size);
		add_change(advisor, change);
	}
}

/* Two numbers on the heap may well be members of a struct that no access has shown. */
static bool can_pad(const struct data_object *object, const struct data_object *neighbour)
{
	if (!object->origin || object->is_element)
		return object->origin;
	/* The origin of a single lock is a parameter of the C library's. */
	return object->origin == neighbour->origin && object->type->role != ROLE_LOCK;
}

static void isolate_object(struct advisor *advisor, const struct data_field *field,
			   const struct data_object *neighbour)
{
	const struct data_object *object = field->object;
	struct type_path path;

	if (object->kind == DATA_VARIABLE || object->kind == DATA_SYMBOL) {
		if (declaration_is_editable(object->dso,
					    object->origin ? &object->origin->die : NULL))
			add_once(advisor->variables, object);
	} else if (object->type && object->type->purpose != PURPOSE_ALLOCATOR &&
		   (can_change(object, object->type) || can_pad(object, neighbour))) {
		find_path(&path, field);
		isolate(advisor, field, &path, 0);
	} else if (object->kind == DATA_BLOCK && neighbour->kind == DATA_BLOCK) {
		add_change(advisor, advise_spaced_blocks(object, false, advisor->context));
	}
}

/* The member that @path goes to from its step @depth, or NULL. */
static const struct member *member_after(const struct type_path *path, size_t depth)
{
	return depth + 1 < path->nr_steps ? path->steps[depth + 1].member : path->first;
}

static void advise_own_struct(struct advisor *advisor, const struct data_object *object,
			      const struct type *type)
{
	struct layout_change *change = change_new(object->name);

	change->summary = g_strdup_printf(
		"The threads use different parts of one %s, whose layout is not yours to change. Give each thread an object of its own, or keep the parts in a struct of yours, a line apart.",
		type_spelling(type));
	add_change(advisor, change);
}

static void relate_members(struct advisor *advisor, const struct data_field *field,
			   const struct type_path paths[2], size_t depth, bool must_part)
{
	const struct data_object *object = field->object;
	const struct type *type = paths->steps[depth].type;
	const struct member *first = member_after(&paths[0], depth);
	const struct member *second = member_after(&paths[1], depth);
	struct struct_plan *plan;

	if (!first || !second || first == second || type->kind != TYPE_STRUCT)
		return;
	if (!can_change(object, type)) {
		if (must_part && type->purpose != PURPOSE_ALLOCATOR)
			advise_own_struct(advisor, object, type);
		return;
	}
	/* A base class takes no alignment but its own. */
	if (second->is_base) {
		if (must_part && depth + 1 < paths[1].nr_steps && can_change(object, second->type))
			isolate(advisor, field, &paths[1], depth + 1);
		return;
	}
	plan = find_plan(advisor, object, paths, depth);
	struct_plan_relate(plan, first - type->members, second - type->members, must_part);
	if (must_part)
		add_once(advisor->needed, plan);
}

/* The compiler may have split one variable into several. */
static bool are_pieces(const struct data_object *a, const struct data_object *b)
{
	return a->kind == DATA_VARIABLE && b->kind == DATA_VARIABLE &&
	       a->origin->die.addr == b->origin->die.addr;
}

static void relate(struct advisor *advisor, const struct data_field *first,
		   const struct data_field *second, bool must_part)
{
	const struct data_object *object = first->object;
	struct type_path paths[2];
	bool is_same = object == second->object || are_pieces(object, second->object);
	size_t depth = 1;

	if (!is_same && must_part) {
		isolate_object(advisor, first, second->object);
		isolate_object(advisor, second, object);
	}
	if (!is_same || !object->type)
		return;
	find_path(&paths[0], first);
	find_path(&paths[1], second);
	for (; depth < MIN(paths[0].nr_steps, paths[1].nr_steps); depth++) {
		const struct path_step *a = &paths[0].steps[depth], *b = &paths[1].steps[depth];

		if (a->member != b->member)
			break;
		if (a->index != b->index) {
			if (must_part)
				isolate(advisor, first, paths, depth);
			return;
		}
	}
	relate_members(advisor, first, paths, depth - 1, must_part);
}

static int compare_uses(const void *a, const void *b)
{
	const struct layout_use *first = a, *second = b;
	int order = COMPARE(first->field->address, second->field->address);

	if (!order)
		order = strcmp(first->field->name, second->field->name);
	return order ?: COMPARE(first->group, second->group);
}

static void relate_all(struct advisor *advisor, const struct layout_use *uses, size_t count)
{
	u32 line_size = advisor->context->line_size;

	for (size_t i = 0; i < count; i++) {
		const struct data_field *field = uses[i].field;
		u64 end = field->address + MAX(field->size, 1);

		if (i && !compare_uses(&uses[i - 1], &uses[i]))
			continue;
		for (size_t j = i + 1; j < count; j++) {
			const struct data_field *other = uses[j].field;

			if (other->address / line_size > (end - 1) / line_size)
				break;
			if (other->address >= end)
				relate(advisor, field, other, uses[i].group != uses[j].group);
		}
	}
}

GPtrArray *layout_advise(const struct layout_use *uses, size_t count,
			 const struct layout_context *context)
{
	g_autofree struct layout_use *sorted = g_memdup2(uses, count * sizeof(*uses));
	g_autoptr(GPtrArray) plans =
		g_ptr_array_new_with_free_func((GDestroyNotify)struct_plan_free);
	g_autoptr(GPtrArray) needed = g_ptr_array_new(), variables = g_ptr_array_new();
	g_autoptr(GHashTable) divided = g_hash_table_new(NULL, NULL);
	struct advisor advisor = { context,	      sorted, count, plans, needed, variables,
				   g_ptr_array_new(), divided };
	GPtrArray *changes = g_ptr_array_new_with_free_func(change_free);

	if (count)
		qsort(sorted, count, sizeof(*sorted), compare_uses);
	relate_all(&advisor, sorted, count);
	for (guint i = 0; i < needed->len; i++) {
		struct layout_change *change = struct_plan_advise(needed->pdata[i], context);

		if (change)
			g_ptr_array_add(changes, change);
	}
	g_ptr_array_extend_and_steal(changes, advisor.others);
	if (variables->len)
		g_ptr_array_add(changes, advise_aligned_variables(variables, context));
	return changes;
}
