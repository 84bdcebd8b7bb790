/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the compiler says of where a struct is used. It has seen through typedefs, macros, `auto`
 * and templates, which a search of the source cannot.
 */
#pragma once

#include "util/program/types/catalog.h"

/* A name of the user's whose type is the struct, contains it, or leads to it by pointers. */
struct holder {
	const char *name; /* as the debug information spells it */
	/* Of a local: the names of the functions and namespaces around it, joined. Else NULL. */
	const char *scope;
	Dwarf_Die die;	   /* a variable, parameter, member, function, type or template parameter */
	u64 size;	   /* if it holds the struct by value; else 0 */
	bool is_unbounded; /* a local array of them whose length is a variable */
};

/* A thread's stack has 8 MB by default, in Rust 2 MB, and under musl 128 KB. */
#define MAX_STACK_GROWTH (64 << 10)
#define STACK_REFUSAL "keeps so many of %s on the stack that they may no longer fit"

/* By how many bytes @holder grows at most, if each @type in it grows by @growth. */
static inline u64 holder_growth(const struct holder *holder, const struct type *type, u64 growth)
{
	return holder->is_unbounded && growth ? UINT64_MAX
					      : holder->size / MAX(type->size, 1) * growth;
}

/* The struct holder of @type in its binary. Fails if there is too much to read. */
GArray *holders_find(const struct type *type, GError **error);

bool holder_is_type(const struct holder *holder);

/* False only if the binary is known to have no pointer to @type, nor to what contains it. */
bool may_be_pointed_at(const struct type *type);

/* Whether the main file of its unit declares @die, and so no header that other units include. */
bool die_is_units_own(const Dwarf_Die *die);
