/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of data that is reached through a pointer: by its type, or by the way to it. */
#pragma once

#include "util/naming/flow/pointee.h"
#include "util/program/types/path.h"

/* The variable or member through which data was reached: it names data whose type says little. */
struct origin {
	const char *name;	 /* counts, struct job.totals */
	const struct type *type; /* as declared */
	Dwarf_Die die;
	bool is_pointer; /* the data is what it points to or contains, not the variable itself */
};

/* The set that keeps each struct origin once. */
GHashTable *origins_new(void);

/* The origin for the variable @die itself; NULL if its name would mean nothing to the user. */
const struct origin *origin_of_variable(GHashTable *origins, const Dwarf_Die *die,
					const struct type *type);

/* The origin for what the end of @path into @pointee points to or contains; or NULL. */
const struct origin *origin_of_path(GHashTable *origins, const struct pointee *pointee,
				    const struct type_path *path);

/* The name of the whole of it, interned: struct worker, counts[], *total. NULL if it has none. */
const char *pointee_name(const struct pointee *pointee);

/* The same with its index, if the code shows that: scores(2). Else NULL. */
const char *pointee_indexed_name(const struct pointee *pointee);
