/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the declaration that puts two fields on one line: that is the one to change. */
#include "util/advice/plan/parts.h"

#include <stdlib.h>

#include "util/naming/fields.h"
#include "util/naming/flow/origin.h"
#include "util/program/types/homes.h"

/* How deep in a library's type, such as Mutex<UnsafeCell<T>>, one of the user's is looked for. */
#define MAX_WRAPPERS 4

struct advisor {
	u32 line_size;
	struct naming *naming;
	const struct layout_use *uses; /* by address */
	size_t nr_uses;
	GPtrArray *structs;   /* struct demands, for every struct that was met */
	GPtrArray *needed;    /* those of them that must change */
	GPtrArray *variables; /* struct data_object */
	GPtrArray *others;    /* struct plan_change */
	GHashTable *divided;  /* the folded names of the arrays that those are about */
};

struct plan_change *change_new(enum change_kind kind, const char *subject, const Dwarf_Die *die,
			       u32 line_size)
{
	struct plan_change *change = g_new0(struct plan_change, 1);

	change->kind = kind;
	change->subject = g_intern_string(subject);
	change->language = die ? language_of(die) : &language_c;
	change->line_size = line_size;
	return change;
}

static void change_free(void *data)
{
	struct plan_change *change = data;

	if (change->kind == CHANGE_STRUCT)
		g_free(change->layout.placements);
	else if (change->kind == CHANGE_VARIABLES)
		g_ptr_array_unref(change->variables);
	g_free(change);
}

bool may_be_on_heap(const struct data_object *object)
{
	return object->kind == DATA_TYPED && (!object->origin || object->origin->is_pointer);
}

static void find_path(struct type_path *path, const struct data_field *field)
{
	object_path(path, field->object, field->address, field->size);
}

/* Those on the struct at step @depth. One without a name goes by the way to it. */
static struct demands *demands_on(struct advisor *advisor, const struct data_object *object,
				  const struct type_path *path, size_t depth)
{
	const struct type *type = path->steps[depth].type;
	struct demands *demands = NULL;

	for (guint i = 0; i < advisor->structs->len && !demands; i++)
		if (type_equal(((struct demands *)advisor->structs->pdata[i])->type, type))
			demands = advisor->structs->pdata[i];
	if (!demands) {
		g_autoptr(GString) name = g_string_new(object->name);
		struct type_path outer = *path;

		path_cut(&outer, depth + 1);
		path_append(name, &outer, true);
		demands = demands_new(type, type->name ?: g_intern_string(name->str));
		g_ptr_array_add(advisor->structs, demands);
	}
	demands->on_heap |= may_be_on_heap(object);
	demands->is_in_line_union |= depth && path->steps[depth - 1].type->kind == TYPE_UNION &&
				     path->steps[depth - 1].type->size == advisor->line_size;
	demands->is_element |= depth ? !path->steps[depth].member : object->is_element;
	return demands;
}

static void add_once(GPtrArray *array, const void *item)
{
	if (!g_ptr_array_find(array, item, NULL))
		g_ptr_array_add(array, (void *)item);
}

static gboolean same_subject(const void *a, const void *b)
{
	return ((const struct plan_change *)a)->subject == ((const struct plan_change *)b)->subject;
}

static bool can_change(const struct data_object *object, const struct type *type)
{
	return type_is_editable(type, object->name);
}

static void add_change(struct advisor *advisor, struct plan_change *change)
{
	if (g_ptr_array_find_with_equal_func(advisor->others, change, same_subject, NULL))
		change_free(change);
	else
		g_ptr_array_add(advisor->others, change);
}

/* @object is in one of them. It @must_align if it is an array whose elements fill whole lines. */
static void space_blocks(struct advisor *advisor, const struct data_object *object, bool must_align)
{
	const char *name = object->origin && !must_align ? object->origin->name : object->name;
	const Dwarf_Die *near = !object->type	 ? NULL
				: object->origin ? &object->origin->die
						 : &object->type->die;
	struct plan_change *change = change_new(CHANGE_BLOCKS, name, near, advisor->line_size);

	change->blocks =
		(struct touching_blocks){ object, naming_find_allocation(advisor->naming, object),
					  near, must_align };
	add_change(advisor, change);
}

