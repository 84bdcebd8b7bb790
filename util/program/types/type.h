/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The data types of one object, read from its DWARF as they are asked for. Not thread-safe. Names
 * are escaped and interned, and everything lasts as long as the catalog.
 */
#pragma once

#include "util/program/languages/language.h"

enum type_kind {
	TYPE_OPAQUE, /* void, a function, a struct that is only declared */
	TYPE_SCALAR,
	TYPE_POINTER, /* references too */
	TYPE_ARRAY,
	TYPE_STRUCT, /* classes too */
	TYPE_UNION,
};

struct member {
	const char *name; /* NULL for a base class and an anonymous struct or union */
	const struct type *type;
	u64 offset, size;    /* the bytes that hold it; a flexible array has size 0 */
	u32 first_bit, bits; /* of a bit field, from offset */
	u32 alignment;	     /* what its declaration asks for, or 0 */
	bool is_base;
	Dwarf_Die die;
};

/* A typedef or a qualified type has the fields of what it stands for, but its own die and tag. */
struct type {
	struct catalog *catalog;
	Dwarf_Die die;
	int tag; /* DW_TAG_*; 0 for void */

	enum type_kind kind;
	enum type_role role;
	enum purpose purpose;
	/* "struct worker", or the typedef of a struct without a tag; NULL if there is neither. */
	const char *name;
	u64 size;
	u32 alignment;
	bool is_packed;
	Dwarf_Die definition; /* under the typedefs and qualifiers */

	const struct type *element; /* of an array */
	u64 count;		    /* 0 for a flexible array */
	s64 first_index;
	const struct member *members; /* as declared; virtual bases are left out */
	size_t nr_members;
};

/* The type of the variable, member, function or derived type @die. Never NULL: void is opaque. */
const struct type *type_of(struct catalog *catalog, const Dwarf_Die *die);

/* The type that @die itself is. */
const struct type *type_from_die(struct catalog *catalog, const Dwarf_Die *die);

/* What a pointer points to, or NULL if @type is no pointer. */
const struct type *type_pointee(const struct type *type);

/* The definition of a struct that its own unit only declares; else @type. May read every unit. */
const struct type *type_complete(const struct type *type);

/* Every unit has its own copy of a type: this tells whether two are the same to the programmer. */
bool type_equal(const struct type *a, const struct type *b);

static inline bool type_has_members(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* A struct or union whose members the programmer knows by name. */
static inline bool type_is_record(const struct type *type)
{
	return type_has_members(type) && (type->role == ROLE_PLAIN || type->role == ROLE_FOREIGN);
}

/* One that is not of the language's own library, as std::pair is. */
static inline bool type_is_users(const struct type *type)
{
	return type_has_members(type) && type->role == ROLE_PLAIN;
}

static inline bool type_is_reference(const struct type *type)
{
	return type->kind == TYPE_POINTER && die_tag(&type->definition) != DW_TAG_pointer_type;
}

/* Whether it is the block in which a library's shared pointer counts its references. */
bool type_counts_references(const struct type *type);

/* Where the array starts that ends @type and may run past it; UINT64_MAX if there is none. */
u64 type_open_end(const struct type *type);

/*
 * The lock that the function of this name takes as its first argument, or NULL. Its size is that on
 * @arch, which may be NULL if the size is of no use.
 */
const struct type *lock_of_function(const struct arch *arch, const char *name);

/* Such as "struct stat[8]", interned. A struct without a name is "struct {...}". */
const char *type_spelling(const struct type *type);
