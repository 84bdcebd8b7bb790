/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that differs by source language, in one table for each. To add a language:
 *
 * 1. Define its struct language in a file of its own, and list it in language.c.
 * 2. Give its locks, atomics and library types, so that their insides stay out of names and advice.
 * 3. Word its remedies. That is enough for advice in words.
 * 4. For patches, give it struct edit_operations (util/advice/patch/editor.h), and add programs to
 *    tests/workloads/.
 *
 * In a pattern, * stands for any text. Every list ends in a zero, and may be NULL.
 */
#pragma once

#include "util/perfdata/facts.h"
#include "util/program/types/type.h"

struct type_rule {
	const char *pattern; /* of a qualified name */
	enum type_role role;
	enum purpose purpose;
};

/* Each is a clause that starts in lower case, and names what the language's users would use. */
struct remedies {
	const char *pad_type;	 /* how to give each value of a type lines of its own */
	const char *pad_value;	 /* the same for one member, variable or element */
	const char *align_block; /* how to allocate memory that starts and ends with a line */
	const char *own_copy;	 /* where a thread keeps a copy of a counter */
	const char *borrow;	 /* how to use an object without counting a reference */
	const char *wait;	 /* what to do in place of polling */
};

/* One of two things to be parted, in the heap of a runtime. */
struct runtime_party {
	const char *name, *holder;	     /* of the field, and of its object */
	const struct runtime_member *member; /* NULL if it is unknown */
	u64 object;			     /* that object's address */
};

struct language {
	const char *name;
	const int *dwarf_codes;	     /* DW_LANG_* */
	const char *const *suffixes; /* patterns of its source files */

	const struct type_rule *types;	      /* the first that matches decides */
	const struct language *base;	      /* whose types it can use as well, or NULL */
	const char *const *library_sources;   /* patterns of paths that are not the user's */
	const char *const *runtime_libraries; /* patterns of the names of shared objects */
	const char *const *lock_functions;    /* patterns of names, less leading underscores */
	/* Members of library types: pointers to the contents, and counts of references. */
	const char *const *content_members, *const *count_members;
	const char *const *array_containers; /* patterns of types that keep one array */

	/* As in Fortran: grid(i,j)%sum, where i varies fastest and need not start at 0. */
	bool column_major;

	/*
	 * Where debug information gives types no place: the folder, interned and with a slash at
	 * its end, if @unit belongs to the package that the qualified @name starts with. Else NULL.
	 */
	const char *(*package_folder)(Dwarf_Die *unit, const char *name);

	bool aligns_types; /* a type can ask for the alignment of a line */
	/*
	 * Whether a @type on the heap is sure to get the alignment that it asks for. NULL for
	 * never.
	 */
	bool (*heap_aligns)(const struct type *type);
	bool orders_members;  /* the compiler picks their order, unless it is told not to */
	bool declares_like_c; /* util/program/types/declare.h can write its declarations */
	struct remedies remedies;

	/* For data that a runtime describes: sentences on how to part two, or NULL. Free them. */
	char *(*advise_parting)(struct runtime_party culprit, struct runtime_party neighbour,
				u32 line_size);
	/* The same for the runtime's own data, whatever the verdict. Most roles have none. */
	const char *own_data_advice[NR_RUNTIME_ROLES];
};

extern const struct language language_c, language_cxx, language_rust, language_go, language_fortran,
	language_java;

/* The language that a recording calls @name. */
const struct language *language_named(const char *name);

/* The language of the unit that holds @die. C stands for one that the unit does not state. */
const struct language *language_of(const Dwarf_Die *die);

/* The language of the source file @path, by its suffix; else C. @path may be NULL. */
const struct language *language_of_file(const char *path);

/* The rule for the struct or typedef with the qualified @name; a plain type's if none matches. */
const struct type_rule *language_type_rule(const struct language *language, const char *name);

/* Whether any of @patterns matches @text, which may be NULL. */
bool matches_any(const char *const *patterns, const char *text);

/* Whether @path, which may be NULL, belongs to the system, the compiler or a fetched package. */
bool is_library_source(const char *path);

/* Whether the shared object of this name comes with a compiler, or replaces its allocator. */
bool is_runtime_library(const char *name);

/* Whether the function of this name takes or releases a lock of some language's library. */
bool is_lock_function(const char *name);

static inline bool die_is_cxx(const Dwarf_Die *die)
{
	return language_of(die) == &language_cxx;
}

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
