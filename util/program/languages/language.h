/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What it takes to read the programs of each source language: which of its types and functions are
 * a library's, and what they are for. To add a language:
 *
 * 1. Define its struct language, and list it in language.c.
 * 2. Give its locks, atomics and library types, so that their insides stay out of names and advice.
 * 3. For advice in its terms, and for patches, go on in util/advice/language.h.
 *
 * In a pattern, * stands for any text. Every list ends in a zero, and may be NULL.
 */
#pragma once

#include "util/perfdata/looks.h"
#include "util/program/symbols/die.h"
#include "util/program/symbols/formats/elf-file.h"

/* What a programmer takes a type for, whatever it is made of. */
enum type_role {
	ROLE_PLAIN,
	ROLE_LOCK,
	ROLE_ATOMIC,
	ROLE_ARRAY,   /* std::array */
	ROLE_LIBRARY, /* any other type of a language's library whose members are private */
	ROLE_FOREIGN, /* its members have names to show, but it is not the user's: std::pair */
};

/* Why threads share it, which decides how they can share it less. */
enum purpose {
	PURPOSE_DATA,
	PURPOSE_LOCK,
	PURPOSE_READ_WRITE_LOCK,
	PURPOSE_MEETING, /* a condition variable, a barrier or a channel */
	PURPOSE_REFERENCE_COUNT,
	PURPOSE_ALLOCATOR, /* the heap's own records */
	PURPOSE_SEED,	   /* the state of a generator of random numbers */

	/* No type says these. The code that uses the data may: see util/advice/sharing/. */
	PURPOSE_STATISTIC, /* it is counted in, and the result is not looked at */
	PURPOSE_TICKET,	   /* the same, but the thread acts on the result */
	PURPOSE_COUNTER,   /* one of those two */
	PURPOSE_LIST_HEAD,
	PURPOSE_QUEUE_END,
	PURPOSE_GATE,	/* it is polled, and counted up and down: a spin lock or a semaphore */
	PURPOSE_POLLED, /* its readers do nothing but test it */
	PURPOSE_MARK,	/* it is set to the same value again and again */
};

/* Fortran's allocatable and pointer arrays are structs of this name, with these two members. */
#define DESCRIPTOR_NAME "array descriptor"
#define DESCRIPTOR_ELEMENTS "elements"
#define DESCRIPTOR_BIAS "bias" /* what is added to an index, to count from 0 */

#define JAVA_LANGUAGE "Java" /* as recordings spell it */

/* What a function of a library does. */
enum function_role {
	FUNCTION_LOCKS,		  /* takes or releases a lock; listed without leading underscores */
	FUNCTION_LOCKS_IN_KERNEL, /* the same, though a program may use such a name for anything */
	FUNCTION_SPINS_IN_KERNEL, /* of those: waits for its first argument, which another holds */
	FUNCTION_COUNTS_IN_KERNEL,   /* takes or drops a reference */
	FUNCTION_ENABLES_INTERRUPTS, /* its samples were due while they were off; no underscores */
	FUNCTION_UNLOCKS,	     /* see function_unlocks() */
	FUNCTION_POSTS,		     /* a semaphore */
	FUNCTION_WAITS_FOR_INLINED_LOCK, /* the rest of the lock's code is in the caller */
	FUNCTION_OF_LIBRARY, /* any that is not the user's, though it is linked into the program */
	FUNCTION_NEVER_RETURNS,
	FUNCTION_ALLOCATES, /* returns a block of the heap that is not aligned to a cache line */
	FUNCTION_FREES,
	FUNCTION_MANAGES_HEAP, /* any code of an allocator */
	FUNCTION_DRAWS,	       /* a random number, from a state of its own */
	FUNCTION_FILLS, /* writes to its first argument, and returns it: a loop may become one */
	FUNCTION_KEEPS_REGISTERS, /* an exception to `own_convention` */
	NR_FUNCTION_ROLES
};

struct type_rule {
	const char *pattern; /* of a qualified name */
	enum type_role role;
	enum purpose purpose;
};

/* A function in which threads sleep. */
struct wait_rule {
	const char *pattern; /* of its name, without leading underscores */
	enum wait_kind kind;
	/* The lock starts at the word that they sleep on, less these bits and then these bytes. */
	u8 word_bits, word_offset;
};

struct language {
	const char *name;
	const int *dwarf_codes;	     /* DW_LANG_* */
	const char *const *suffixes; /* patterns of its source files */
	/* A section, and a text in it, that its compiler leaves even in a stripped program. */
	struct {
		const char *section, *text;
	} signature;

	const struct type_rule *types;	      /* the first that matches decides */
	const struct language *base;	      /* whose types it can use as well, or NULL */
	const char *const *library_sources;   /* patterns of paths that are not the user's */
	const char *const *runtime_libraries; /* patterns of the names of shared objects */
	const char *const *functions[NR_FUNCTION_ROLES]; /* patterns of their names */
	const struct wait_rule *waits;			 /* the first that matches decides */
	/* Members of library types: pointers to the contents, and counts of references. */
	const char *const *content_members, *const *count_members;
	const char *const *array_containers; /* patterns of types that keep one array */
	const char *const *content_methods;  /* those of containers that return the contents */
	const char *const *closure_types; /* patterns, where the structs of captures have names */

	/*
	 * Its calls ignore the ABI: they may pass an argument in any register, and change them all.
	 */
	bool own_convention;

	/* As in Fortran: grid(i,j)%sum, where i varies fastest and need not start at 0. */
	bool column_major;

	/*
	 * Where debug information gives types no place: the folder, interned and with a slash at
	 * its end, if @unit belongs to the package that the qualified @name starts with. Else NULL.
	 */
	const char *(*package_folder)(Dwarf_Die *unit, const char *name);
};

extern const struct language language_c, language_cxx, language_rust, language_go, language_fortran,
	language_java, language_kernel;

/* The language that a recording calls @name. */
const struct language *language_named(const char *name);

/* The language of the unit that holds @die. C stands for one that the unit does not state. */
const struct language *language_of(const Dwarf_Die *die);

/* The language of the source file @path, by its suffix; else C. @path may be NULL. */
const struct language *language_of_file(const char *path);

/* The language that has left its signature in @file; else C. */
const struct language *language_of_elf(const struct elf_file *file);

/* The rule for the struct or typedef with the qualified @name; a plain type's if none matches. */
const struct type_rule *language_type_rule(const struct language *language, const char *name);

/* Whether any of @patterns matches @text, which may be NULL. */
bool matches_any(const char *const *patterns, const char *text);

/* Whether @path, which may be NULL, belongs to the system, the compiler or a fetched package. */
bool is_library_source(const char *path);

/* Whether the shared object of this name comes with a compiler, or replaces its allocator. */
bool is_runtime_library(const char *name);

/* Whether the function or PLT stub of this @name has @role in some language's library. */
bool function_has_role(const char *name, enum function_role role);

/* Whether it releases a lock. That is told by its name, so the user's own wrappers count too. */
bool function_unlocks(const char *name);

/* The rule for the function or PLT stub of this @name; one for WAIT_UNKNOWN if none matches. */
const struct wait_rule *wait_rule_of(const char *name);

static inline bool die_is_cxx(const Dwarf_Die *die)
{
	return language_of(die) == &language_cxx;
}

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
