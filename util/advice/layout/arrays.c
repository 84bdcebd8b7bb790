/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to do about an array of numbers or library types whose elements must not share lines. */
#include "util/advice/layout/plans.h"

#include "util/advice/layout/change.h"
#include "util/naming/flow/origin.h"
#include "util/program/symbols/die.h"
#include "util/program/types/declare.h"
#include "util/program/types/homes.h"

/* Padding more elements than this wastes the cache that it is meant to spare. */
#define MAX_PADDED_ELEMENTS 256

/* An array, and the declaration that it comes from. */
struct padded_array {
	const char *name;
	const struct type *element;
	const struct type *declared; /* an array, a pointer or a container; NULL if unknown */
	Dwarf_Die die;
	u64 count; /* of elements; 0 if unknown */
};

static struct padded_array find_array(const struct data_object *object,
				      const struct type_path *path, size_t depth)
{
	struct padded_array array = { .element = path->steps[depth].type };
	g_autoptr(GString) name = g_string_new(object->name);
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
	array.name = g_intern_string(name->str);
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

static void print_wrapper(GString *code, const struct padded_array *array, const char *tag,
			  u32 line_size)
{
	g_string_append_printf(code, "struct %s{\n\t", tag);
	declare_alignment(code, die_is_cxx(&array->element->die) || die_is_cxx(&array->die),
			  MAX(line_size, array->element->alignment));
	declare(code, array->element, "value", 1);
	g_string_append(code, ";\n}");
}

/* Returns how an element is written from now on. */
static char *print_padded_array(GString *code, const struct padded_array *array, u32 line_size)
{
	GString *use = g_string_new(die_string(&array->die, DW_AT_name));

	if (die_tag(&array->die) == DW_TAG_member)
		g_string_append_printf(code, "/* %s: */\n", array->name);
	declare_storage(code, &array->die);
	print_wrapper(code, array, "", line_size);
	g_string_append_printf(code, " %s", use->str);
	for (const struct type *type = array->declared;
	     type->kind == TYPE_ARRAY && !type_equal(type, array->element); type = type->element) {
		g_string_append_printf(code, type->count ? "[%" PRIu64 "]" : "[]", type->count);
		g_string_append(use, strchr(use->str, '[') ? "[j]" : "[i]");
	}
	g_string_append(code, ";\n");
	return g_string_free(use, false);
}

static char *print_padded(GString *code, const struct padded_array *array, bool on_heap,
			  u32 line_size)
{
	GString *reminder = g_string_new(NULL);

	if (array->declared && array->declared->kind == TYPE_ARRAY) {
		g_autofree char *use = print_padded_array(code, array, line_size);

		g_string_printf(reminder, "Write %s.value in place of %s.", use, use);
	} else {
		print_wrapper(code, array, "padded ", line_size);
		g_string_append(code, ";\n");
		g_string_printf(reminder, "Use struct padded in place of %s, and add .value.",
				type_spelling(array->element));
	}
	if (on_heap && die_is_cxx(&array->die))
		g_string_append(reminder, " On the heap, it needs C++17's aligned new.");
	else if (on_heap)
		g_string_append_printf(reminder,
				       " On the heap, use aligned_alloc(%u, size), not malloc().",
				       line_size);
	return g_string_free(reminder, false);
}

static void make_patch(struct layout_change *change, const struct padded_array *array, bool on_heap,
		       const struct layout_context *context)
{
	const struct edit_operations *edits = edits_of(language_of(&array->die));
	bool is_plain = array->declared && array->declared->kind == TYPE_ARRAY &&
			array->element->kind != TYPE_ARRAY && !on_heap &&
			declaration_is_editable(array->element->catalog->dso, &array->die);
	GError *error = NULL;

	if (!change_begin_patch(change, context, edits->pad_elements && is_plain))
		return;
	edits->pad_elements(change->patch, array->element->catalog, &array->die, context->line_size,
			    &error);
	change_end_patch(change, error);
}

static void pad_elements(struct layout_change *change, const struct padded_array *array,
			 bool on_heap, const struct layout_context *context)
{
	const struct language *language =
		language_of(array->declared ? &array->die : &array->element->die);
	GString *code = g_string_new(NULL);

	change->declared = die_declared(&array->die);
	change->old_size = array->element->size * MAX(array->count, 1);
	change->new_size =
		align_up(array->element->size, context->line_size) * MAX(array->count, 1);
	change->reminder = advice_for(language)->declares_like_c
				   ? print_padded(code, array, on_heap, context->line_size)
				   : g_strdup_printf("In %s, %s.", language->name,
						     advice_for(language)->remedies.pad_value);
	change->code = g_string_free(code, !code->len);
	make_patch(change, array, on_heap, context);
	if (change->patch)
		g_clear_pointer(&change->reminder, g_free);
}

struct layout_change *advise_divided_array(const struct data_object *object,
					   const struct type_path *path, size_t depth,
					   enum division division,
					   const struct layout_context *context)
{
	struct padded_array array = find_array(object, path, depth);
	struct layout_change *change = change_new(array.name);
	bool interleaved = division == DIVIDED_INTERLEAVED;
	bool is_small = array.count && array.count <= MAX_PADDED_ELEMENTS;

	if (division == DIVIDED_BY_LAST_INDEX) {
		change->summary = g_strdup_printf(
			"The thread is the last index of %s, so each line holds elements of several threads. Make the thread the first index, and leave a line between the threads' parts.",
			array.name);
	} else if (division == DIVIDED_BY_STRETCH && !is_small) {
		change->summary = g_strdup_printf(
			"The threads' parts of %s meet within a line. Start each part on a line of its own: align the memory to %u bytes, and round each part up to a multiple of that.",
			array.name, context->line_size);
	} else if (interleaved && !is_small) {
		change->summary = g_strdup_printf(
			"Give each thread one stretch of %s rather than scattered elements.",
			array.name);
	} else {
		pad_elements(change, &array, may_be_on_heap(object), context);
		change->summary = g_strdup_printf(
			"Give each %s of %s%s: %s goes from %" PRIu64 " to %" PRIu64 " bytes.",
			interleaved ? "thread one stretch" : "element", array.name,
			interleaved ? " rather than scattered elements. Or else pad them"
				    : " lines of its own",
			array.count ? "it" : "each", change->old_size, change->new_size);
		return change;
	}
	change_begin_patch(change, context, false);
	return change;
}
