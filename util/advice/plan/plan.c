/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the declaration that puts two fields on one line: that is the one to change. */
#include "util/advice/plan/parts.h"

#include <stdlib.h>

#include "util/base/numbering.h"
#include "util/naming/fields.h"
#include "util/naming/flow/origin.h"
#include "util/program/types/catalog.h"

/* How deep in a library's type, such as Mutex<UnsafeCell<T>>, one of the user's is looked for. */
#define MAX_WRAPPERS 4

struct advisor {
	u32 line_size;
	struct naming *naming;
	const struct layout_use *uses; /* by address */
	size_t nr_uses;
	GPtrArray *structs;	    /* struct demands, for every struct that was met */
	GPtrArray *needed;	    /* those of them that must change */
	GPtrArray *variables;	    /* struct data_object */
	GPtrArray *others;	    /* struct plan_change */
	struct table *isolated;	    /* the fields that have been dealt with, and at which depth */
	struct plan_change *remark; /* what to say if nothing is to change; or NULL */
};

struct plan_change *change_new(enum change_kind kind, const char *subject, const Dwarf_Die *die,
			       u32 line_size)
{
	struct plan_change *change = g_new0(struct plan_change, 1);

	change->kind = kind;
	change->subject = intern_string(subject);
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
		demands = demands_new(type, type->name ?: intern_string(name->str));
		demands->on_heap = may_be_on_heap(object);
		demands->is_aligned = can_align(type, demands->on_heap, advisor->line_size);
		g_ptr_array_add(advisor->structs, demands);
	} else if (!demands->on_heap && may_be_on_heap(object)) {
		demands->on_heap = true;
		demands->is_aligned = can_align(type, true, advisor->line_size);
	}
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

/* False, with @change freed, if its subject has one already. */
static bool add_change(struct advisor *advisor, struct plan_change *change)
{
	bool is_new =
		!g_ptr_array_find_with_equal_func(advisor->others, change, same_subject, NULL);

	if (is_new)
		g_ptr_array_add(advisor->others, change);
	else
		change_free(change);
	return is_new;
}

/* @blocks has the object, and what is to be done. */
static void space_blocks(struct advisor *advisor, struct touching_blocks blocks)
{
	const struct data_object *object = blocks.object;
	const char *name =
		object->origin && !blocks.must_align ? object->origin->name : object->name;
	struct plan_change *change;

	if (object->type)
		blocks.near = object->origin ? &object->origin->die : &object->type->die;
	change = change_new(CHANGE_BLOCKS, name, blocks.near, advisor->line_size);
	change->blocks = blocks;
	/* The search for the call is costly. */
	if (add_change(advisor, change))
		change->blocks.call = naming_find_allocation(advisor->naming, object);
}

