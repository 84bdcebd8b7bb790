/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice in the terms of C and C++. */
#include "util/advice/edit/editor.h"
#include "util/advice/language.h"

#define HEAP_FOR_EACH \
	"give each thread a heap: unset or raise glibc's MALLOC_ARENA_MAX, or use jemalloc, mimalloc or tcmalloc"

static const struct library_remedy c_libraries[] = {
	{ LIST("*.ob_refcnt*", "*.ob_ref_shared", "_Py_*RefShared*"),
	  "It counts the references to one Python object, so even threads that only read that object write it. Give each thread an object of its own, such as a copy, or fetch what is needed from it once, before the loop." },
	{ 0 },
};

const struct language_advice c_advice = {
	.aligns_types = true,
	.aligns_blocks = true,
	.editor = &c_editor,
	.libraries = c_libraries,
	.remedies = {
		.pad_type = "put _Alignas on its first member",
		.pad_value = "put each in a struct that _Alignas aligns",
		.start_line = "put _Alignas before the declaration",
		.align_block = "use aligned_alloc(), with the size rounded up",
		.own_copy = "a local or _Thread_local variable",
		.borrow = "pass a plain pointer",
		.wait = "wait on a condition variable",
		.own_list = "a _Thread_local head",
		.own_generator = "a _Thread_local seed, and rand_r() or random_r() in place of rand()",
		.allocate = HEAP_FOR_EACH,
	},
};

/* What needs no constructor may well come from malloc(). */
static bool needs_constructor(const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return needs_constructor(type->element);
	if (type->name && g_str_has_prefix(type->name, "std::"))
		return true;
	for (size_t i = 0; i < type->nr_members; i++)
		if (needs_constructor(type->members[i].type))
			return true;
	for_each_child(child, &type->definition)
		if (die_tag(&child) == DW_TAG_subprogram)
			return true;
	return false;
}

/* `new` aligns from C++17 on. Only gcc says which standard it followed. */
static bool heap_aligns(const struct type *type)
{
	Dwarf_Die die = type->definition, unit;

	return dwarf_diecu(&die, &unit, NULL, NULL) &&
	       matches_any(LIST("GNU C++17 *", "GNU C++2*"), die_string(&unit, DW_AT_producer)) &&
	       needs_constructor(type);
}

const struct language_advice cxx_advice = {
	.aligns_types = true,
	.heap_aligns = heap_aligns,
	.aligns_blocks = true,
	.editor = &c_editor,
	.remedies = {
		.pad_type = "declare it with alignas",
		.pad_value = "put each in a struct that is declared with alignas",
		.start_line = "put alignas before the declaration",
		.align_block = "allocate a line more than is needed",
		.own_copy = "a local or thread_local variable",
		.borrow = "pass the shared_ptr by const reference, or move it",
		.wait = "use a condition_variable, or atomic::wait()",
		.own_list = "a thread_local head",
		.own_generator = "make the engine or the seed thread_local",
		.allocate = HEAP_FOR_EACH,
	},
};