/* Tells the struct around the array of step @depth, if there is one, how large that becomes. */
static void note_padding(struct advisor *advisor, const struct data_object *object,
			 const struct type_path *path, size_t depth, u64 size)
{
	for (; depth; depth--) {
		const struct type *parent = path->steps[depth - 1].type;

		if (can_change(object, parent)) {
			demands_on(advisor, object, path, depth - 1)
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
	struct demands *demands = demands_on(advisor, object, path, depth);

	demands->isolates = true;
	add_once(advisor->needed, demands);
}

/* Gives the thing at step @depth of the way to @field lines of its own, and so each of its kind. */
static void isolate(struct advisor *advisor, const struct data_field *field,
		    const struct type_path *path, size_t depth)
{
	const struct data_object *object = field->object;
	const struct type *type = path->steps[depth].type, *wrapped = find_wrapped(object, type, 0);
	u32 line_size = advisor->line_size;
	bool on_heap = may_be_on_heap(object),
	     fills_lines = type->size && type->size % line_size == 0;
	struct type_path inner = *path;
	struct plan_change *change;
	enum division division;

	inner.steps[depth].type = wrapped;
	if (wrapped && wrapped->kind == TYPE_STRUCT && can_align(wrapped, on_heap, line_size)) {
		isolate_struct(advisor, object, &inner, depth);
	} else if (fills_lines && object->kind == DATA_VARIABLE &&
		   path->steps[depth].offset % line_size == 0) {
		add_once(advisor->variables, object);
	} else if (fills_lines && on_heap && !depth &&
		   advice_for(language_of(&type->definition))->aligns_blocks) {
		space_blocks(advisor, object, true);
	} else if (wrapped == type && type->kind == TYPE_STRUCT) {
		isolate_struct(advisor, object, path, depth);
	} else if (g_hash_table_add(advisor->divided, (void *)field->folded_name)) {
		division = find_division(advisor->uses, advisor->nr_uses, field, line_size);
		if (division == DIVIDED_BY_BLOCK && on_heap) {
			space_blocks(advisor, object, false);
			return;
		}
		change = plan_array(object, path, depth, division, line_size);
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
		space_blocks(advisor, object, false);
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
	struct plan_change *change =
		change_new(CHANGE_FOREIGN, object->name, &type->definition, advisor->line_size);

	change->foreign = type;
	add_change(advisor, change);
}

static void relate_members(struct advisor *advisor, const struct data_field *field,
			   const struct type_path paths[2], size_t depth, bool must_part)
{
	const struct data_object *object = field->object;
	const struct type *type = paths->steps[depth].type;
	const struct member *first = member_after(&paths[0], depth);
	const struct member *second = member_after(&paths[1], depth);
	struct demands *demands;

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
	demands = demands_on(advisor, object, paths, depth);
	demands_relate(demands, first - type->members, second - type->members, must_part);
	if (must_part)
		add_once(advisor->needed, demands);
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
	u32 line_size = advisor->line_size;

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

static struct plan_change *plan_variables(GPtrArray *objects, u32 line_size)
{
	struct plan_change *change = change_new(CHANGE_VARIABLES, NULL, NULL, line_size);
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < objects->len; i++) {
		const struct data_object *object = objects->pdata[i];

		if (i)
			g_string_append(names, i + 1 < objects->len ? ", " : " and ");
		g_string_append(names, object->name);
		change->old_size += object->size;
		change->new_size += align_up(object->size, line_size);
		if (object->type)
			change->language = language_of(&object->origin->die);
	}
	change->subject = g_intern_string(names->str);
	change->variables = g_ptr_array_ref(objects);
	return change;
}

GPtrArray *plan_choose(const struct layout_use *uses, size_t count, u32 line_size,
		       struct naming *naming)
{
	g_autofree struct layout_use *sorted = g_memdup2(uses, count * sizeof(*uses));
	g_autoptr(GPtrArray) structs = g_ptr_array_new_with_free_func((GDestroyNotify)demands_free);
	g_autoptr(GPtrArray) needed = g_ptr_array_new(), variables = g_ptr_array_new();
	g_autoptr(GHashTable) divided = g_hash_table_new(NULL, NULL);
	struct advisor advisor = { line_size, naming, sorted,	 count,
				   structs,   needed, variables, g_ptr_array_new(),
				   divided };
	GPtrArray *plan = g_ptr_array_new_with_free_func(change_free);

	if (count)
		qsort(sorted, count, sizeof(*sorted), compare_uses);
	relate_all(&advisor, sorted, count);
	for (guint i = 0; i < needed->len; i++) {
		struct plan_change *change = plan_struct(needed->pdata[i], line_size);

		if (change)
			g_ptr_array_add(plan, change);
	}
	g_ptr_array_extend_and_steal(plan, advisor.others);
	if (variables->len)
		g_ptr_array_add(plan, plan_variables(variables, line_size));
	return plan;
}