static void divide_array(struct advisor *advisor, const struct data_object *object,
			 const struct type_path *path, size_t depth, enum division division)
{
	struct demands *owner = NULL;
	struct plan_change *change;
	size_t inner = depth;

	while (inner && !can_change(object, path->steps[inner - 1].type))
		inner--;
	if (inner)
		owner = demands_on(advisor, object, path, inner - 1);
	change = plan_array(object, path, depth, division, owner, advisor->line_size);
	if (owner)
		owner->padded_sizes[path->steps[inner].member - owner->type->members] =
			change->new_size;
	if (division != DIVIDED_AS_STREAM)
		add_change(advisor, change);
	else if (advisor->remark)
		change_free(change);
	else
		advisor->remark = change;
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

/* Gives the thing at step @depth of @path lines of its own, if it is a struct or fills lines. */
static bool isolate_whole(struct advisor *advisor, const struct data_object *object,
			  const struct type_path *path, size_t depth)
{
	const struct type *type = path->steps[depth].type, *wrapped = find_wrapped(object, type, 0);
	bool fills_lines = type->size && type->size % advisor->line_size == 0;
	struct type_path inner = *path;

	inner.steps[depth].type = wrapped;
	if (wrapped && wrapped->kind == TYPE_STRUCT &&
	    demands_on(advisor, object, &inner, depth)->is_aligned)
		isolate_struct(advisor, object, &inner, depth);
	else if (fills_lines && object->kind == DATA_VARIABLE &&
		 path->steps[depth].offset % advisor->line_size == 0)
		add_once(advisor->variables, object);
	else if (fills_lines && may_be_on_heap(object) && !depth &&
		 advice_for(language_of(&type->definition))->aligns_blocks)
		space_blocks(advisor, (struct touching_blocks){ object, .must_align = true });
	else if (wrapped == type && type->kind == TYPE_STRUCT)
		isolate_struct(advisor, object, path, depth);
	else
		return false;
	return true;
}

static enum division division_at(const struct advisor *advisor, const struct data_field *field,
				 const struct type_path *path, size_t depth)
{
	const struct type *type = path->steps[depth].type;
	bool is_element = depth ? !path->steps[depth].member : field->object->is_element;
	enum division division;

	if (!is_element && (depth || type_is_record(type)))
		return DIVIDED_BY_ELEMENT;
	division = find_division(advisor->uses, advisor->nr_uses, field, path, depth,
				 advisor->line_size);
	/* Only the small structs of a whole block are better left as they are. */
	if (division == DIVIDED_NOT && type_has_members(type) &&
	    (depth || !is_element || type->size > advisor->line_size))
		return DIVIDED_BY_ELEMENT;
	return division;
}

/* Gives the thing at step @depth of the way to @use lines of its own, and so each of its kind. */
static void isolate(struct advisor *advisor, const struct layout_use *use,
		    const struct type_path *path, size_t depth)
{
	const struct data_object *object = use->field->object;
	u32 known = advisor->isolated->count;
	enum division division;

	if (number_of(advisor->isolated, (uintptr_t)use->field->folded_name,
		      2 * depth + use->writes) != known)
		return;
	division = division_at(advisor, use->field, path, depth);
	if (division == DIVIDED_NOT) {
		if (may_be_on_heap(object) && use->writes)
			space_blocks(advisor, (struct touching_blocks){ object, .is_alone = true });
	} else if (division == DIVIDED_BY_BLOCK && may_be_on_heap(object)) {
		space_blocks(advisor, (struct touching_blocks){ .object = object });
	} else if (division != DIVIDED_BY_ELEMENT || !isolate_whole(advisor, object, path, depth)) {
		divide_array(advisor, object, path, depth, division);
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

static void isolate_object(struct advisor *advisor, const struct layout_use *use,
			   const struct data_object *neighbour)
{
	const struct data_object *object = use->field->object;
	struct type_path path;

	/* To move a reader away from data without a name would leave that beside something else. */
	if (!use->writes && (!use->is_busy || neighbour->kind > DATA_BLOCK))
		return;
	if (object->kind == DATA_VARIABLE || object->kind == DATA_SYMBOL) {
		if (declaration_is_editable(object->dso,
					    object->origin ? &object->origin->die : NULL))
			add_once(advisor->variables, object);
	} else if (object->type && object->type->purpose != PURPOSE_ALLOCATOR &&
		   (can_change(object, object->type) || can_pad(object, neighbour))) {
		object_path(&path, object, use->field->address, use->field->size);
		isolate(advisor, use, &path, 0);
	} else if (object->kind == DATA_BLOCK && neighbour->kind == DATA_BLOCK) {
		space_blocks(advisor, (struct touching_blocks){ .object = object });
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

/* Two uses on one line, and the ways to them through one object. */
struct meeting {
	const struct layout_use *uses[2];
	const struct data_object *object;
	const struct data_object *twin; /* the same memory under another declaration, or NULL */
	struct type_path paths[2];
	bool must_part;
};

static bool is_in_array(const struct meeting *meeting, size_t depth)
{
	while (depth && meeting->paths->steps[depth].member)
		depth--;
	return depth || meeting->object->is_element;
}

static bool is_busy(const struct meeting *meeting)
{
	return meeting->uses[0]->is_busy || meeting->uses[1]->is_busy;
}

/*
 * Room that is added to each element of an array costs misses, which stray samples do not pay for.
 */
static bool is_worth_growing(const struct advisor *advisor, const struct meeting *meeting)
{
	return is_busy(meeting) &&
	       !have_one_writer(advisor->uses, advisor->nr_uses, meeting->uses[0]->field,
				meeting->uses[1]->field);
}

static void relate_members(struct advisor *advisor, const struct meeting *meeting, size_t depth)
{
	const struct data_object *object = meeting->object;
	const struct type_path *paths = meeting->paths;
	const struct type *type = paths->steps[depth].type;
	const struct member *first = member_after(&paths[0], depth);
	const struct member *second = member_after(&paths[1], depth);
	bool must_part = meeting->must_part;
	struct demands *demands;

	if (!first || !second || first == second || type->kind != TYPE_STRUCT)
		return;
	if (must_part && is_in_array(meeting, depth) && !is_worth_growing(advisor, meeting))
		return;
	if (!can_change(object, type)) {
		if (must_part && type->purpose != PURPOSE_ALLOCATOR)
			advise_own_struct(advisor, object, type);
		return;
	}
	/* A base class takes no alignment but its own. */
	if (second->is_base) {
		if (must_part && depth + 1 < paths[1].nr_steps && can_change(object, second->type))
			isolate_whole(advisor, object, &paths[1], depth + 1);
		return;
	}
	demands = demands_on(advisor, object, paths, depth);
	demands_relate(demands, first - type->members, second - type->members, must_part);
	if (meeting->twin)
		demands->twin = meeting->twin->type->name ?: meeting->twin->name;
	if (must_part)
		add_once(advisor->needed, demands);
}

/* The compiler may have split one variable into several. */
static bool are_pieces(const struct data_object *a, const struct data_object *b)
{
	return a->kind == DATA_VARIABLE && b->kind == DATA_VARIABLE &&
	       a->origin->die.addr == b->origin->die.addr;
}

/* Finds where the two ways through the object fork, at a member or at an element. */
static void relate_within(struct advisor *advisor, struct meeting *meeting)
{
	struct type_path *paths = meeting->paths;
	size_t depth = 1;

	for (int i = 0; i < 2; i++)
		object_path(&paths[i], meeting->object, meeting->uses[i]->field->address,
			    meeting->uses[i]->field->size);
	for (; depth < MIN(paths[0].nr_steps, paths[1].nr_steps); depth++) {
		const struct path_step *a = &paths[0].steps[depth], *b = &paths[1].steps[depth];

		if (a->member != b->member)
			break;
		if (a->index != b->index) {
			if (meeting->must_part && is_busy(meeting))
				isolate(advisor, meeting->uses[0], paths, depth);
			return;
		}
	}
	relate_members(advisor, meeting, depth - 1);
}

/* Whether @outer is declared to hold @inner, which was seen by a pointer of its own. */
static bool holds(const struct data_object *outer, const struct data_object *inner)
{
	return outer->type && inner->type && inner->address >= outer->address &&
	       inner->address - outer->address < outer->type->size &&
	       type_holds(outer->type, inner->address - outer->address, inner->type);
}

/* As when two programs map one block, and each declares it for itself. */
static bool are_twins(const struct data_field *a, const struct data_field *b)
{
	const struct type *first = a->object->type, *second = b->object->type;

	return first && second && type_is_record(first) && type_is_record(second) &&
	       a->object->address == b->object->address &&
	       a->object->allocation == b->object->allocation &&
	       b->address - a->object->address < MIN(first->size, second->size);
}

/* Whether only @tid uses @field, or with @of_writes, whether only it writes there. */
static bool is_left_to(const struct advisor *advisor, const struct data_field *field, s32 tid,
		       bool of_writes)
{
	for (const struct layout_use *use = advisor->uses; use < advisor->uses + advisor->nr_uses;
	     use++) {
		if (use->field->folded_name == field->folded_name && (use->writes || !of_writes) &&
		    (!use->is_one_threads || use->tid != tid))
			return false;
	}
	return true;
}

/*
 * What a thread keeps for itself belongs with what it publishes, as a queue's end does with the
 * copy of the other end. Only if that is written more often does it cost the readers more misses.
 */
static bool serves(const struct advisor *advisor, const struct layout_use *own,
		   const struct layout_use *other)
{
	return own->field->object == other->field->object && other->nr_writes &&
	       own->nr_writes <= other->nr_writes &&
	       is_left_to(advisor, own->field, own->tid, false) &&
	       is_left_to(advisor, other->field, own->tid, true);
}

/* @first lies before @second, and on the same line or the next. */
static void relate(struct advisor *advisor, const struct layout_use *first,
		   const struct layout_use *second, bool on_one_line)
{
	const struct data_object *a = first->field->object, *b = second->field->object;
	bool are_one_threads = serves(advisor, first, second) || serves(advisor, second, first);
	struct meeting meeting = { { first, second },
				   .must_part = first->group != second->group && !are_one_threads };

	if (!on_one_line && !are_one_threads)
		return;
	if (a == b || are_pieces(a, b) || holds(a, b) || holds(b, a)) {
		meeting.object = holds(b, a) ? b : a;
		if (a->type)
			relate_within(advisor, &meeting);
	} else if (are_twins(first->field, second->field)) {
		for (int i = 0; i < 2; i++) {
			meeting.object = i ? b : a;
			meeting.twin = i ? a : b;
			relate_within(advisor, &meeting);
		}
	} else if (meeting.must_part && is_busy(&meeting)) {
		isolate_object(advisor, first, b);
		isolate_object(advisor, second, a);
	}
}

static int compare_uses(const void *a, const void *b)
{
	const struct layout_use *first = a, *second = b;
	int order = COMPARE(first->field->address, second->field->address);

	if (!order)
		order = strcmp(first->field->name, second->field->name);
	/* Of one field, only the first is compared with the others. */
	return order ?: COMPARE(first->group, second->group) ?: COMPARE(second->writes, first->writes) ?: COMPARE(first->tid, second->tid);
}

static bool repeats(const struct layout_use *uses, size_t index)
{
	return index && uses[index - 1].field == uses[index].field &&
	       uses[index - 1].group == uses[index].group;
}

static void relate_all(struct advisor *advisor, const struct layout_use *uses, size_t count)
{
	u32 line_size = advisor->line_size;

	for (size_t i = 0; i < count; i++) {
		const struct data_field *field = uses[i].field;
		u64 end = field->address + MAX(field->size, 1);

		if (repeats(uses, i))
			continue;
		for (size_t j = i + 1; j < count; j++) {
			const struct data_field *other = uses[j].field;

			if (other->address / line_size > (end - 1) / line_size + 1)
				break;
			if (other->address >= end && !repeats(uses, j))
				relate(advisor, &uses[i], &uses[j],
				       other->address / line_size == (end - 1) / line_size);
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
	change->subject = intern_string(names->str);
	change->variables = g_ptr_array_ref(objects);
	return change;
}

GPtrArray *plan_choose(const struct layout_use *uses, size_t count, u32 line_size,
		       struct naming *naming)
{
	g_autofree struct layout_use *sorted = g_memdup2(uses, count * sizeof(*uses));
	g_autoptr(GPtrArray) structs = g_ptr_array_new_with_free_func((GDestroyNotify)demands_free);
	g_autoptr(GPtrArray) needed = g_ptr_array_new(), variables = g_ptr_array_new();
	SCOPED_TABLE(isolated);
	struct advisor advisor = { line_size, naming, sorted,	 count,
				   structs,   needed, variables, g_ptr_array_new(),
				   isolated,  NULL };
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
	if (advisor.remark && plan->len)
		change_free(advisor.remark);
	else if (advisor.remark)
		g_ptr_array_add(plan, advisor.remark);
	return plan;
}
