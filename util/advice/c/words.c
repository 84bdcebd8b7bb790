/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice in the terms of C and C++. */
#include <gelf.h>

#include "util/advice/c/c.h"
#include "util/advice/language.h"
#include "util/advice/plan/holders.h"

/* Whether the binary of @type takes memory from malloc() and its like, or @with_new from new. */
static bool imports_allocator(const struct type *type, bool with_new)
{
	Elf *elf = dso_elf(type->catalog->dso);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while (elf && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (matches_any(LIST("_Zn*"), name)
				    ? with_new
				    : matches_any(LIST("*alloc", "*alloc0", "*alloc_n",
						       "*allocarray", "*memalign", "mmap*", "shmat",
						       "sbrk"),
						  name))
				return true;
		}
		return false;
	}
	/* It is linked statically. */
	return true;
}

/* malloc() aligns to 16 bytes, and what it returns can only be used through a pointer. */
static bool c_gets_alignment(const struct type *type, bool on_heap)
{
	/* The kernel's allocators follow the size, or the type that a cache is made for. */
	return dso_is_kernel(type->catalog->dso) ||
	       (!on_heap && !(imports_allocator(type, true) && may_be_pointed_at(type)));
}

#define HEAP_FOR_EACH \
	"give each thread a heap: unset or raise glibc's MALLOC_ARENA_MAX, or use jemalloc, mimalloc or tcmalloc"

static const struct library_remedy c_libraries[] = {
	{ LIST("*.ob_refcnt*", "*.ob_ref_shared", "_Py_*RefShared*"),
	  "It counts the references to one Python object, so even threads that only read that object write it. Give each thread an object of its own, such as a copy, or fetch what is needed from it once, before the loop." },
	{ 0 },
};

const struct language_advice c_advice = {
	.aligns_types = true,
	.gets_alignment = c_gets_alignment,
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

/* It does from C++17 on. Only gcc records its standard, and -fno-aligned-new as -faligned-new=0. */
bool c_new_aligns(const Dwarf_Die *die)
{
	Dwarf_Die copy = *die, unit;
	const char *producer =
		dwarf_diecu(&copy, &unit, NULL, NULL) ? die_string(&unit, DW_AT_producer) : NULL;

	return matches_any(LIST("GNU C++17 *", "GNU C++2*"), producer) &&
	       !strstr(producer, "-faligned-new=0");
}

static bool cxx_gets_alignment(const struct type *type, bool on_heap)
{
	return (c_new_aligns(&type->definition) &&
		(needs_constructor(type) || !imports_allocator(type, false))) ||
	       c_gets_alignment(type, on_heap);
}

const struct language_advice cxx_advice = {
	.aligns_types = true,
	.gets_alignment = cxx_gets_alignment,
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
